/* Resizing an axis at a time, by tables of weights. */
#include "ops/cpu/blend.h"
#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/resize/resize.h"

enum { FROM, TO };

/* Of one output: adjacent inputs, with those past an edge merged into it. */
typedef struct filter {
    int32_t first, count;
    const float *weights;
} filter;

typedef struct passes_plan {
    fv_resize_passes passes;
    const filter *filters[FV_MAX_RANK];
    fv_blend_fn *blend;
} passes_plan;

typedef struct pass_work {
    const fv_resize_pass *pass;
    const filter *filters;
    fv_blend_fn *blend;
    const float *from;
    float *to, outside;
    int64_t tasks;
} pass_work;

static void blend_numbers(const pass_work *work, const float *from, float *to, fv_span outputs)
{
    const int64_t from_step = work->pass->steps[FROM], to_step = work->pass->steps[TO];
    for (int64_t i = outputs.first; i < outputs.end; i++) {
        const filter f = work->filters[i];
        float sum = f.count ? 0 : work->outside;
        for (int64_t tap = 0; tap < f.count; tap++)
            sum += f.weights[tap] * from[(f.first + tap) * from_step];
        to[i * to_step] = sum;
    }
}

static void blend_rows(const pass_work *work, const float *from, float *to, fv_span outputs)
{
    const fv_resize_pass *pass = work->pass;
    fv_blend blend = {.run = work->blend, .length = pass->columns};
    for (int64_t i = outputs.first; i < outputs.end; i++)
        for (int64_t row = 0; row < pass->rows; row++) {
            const filter f = work->filters[i];
            const float *first = from + f.first * pass->steps[FROM] + row * pass->pitches[FROM];
            fv_blend_begin(&blend, to + i * pass->steps[TO] + row * pass->pitches[TO],
                           f.count ? 0 : work->outside);
            for (int64_t tap = 0; tap < f.count; tap++)
                fv_blend_add(&blend, first + tap * pass->steps[FROM], f.weights[tap]);
            fv_blend_flush(&blend);
        }
}

static void pass_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const pass_work *work = argument;
    const fv_resize_pass *pass = work->pass;
    const int64_t size = pass->axis.out;
    const fv_span all = fv_span_of(pass->outer * size, work->tasks, task);
    for (int64_t outer = all.first / size; outer * size < all.end; outer++) {
        const fv_span outputs = {fv_max(all.first - outer * size, 0),
                                 fv_min(all.end - outer * size, size)};
        (pass->rows * pass->columns > 1 ? blend_rows : blend_numbers)(
            work, work->from + outer * pass->outer_strides[FROM],
            work->to + outer * pass->outer_strides[TO], outputs);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const passes_plan *plan = step->state;
    for (int32_t i = 0; i < plan->passes.count; i++) {
        const fv_resize_pass *pass = &plan->passes.items[i];
        const int64_t outputs = pass->outer * pass->axis.out;
        const double cycles = (double)(outputs * pass->rows * (pass->columns + 8));
        const pass_work work = {pass,
                                plan->filters[i],
                                plan->blend,
                                fv_resize_stage(call, step, &plan->passes, i).data,
                                fv_resize_stage(call, step, &plan->passes, i + 1).data,
                                call->attrs->resize.outside,
                                fv_task_count(step->threads, outputs, cycles)};
        fv_parallel_for(step->threads, work.tasks, pass_part, &work);
    }
    return FV_OK;
}

static const filter *filters_along(fv_region *memory, fv_resize_axis axis)
{
    filter *filters = fv_region_alloc(memory, (size_t)axis.out, sizeof *filters);
    size_t taps = 0;
    for (int32_t i = 0; filters && i < axis.out; i++) {
        const fv_resize_window window = fv_resize_window_at(axis, i);
        if (window.first >= window.end) continue;
        filters[i].first = fv_resize_input(axis, window.first);
        filters[i].count = fv_resize_input(axis, window.end - 1) + 1 - filters[i].first;
        taps += (size_t)filters[i].count;
    }
    float *weights = filters ? fv_region_alloc(memory, taps, sizeof *weights) : NULL;
    if (!weights) return NULL;
    for (int32_t i = 0; i < axis.out; weights += filters[i++].count) {
        const fv_resize_window window = fv_resize_window_at(axis, i);
        double total = 0;
        for (int32_t tap = window.first; tap < window.end; tap++) {
            const float weight = fv_resize_weight(axis, window, tap);
            weights[fv_resize_input(axis, tap) - filters[i].first] += weight;
            total += weight;
        }
        for (int32_t tap = 0; tap < filters[i].count; tap++) weights[tap] /= (float)total;
        filters[i].weights = weights;
    }
    return filters;
}

fv_status fv_resize_passes_plan_cpu(const fv_planner *planner, const fv_call *call,
                                    fv_kernel *kernel, fv_error *err)
{
    passes_plan plan = {.passes = fv_resize_passes_of(call),
                        .blend = FV_SIMD_PICK(planner->context->cpu_level, fv_blend_rows)};
    for (int32_t i = 0; i < plan.passes.count; i++) {
        plan.filters[i] = filters_along(planner->memory, plan.passes.items[i].axis);
        if (!plan.filters[i]) return fv_fail_memory(err);
    }
    const fv_kernel chosen = {"resize_passes", run, &plan, plan.passes.scratch_bytes};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
