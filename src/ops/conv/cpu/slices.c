/* A 1x1 convolution and the depthwise one after it, a slice of the channels at a time. Where a map
 * is small and deep, this beats bands of rows: no row is computed twice, each thread reads only its
 * own part of the filters, and a slice is still in the nearest caches when it is read again. The
 * bytes that come out are those of the separate layers. */
#include "ops/conv/amx/amx.h"
#include "ops/conv/cpu/chains.h"
#include "ops/conv/cpu/direct.h"

enum {
    SLICE_CHANNELS = 64,
    LEAST_CHANNELS = 16, /* of a slice: fewer would not fill a vector of the depthwise filter */
    CACHED_FLOATS = 64 * 1024 /* for a slice, and for the input that every slice reads */
};

typedef struct slices_plan {
    const fv_direct_plan *expansion;
    const void *depthwise;
    fv_conv_geometry geometry; /* of the depthwise stage */
    int64_t width, slices;     /* of each image */
    int64_t tasks;
} slices_plan;

typedef struct slices_work {
    const slices_plan *plan;
    fv_patches in;
    fv_conv_output expanded, out;
    const fv_step *step;
} slices_work;

static int64_t slice_count(int64_t channels, int64_t width)
{
    return (channels + width - LEAST_CHANNELS) / width;
}

/* The last takes what is left. */
static fv_span channels_of(const slices_plan *plan, int64_t slice)
{
    return (fv_span){slice * plan->width, slice + 1 == plan->slices ? plan->geometry.out_channels
                                                                    : (slice + 1) * plan->width};
}

static const float *weights_from(const fv_direct_plan *expansion, int64_t channel)
{
    return expansion->filter.data + channel * fv_panel_rows(expansion->dots, expansion->depth);
}

static void expand(const slices_work *work, int64_t image, fv_span channels, float *to,
                   int64_t pitch, fv_fetcher *fetcher)
{
    const fv_direct_plan *plan = work->plan->expansion;
    const int64_t pixels = (int64_t)work->in.y.in * work->in.x.in;
    fv_gemm gemm = {.a = work->in.images + image * pixels * work->in.pitch,
                    .a_pitch = work->in.pitch,
                    .c_pitch = pitch,
                    .rows = pixels,
                    .depth = plan->depth};
    gemm.next_a = gemm.a;
    for (int64_t first = channels.first; first < channels.end; first += plan->panels.width) {
        const fv_panel panel =
            fv_panel_at(plan->kernels, &plan->panels, first / plan->panels.width);
        fv_conv_output out = fv_conv_output_from(&work->expanded, image * pixels, first);
        out.images = to + (first - channels.first);
        fv_gemm_aim(&gemm, &out, panel.channels, true, true);
        gemm.b = weights_from(plan, first);
        fv_fetcher_advance(fetcher, &gemm, plan->kernels->lanes);
        fv_multiply_panel(plan->kernels, plan->dots, panel.vectors, &gemm);
    }
}

/* For the rest of the task's weights, and then those of the next layers. */
static fv_fetcher fetcher_for(const slices_plan *plan, fv_span slices, int worker)
{
    const fv_direct_plan *expansion = plan->expansion;
    const int64_t first = slices.first % plan->slices;
    const int64_t last = fv_min(first + slices.end - slices.first, plan->slices) - 1;
    const int64_t end = channels_of(plan, last).end;
    return fv_fetcher_from(
        weights_from(expansion, fv_min(first * plan->width + expansion->panels.width, end)),
        weights_from(expansion, end), expansion->filter.next, worker);
}

static void make_slices(const void *argument, int64_t task, int worker)
{
    const slices_work *work = argument;
    const slices_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const fv_span slices = fv_span_of(g->batch * plan->slices, plan->tasks, task);
    fv_fetcher fetcher = fetcher_for(plan, slices, worker);
    float *held = fv_thread_scratch(work->step, worker);
    for (int64_t slice = slices.first; slice < slices.end; slice++) {
        const int64_t image = slice / plan->slices;
        const fv_span channels = channels_of(plan, slice % plan->slices);
        const int32_t count = (int32_t)(channels.end - channels.first);
        const fv_patches in = {held, fv_round_up(count, LEAST_CHANNELS), count, g->y, g->x};
        expand(work, image, channels, held, in.pitch, &fetcher);
        const fv_conv_output out =
            fv_conv_output_from(&work->out, image * g->y.out * g->x.out, channels.first);
        fv_conv_depthwise_slice(plan->depthwise, channels.first, &in, &out);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    slices_work work = {.plan = step->state, .step = step};
    fv_conv_call stage;
    work.in = fv_conv_patches_of(call, &work.plan->expansion->geometry);
    work.expanded = fv_conv_output_of(fv_chain_stage_at(call, 0, &stage));
    work.out = fv_conv_output_of(fv_chain_stage_at(call, 1, &stage));
    fv_parallel_for(step->threads, work.plan->tasks, make_slices, &work);
    return FV_OK;
}

double fv_slices_overwork(const fv_planner *planner, const fv_call *chain)
{
    if (chain->attrs->chain.count != 2) return INFINITY;
    fv_conv_call stage;
    const fv_conv_geometry second = fv_conv_geometry_of(fv_chain_stage_at(chain, 1, &stage));
    const fv_conv_geometry g = fv_conv_geometry_of(fv_chain_stage_at(chain, 0, &stage));
    if (!fv_conv_is_depthwise(&second) || g.groups > 1 || !fv_sweep_is_identity(&g.y) ||
        !fv_sweep_is_identity(&g.x) || fv_conv_amx_pays(planner, &stage.call) ||
        g.out_channels < SLICE_CHANNELS ||
        (int64_t)g.y.in * g.x.in * fv_max(g.in_channels, SLICE_CHANNELS) > CACHED_FLOATS)
        return INFINITY;
    const int threads = fv_threads_count(planner->context->threads);
    const int64_t slices = g.batch * slice_count(g.out_channels, SLICE_CHANNELS);
    const double overwork = (double)fv_round_up(slices, threads) / (double)slices;
    return overwork < 1.5 ? overwork : INFINITY; /* idle threads cannot help with a slice */
}

fv_status fv_conv_plan_slices(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    fv_conv_call stage;
    fv_kernel expansion, depthwise;
    FV_TRY(fv_conv_plan_direct_stage(planner, fv_chain_stage_at(call, 0, &stage), &expansion, err));
    FV_TRY(fv_conv_plan_depthwise(planner, fv_chain_stage_at(call, 1, &stage), &depthwise, err));
    slices_plan plan = {expansion.state, depthwise.state,
                        .geometry = fv_conv_geometry_of(&stage.call)};
    const fv_conv_geometry *g = &plan.geometry;
    const int threads = fv_threads_count(planner->context->threads);
    plan.width = SLICE_CHANNELS - SLICE_CHANNELS % plan.expansion->panels.width;
    plan.slices = slice_count(g->out_channels, plan.width);
    plan.tasks = fv_min(g->batch * plan.slices, threads);
    const size_t held = (size_t)g->y.in * g->x.in * (SLICE_CHANNELS + LEAST_CHANNELS);
    const fv_kernel chosen = {"slices", run, &plan, threads * held * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
