/* Transforms a filter for Winograd's method, and packs it. */
#include "ops/conv/cpu/winograd.h"

/* For one input, and a vector of the outputs. */
static void transform_filter(const fv_filter_work *work, int64_t input, int64_t output, float *to,
                             int64_t point_pitch)
{
    const fv_winograd_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int lanes = plan->kernels->lanes;
    const int64_t width = g->in_channels / g->groups;
    const float *from =
        work->filter + output * g->filter_strides.o + input % width * g->filter_strides.i;
    float taps[FV_WINOGRAD_MAX_TAPS * FV_WINOGRAD_MAX_TAPS * FV_LINE_FLOATS];
    const int64_t left = plan->panels.channels - output % plan->panels.channels;
    fv_conv_pack_taps(plan->kernels, g, from, fv_min(lanes, left), taps, lanes);
    for (int at = 0; width < plan->depth && at < g->y.taps * g->x.taps * lanes; at++)
        if (at % lanes / width != input / width) taps[at] = 0;
    plan->form->filter(taps, to, point_pitch);
}

static void transform_pair(const fv_filter_work *work, int64_t pair, int64_t output, float *to,
                           int64_t point_pitch)
{
    enum { FLOATS = (FV_WINOGRAD_MAX_TAPS + 1) * (FV_WINOGRAD_MAX_TAPS + 1) * FV_LINE_FLOATS };
    static const float zeros[FLOATS];
    const fv_winograd_plan *plan = work->plan;
    const int lanes = plan->kernels->lanes;
    const bool has_both = 2 * pair + 1 < plan->depth;
    float upper[FLOATS], lower[FLOATS];
    transform_filter(work, 2 * pair, output, upper, lanes);
    if (has_both) transform_filter(work, 2 * pair + 1, output, lower, lanes);
    plan->dots->pair(&(fv_matrix){upper, plan->form->points, lanes, lanes, 1},
                     has_both ? lower : zeros, to, point_pitch);
}

static void pack_panel(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const fv_filter_work *work = argument;
    const fv_winograd_plan *plan = work->plan;
    const int lanes = plan->kernels->lanes;
    const int64_t rows = fv_panel_rows(plan->dots, plan->depth);
    const int64_t group = task / plan->panels.count, index = task % plan->panels.count;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, index);
    const fv_span slice = fv_winograd_slice(plan, index / plan->slice_panels);
    float *to = work->packed + fv_winograd_floats(plan, group, slice.first) +
                (panel.first - slice.first) * rows;
    const int64_t output = group * plan->panels.channels + panel.first;
    for (int64_t row = 0; row < rows; row++)
        for (int first = 0; first < panel.channels; first += lanes, to += lanes)
            (plan->dots ? transform_pair : transform_filter)(work, row, output + first, to,
                                                             (slice.end - slice.first) * rows);
}

void fv_winograd_pack(void *packed, const void *argument, fv_threads *threads)
{
    fv_filter_work work = *(const fv_filter_work *)argument;
    work.packed = packed;
    const fv_winograd_plan *plan = work.plan;
    fv_parallel_for(threads, plan->groups * plan->panels.count, pack_panel, &work);
}
