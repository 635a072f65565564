#include "ops/resize/resize_cpu.h"

#include "ops/cpu/plan.h"

typedef struct resize_plan {
    fv_resize_rows_fn *resize;
    fv_resize_tables tables;
    int64_t rows, tasks;
} resize_plan;

typedef struct resize_work {
    const resize_plan *plan;
    const fv_call *call;
} resize_work;

static void resize_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const resize_work *work = argument;
    const resize_plan *plan = work->plan;
    plan->resize(work->call, &plan->tables, fv_span_of(plan->rows, plan->tasks, task));
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const resize_work work = {step->state, call};
    fv_parallel_for(step->threads, work.plan->tasks, resize_part, &work);
    return FV_OK;
}

static const fv_resize_taps *taps_along(fv_region *memory, const fv_call *call, int axis)
{
    const fv_resize_axis along = fv_resize_axis_of(call, 1 + axis);
    const int64_t size = call->output->shape.dims[1 + axis];
    fv_resize_taps *taps = fv_region_alloc(memory, (size_t)size, sizeof *taps);
    for (int32_t i = 0; taps && i < size; i++) taps[i] = fv_resize_taps_at(along, i);
    return taps;
}

fv_status fv_resize_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (!fv_resize_suits_floats(planner, call)) return FV_OK;
    if (!fv_resize_is_plain(call)) return fv_resize_passes_plan_cpu(planner, call, kernel, err);
    const fv_shape *shape = &call->output->shape;
    const int64_t rows = shape->dims[0] * shape->dims[1];
    const resize_plan plan = {
        FV_SIMD_PICK(fv_level_for_rows(planner, shape->dims[3]), fv_resize_rows),
        {taps_along(planner->memory, call, 0), taps_along(planner->memory, call, 1)},
        rows,
        fv_task_count(planner->context->threads, rows, (double)fv_shape_elements(shape) / 2)};
    if (!plan.tables.down || !plan.tables.across) return fv_fail_memory(err);
    return fv_kernel_keep(planner, (fv_kernel){"resize", run, &plan, 0}, sizeof plan, kernel, err);
}
