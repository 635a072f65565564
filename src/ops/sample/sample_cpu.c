#include "ops/cpu/blend.h"
#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/sample/sample.h"

typedef struct sample_plan {
    fv_blend_fn *blend;
    int64_t tasks;
} sample_plan;

typedef struct sample_work {
    const sample_plan *plan;
    const fv_call *call;
} sample_work;

static void sample_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const sample_work *work = argument;
    const fv_view *x = &work->call->inputs[0], *y = work->call->output;
    const fv_sampler s = fv_sampler_of(work->call);
    const fv_span pixels = fv_span_of(fv_shape_rows(&y->shape), work->plan->tasks, task);
    fv_blend blend = {.run = work->plan->blend,
                      .length = fv_shape_row_length(&y->shape),
                      .maximum = s.attrs.maximum};
    for (int32_t pixel = (int32_t)pixels.first; pixel < pixels.end; pixel++) {
        const fv_probe probe = fv_probe_of(&s, pixel);
        const float gain = blend.maximum ? 1 : probe.gain;
        const float start = blend.maximum && !probe.has_zero ? -INFINITY : 0;
        fv_blend_begin(&blend, (float *)y->data + pixel * y->pitch,
                       probe.outside ? s.attrs.outside : start);
        if (!probe.outside)
            FV_EACH_TAP(&s, &probe,
                        fv_blend_add(&blend, (const float *)x->data + tap_pixel * x->pitch,
                                     tap_weight * gain))
        fv_blend_flush(&blend);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const sample_work work = {step->state, call};
    fv_parallel_for(step->threads, work.plan->tasks, sample_part, &work);
    return FV_OK;
}

fv_status fv_sample_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (call->output->dtype != FV_FLOAT32) return FV_OK;
    const int64_t pixels = fv_shape_rows(&call->output->shape);
    const int64_t channels = fv_shape_row_length(&call->output->shape);
    const sample_plan plan = {
        FV_SIMD_PICK(fv_level_for_rows(planner, channels), fv_blend_rows),
        fv_task_count(planner->context->threads, pixels, (double)(pixels * (channels + 100)))};
    return fv_kernel_keep(planner, (fv_kernel){"sample", run, &plan, 0}, sizeof plan, kernel, err);
}
