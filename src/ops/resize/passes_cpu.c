/* Resizing an axis at a time, by tables of weights. */
#include "ops/cpu/plan.h"
#include "ops/resize/resize_cpu.h"

enum { LINES_TOGETHER = 16, LEAST_LINES = 4 };

typedef struct planned_pass {
    const fv_resize_filter *filters;
    fv_resize_part_fn *resize;
    bool by_lines;
} planned_pass;

typedef struct passes_plan {
    fv_resize_passes passes;
    planned_pass planned[FV_MAX_RANK];
} passes_plan;

typedef struct pass_work {
    fv_resize_part whole;
    fv_resize_part_fn *resize;
    int64_t units, tasks;
} pass_work;

static void blend_numbers(const fv_resize_part *p)
{
    const int64_t from_step = p->pass->steps[FV_PASS_FROM], to_step = p->pass->steps[FV_PASS_TO];
    for (int64_t i = p->span.first; i < p->span.end; i++) {
        const fv_resize_filter f = p->filters[i];
        float sum = f.count ? 0 : p->outside;
        for (int64_t tap = 0; tap < f.count; tap++)
            sum += f.weights[tap] * p->from[(f.first + tap) * from_step];
        p->to[i * to_step] = sum;
    }
}

static void make_outputs(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const pass_work *work = argument;
    const fv_resize_pass *pass = work->whole.pass;
    const int64_t size = pass->axis.out;
    const fv_span all = fv_span_of(work->units, work->tasks, task);
    for (int64_t outer = all.first / size; outer * size < all.end; outer++) {
        fv_resize_part part = work->whole;
        part.from += outer * pass->outer_strides[FV_PASS_FROM];
        part.to += outer * pass->outer_strides[FV_PASS_TO];
        part.span =
            (fv_span){fv_max(all.first - outer * size, 0), fv_min(all.end - outer * size, size)};
        work->resize(&part);
    }
}

static void make_lines(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const pass_work *work = argument;
    const fv_span units = fv_span_of(work->units, work->tasks, task);
    fv_resize_part part = work->whole;
    part.span = (fv_span){units.first * LINES_TOGETHER,
                          fv_min(units.end * LINES_TOGETHER, part.pass->outer)};
    work->resize(&part);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const passes_plan *plan = step->state;
    for (int32_t i = 0; i < plan->passes.count; i++) {
        const fv_resize_pass *pass = &plan->passes.items[i];
        const planned_pass *own = &plan->planned[i];
        const int64_t outputs = pass->outer * pass->axis.out;
        const int64_t units = own->by_lines ? fv_ceil_div(pass->outer, LINES_TOGETHER) : outputs;
        const double cycles =
            (double)outputs * (own->by_lines ? 1 : (double)(pass->rows * (pass->columns + 16)) / 2);
        const pass_work work = {{.pass = pass,
                                 .filters = own->filters,
                                 .from = fv_resize_stage(call, step, &plan->passes, i).data,
                                 .to = fv_resize_stage(call, step, &plan->passes, i + 1).data,
                                 .outside = call->attrs->resize.outside},
                                own->resize,
                                units,
                                fv_task_count(step->threads, units, cycles)};
        fv_parallel_for(step->threads, work.tasks, own->by_lines ? make_lines : make_outputs,
                        &work);
    }
    return FV_OK;
}

static const fv_resize_filter *filters_along(fv_region *memory, fv_resize_axis axis)
{
    fv_resize_filter *filters = fv_region_alloc(memory, (size_t)axis.out, sizeof *filters);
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

static bool suits_the_ring(const fv_resize_pass *pass, const fv_resize_filter *filters)
{
    bool suits = pass->steps[FV_PASS_FROM] == 1 && pass->steps[FV_PASS_TO] == 1;
    for (int32_t i = 0, reached = 0; suits && i < pass->axis.out; i++) {
        if (!filters[i].count) continue;
        suits = filters[i].first >= reached && filters[i].count <= FV_RESIZE_RING / 2;
        reached = filters[i].first;
    }
    return suits;
}

static planned_pass plan_pass(fv_cpu_level level, const fv_resize_pass *pass,
                              const fv_resize_filter *filters)
{
    if (pass->rows * pass->columns > 1)
        return (planned_pass){filters, FV_SIMD_PICK(level, fv_resize_down), false};
    if (pass->outer >= LEAST_LINES && suits_the_ring(pass, filters))
        return (planned_pass){filters, FV_SIMD_PICK(level, fv_resize_across), true};
    return (planned_pass){filters, blend_numbers, false};
}

fv_status fv_resize_passes_plan_cpu(const fv_planner *planner, const fv_call *call,
                                    fv_kernel *kernel, fv_error *err)
{
    passes_plan plan = {.passes = fv_resize_passes_of(call)};
    for (int32_t i = 0; i < plan.passes.count; i++) {
        const fv_resize_pass *pass = &plan.passes.items[i];
        const fv_resize_filter *filters = filters_along(planner->memory, pass->axis);
        if (!filters) return fv_fail_memory(err);
        plan.planned[i] = plan_pass(planner->context->cpu_level, pass, filters);
    }
    const fv_kernel chosen = {"resize_passes", run, &plan, plan.passes.scratch_bytes};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
