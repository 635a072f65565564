#include "ops/cpu/blend.h"
#include "ops/cpu/plan.h"
#include "ops/cpu/tasks.h"
#include "ops/sample/sample.h"

typedef struct sample_plan {
    fv_task_fn *part;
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

/* As fv_spot_of, without its calls of libm. */
static inline fv_spot linear_spot(float place)
{
    place = place > -FV_REACH ? place : -FV_REACH;
    place = place < FV_REACH ? place : FV_REACH;
    const int32_t first = (int32_t)place - (place < (float)(int32_t)place);
    return (fv_spot){first, 2, place - (float)first};
}

/* The usual grid: bilinear, on an image. With few channels, finding the taps is most of the work.
 */
static void warp_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const sample_work *work = argument;
    const fv_view x = work->call->inputs[0], y = *work->call->output;
    const fv_sampler s = fv_sampler_of(work->call);
    const fv_span pixels = fv_span_of(fv_shape_rows(&y.shape), work->plan->tasks, task);
    const int32_t area = s.out[1] * s.out[2];
    fv_blend blend = {.run = work->plan->blend, .length = fv_shape_row_length(&y.shape)};
    for (int32_t pixel = (int32_t)pixels.first; pixel < pixels.end; pixel++) {
        const float *numbers = (const float *)s.places + pixel * s.place_pitch;
        const fv_spot across = linear_spot(fv_grid_place(&s, 2, numbers[0]));
        const fv_spot down = linear_spot(fv_grid_place(&s, 1, numbers[1]));
        const fv_tap columns[] = {fv_tap_of(&s, 2, across, 0), fv_tap_of(&s, 2, across, 1)};
        const fv_tap rows[] = {fv_tap_of(&s, 1, down, 0), fv_tap_of(&s, 1, down, 1)};
        const int64_t top = (int64_t)(pixel / area) * s.in[1];
        fv_blend_begin(&blend, (float *)y.data + pixel * y.pitch, 0);
        FV_UNROLL
        for (int i = 0; i < 4; i++) {
            const fv_tap row = rows[i / 2], column = columns[i % 2];
            if ((row.input | column.input) < 0) continue;
            const int64_t tap = (top + row.input) * s.in[2] + column.input;
            fv_blend_add(&blend, (const float *)x.data + tap * x.pitch, row.weight * column.weight);
        }
        fv_blend_flush(&blend);
    }
}

static bool is_plain_warp(const fv_call *call)
{
    const fv_sampler s = fv_sampler_of(call);
    return s.op == FV_OP_GRID_SAMPLE && s.first_axis == 1 && s.attrs.interpolation == FV_LINEAR &&
           s.place_type == FV_FLOAT32;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const sample_work work = {step->state, call};
    fv_parallel_for(step->threads, work.plan->tasks, work.plan->part, &work);
    return FV_OK;
}

fv_status fv_sample_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (call->output->dtype != FV_FLOAT32) return FV_OK;
    const int64_t pixels = fv_shape_rows(&call->output->shape);
    const int64_t channels = fv_shape_row_length(&call->output->shape);
    const sample_plan plan = {
        is_plain_warp(call) ? warp_part : sample_part,
        FV_SIMD_PICK(fv_level_for_rows(planner, channels), fv_blend_rows),
        fv_task_count(planner->context->threads, pixels, (double)(pixels * (channels + 100)))};
    return fv_kernel_keep(planner, (fv_kernel){"sample", run, &plan, 0}, sizeof plan, kernel, err);
}
