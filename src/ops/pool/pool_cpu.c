#include "ops/pool/pool_cpu.h"

#include "ops/cpu/plan.h"
#include "ops/cpu/taps_inside.h"

typedef struct pool_plan {
    fv_pool_pixels_fn *pool;
    fv_pool_tables tables;
    int64_t pixels, tasks;
} pool_plan;

typedef struct pool_work {
    const pool_plan *plan;
    const fv_call *call;
} pool_work;

static void pool_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const pool_work *work = argument;
    const pool_plan *plan = work->plan;
    plan->pool(work->call, &plan->tables, fv_span_of(plan->pixels, plan->tasks, task));
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const pool_work work = {step->state, call};
    fv_parallel_for(step->threads, work.plan->tasks, pool_part, &work);
    return FV_OK;
}

static const fv_pool_reach *reaches_along(fv_region *memory, const fv_call *call, int axis)
{
    const fv_sweep sweep = fv_pool_sweep(call, axis);
    const int64_t padded = (int64_t)sweep.before + sweep.in + sweep.after;
    fv_pool_reach *reaches = fv_region_alloc(memory, (size_t)sweep.out, sizeof *reaches);
    for (int64_t i = 0; reaches && i < sweep.out; i++) {
        const fv_taps_inside inside = fv_taps_inside_at(&sweep, i);
        const int64_t with_padding =
            fv_min(sweep.taps, fv_ceil_div(padded - i * sweep.stride, sweep.dilation));
        const int64_t divisor = call->attrs->pool.counts_padding ? with_padding : inside.count;
        reaches[i] = (fv_pool_reach){(int32_t)inside.input, (int32_t)inside.count,
                                     call->attrs->pool.sums ? 1 : (int32_t)fv_max(divisor, 1)};
    }
    return reaches;
}

fv_status fv_pool_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                           fv_error *err)
{
    const fv_shape *shape = &call->output->shape;
    if (call->output->dtype != FV_FLOAT32 || !fv_shape_elements(&call->inputs[0].shape))
        return FV_OK;
    const double taps = (double)fv_pool_sweep(call, 0).taps * fv_pool_sweep(call, 1).taps;
    const int64_t pixels = fv_shape_rows(shape);
    const double cycles = (double)fv_shape_elements(shape) * taps / 4;
    const pool_plan plan = {
        FV_SIMD_PICK(fv_level_for_rows(planner, shape->dims[3]), fv_pool_pixels),
        {reaches_along(planner->memory, call, 0), reaches_along(planner->memory, call, 1)},
        pixels,
        fv_task_count(planner->context->threads, pixels, cycles)};
    if (!plan.tables.down || !plan.tables.across) return fv_fail_memory(err);
    return fv_kernel_keep(planner, (fv_kernel){"pool", run, &plan, 0}, sizeof plan, kernel, err);
}
