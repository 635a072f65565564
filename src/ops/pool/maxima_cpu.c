#include "ops/cpu/plan.h"
#include "ops/pool/pool_cpu.h"

enum { EXACT_IN_FLOAT = 1 << 24 };

typedef struct maxima_plan {
    fv_find_maxima_fn *find;
    int64_t outputs, tasks;
} maxima_plan;

typedef struct maxima_work {
    const maxima_plan *plan;
    fv_maxima maxima;
} maxima_work;

static void find_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const maxima_work *work = argument;
    work->plan->find(&work->maxima, fv_span_of(work->plan->outputs, work->plan->tasks, task));
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const maxima_work work = {step->state, fv_maxima_of(call)};
    fv_parallel_for(step->threads, work.plan->tasks, find_part, &work);
    return FV_OK;
}

fv_status fv_maxima_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    const fv_maxima m = fv_maxima_of(call);
    const int64_t pixels = (int64_t)m.sweeps[0].in * m.sweeps[1].in * m.sweeps[2].in;
    if (m.type != FV_FLOAT32 || m.numbering == FV_NUMBER_COLUMNS_FIRST || !pixels ||
        pixels > EXACT_IN_FLOAT)
        return FV_OK;
    const int64_t outputs = m.count / m.channels;
    const maxima_plan plan = {FV_SIMD_PICK(planner->context->cpu_level, fv_find_maxima), outputs,
                              fv_task_count(planner->context->threads, outputs, 2.0 * m.count)};
    return fv_kernel_keep(planner, (fv_kernel){"maxima", run, &plan, 0}, sizeof plan, kernel, err);
}
