/* A pool's gradient. Windows overlap, so a task owns some channels of a whole image. */
#include "ops/cpu/plan.h"
#include "ops/gradient/gradient_cpu.h"

enum { BAND_CHANNELS = 16 };

typedef struct unpool_plan {
    fv_unpool_fn *unpool;
    fv_gradient_geometry geometry;
    int64_t bands, tasks;
    const fv_call *call; /* while it runs */
} unpool_plan;

static void unpool_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const unpool_plan *plan = argument;
    const fv_gradient_geometry *g = &plan->geometry;
    const fv_span part = fv_span_of(g->batch * plan->bands, plan->tasks, task);
    for (int64_t at = part.first; at < part.end;) {
        const int64_t image = at / plan->bands, start = image * plan->bands;
        const int64_t end = fv_min(part.end, start + plan->bands);
        const fv_span channels = {(at - start) * BAND_CHANNELS,
                                  fv_min((end - start) * BAND_CHANNELS, g->columns)};
        plan->unpool(plan->call, g, image, channels);
        at = end;
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    unpool_plan plan = *(const unpool_plan *)step->state;
    plan.call = call;
    fv_parallel_for(step->threads, plan.tasks, unpool_part, &plan);
    return FV_OK;
}

fv_status fv_pool_gradient_plan_cpu(const fv_planner *planner, const fv_call *call,
                                    fv_kernel *kernel, fv_error *err)
{
    const fv_gradient_geometry g = fv_gradient_geometry_of(call);
    const int64_t bands = fv_ceil_div(g.columns, BAND_CHANNELS);
    const double cycles = (double)g.pixels * g.columns * g.down.taps * g.across.taps / 2;
    const unpool_plan plan = {
        FV_SIMD_PICK(fv_level_for_rows(planner, g.columns), fv_unpool), g, bands,
        fv_task_count(planner->context->threads, g.batch * bands, cycles), NULL};
    return fv_kernel_keep(planner, (fv_kernel){"pool_gradient", run, &plan, 0}, sizeof plan, kernel,
                          err);
}
