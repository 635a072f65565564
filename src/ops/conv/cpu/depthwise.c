/* One filter for each channel. A task is some rows of the output. */
#include "ops/conv/cpu/variants.h"

/* With more, a layer is too short for each of them to fetch all of the next filter meanwhile. */
enum { MOST_FETCHING_THREADS = 2 };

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

void fv_conv_depthwise_slice(const void *state, int64_t first, const fv_patches *in,
                             const fv_conv_output *out)
{
    const depthwise_plan *plan = state;
    plan->kernels->depthwise(in, plan->filter.data + first * in->y.taps * in->x.taps, out,
                             (fv_span){0, in->y.out});
}

void fv_conv_stage_depthwise(const void *state, const fv_patches *in, const fv_conv_output *out,
                             float *scratch, int worker)
{
    (void)worker;
    (void)scratch;
    fv_conv_depthwise_slice(state, 0, in, out);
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
    const depthwise_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int lanes = plan->kernels->lanes;
    const int64_t count = fv_min(g->out_channels, lanes), taps = (int64_t)g->y.taps * g->x.taps;
    for (int64_t next = 0; next < g->out_channels; next += lanes) {
        const int64_t first = fv_min(next, g->out_channels - count);
        fv_conv_pack_taps(plan->kernels, g, work->filter + first * g->filter_strides.o, count,
                          (float *)packed + next * taps, lanes);
    }
}

fv_status fv_conv_plan_depthwise(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    if (!fv_conv_is_depthwise(&g) || call->attrs->conv.max_pool) return FV_OK;
    const fv_conv_kernels *kernels =
        FV_SIMD_PICK(fv_level_for_rows(planner, g.out_channels), fv_conv_kernels);
    const int64_t floats = fv_round_up(g.out_channels, kernels->lanes) * g.y.taps * g.x.taps;
    const fv_packing packing = {.source = &call->inputs[FV_CONV_FILTER],
                                .form = "cpu depthwise",
                                .parameters = {fv_conv_filter_order(call), kernels->lanes},
                                .bytes = (size_t)floats * sizeof(float),
                                .fill = pack_filter};
    const int threads = fv_threads_count(planner->context->threads);
    const int64_t rows = (int64_t)g.batch * g.y.out;
    depthwise_plan plan = {
        kernels,
        g,
        {.unit_floats = 1, .parts = 1, .readers = threads <= MOST_FETCHING_THREADS ? threads : 0},
        rows,
        fv_task_count(planner->context->threads, rows, fv_conv_work(&g) / 8)};
    const fv_kernel chosen = {"depthwise", run, &plan, 0};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}
