/* One filter for each channel. A task is some rows of the output. */
#include "ops/conv/cpu/variants.h"

typedef struct depthwise_plan {
    const fv_conv_kernels *kernels;
    fv_conv_geometry geometry;
    fv_filter filter;
    int64_t rows, tasks;
} depthwise_plan;

typedef struct depthwise_work {
    const depthwise_plan *plan;
    const float *filter;
    fv_patches in;
    fv_conv_output out;
} depthwise_work;

static void convolve_rows(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const depthwise_work *work = argument;
    const depthwise_plan *plan = work->plan;
    plan->kernels->depthwise(&work->in, work->filter, &work->out,
                             fv_span_of(plan->rows, plan->tasks, task));
}

void fv_conv_stage_depthwise(const void *state, const fv_patches *in, const fv_conv_output *out,
                             float *scratch, int worker)
{
    (void)worker;
    (void)scratch;
    const depthwise_plan *plan = state;
    plan->kernels->depthwise(in, plan->filter.data, out, (fv_span){0, in->y.out});
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const depthwise_plan *plan = step->state;
    const depthwise_work work = {plan, fv_conv_packed_filter(call, &plan->filter),
                                 fv_conv_patches_of(call, &plan->geometry),
                                 fv_conv_output_of(call)};
    fv_parallel_for(step->threads, plan->tasks, convolve_rows, &work);
    return FV_OK;
}

static void pack_filter(void *packed, const void *argument, fv_threads *threads)
{
    (void)threads;
    const fv_filter_work *work = argument;
    const fv_conv_geometry g = ((const depthwise_plan *)work->plan)->geometry;
    const float *filter = work->filter;
    float *to = packed;
    for (int64_t y = 0; y < g.y.taps; y++)
        for (int64_t x = 0; x < g.x.taps; x++)
            for (int64_t o = 0; o < g.out_channels; o++)
                *to++ = filter[o * g.filter_strides.o + y * g.filter_strides.y +
                               x * g.filter_strides.x];
}

fv_status fv_conv_plan_depthwise(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    if (!fv_conv_is_depthwise(&g) || call->attrs->conv.max_pool) return FV_OK;
    const fv_packing packing = {.source = &call->inputs[FV_CONV_FILTER],
                                .form = "cpu depthwise",
                                .parameters = {fv_conv_filter_order(call)},
                                .bytes =
                                    (size_t)g.y.taps * g.x.taps * g.out_channels * sizeof(float),
                                .fill = pack_filter};
    const int64_t rows = (int64_t)g.batch * g.y.out;
    depthwise_plan plan = {
        FV_SIMD_PICK(fv_level_for_rows(planner, g.out_channels), fv_conv_kernels),
        g,
        {.unit_floats = 1, .parts = 1},
        rows,
        fv_task_count(planner->context->threads, rows, fv_conv_work(&g) / 8)};
    const fv_kernel chosen = {"depthwise", run, &plan, 0};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}
