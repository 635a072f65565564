/* Packs a direct convolution's filter into panels. */
#include "ops/conv/cpu/direct.h"

/* A group that was merged from narrow ones is one panel. */
static void pack_merged(const fv_direct_plan *plan, const float *filter, const fv_panel *panel,
                        float *to)
{
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t inputs = plan->inputs / plan->merged, outputs = panel->channels / plan->merged;
    for (int64_t k = 0; k < plan->depth; k++) {
        const int64_t tap = k / plan->inputs, i = k % plan->inputs;
        const float *from = filter + tap / g->x.taps * g->filter_strides.y +
                            tap % g->x.taps * g->filter_strides.x +
                            i % inputs * g->filter_strides.i;
        for (int64_t o = 0; o < panel->padded_channels; o++)
            *to++ = o / outputs == i / inputs ? from[o * g->filter_strides.o] : 0;
    }
}

static void pack_panel(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const fv_filter_work *work = argument;
    const fv_direct_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t group = task / plan->panels.count;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, task % plan->panels.count);
    const float *filter =
        work->filter + (group * plan->panels.channels + panel.first) * g->filter_strides.o;
    float *to = work->packed + (group * plan->panels.padded_channels + panel.first) *
                                   fv_panel_rows(plan->dots, plan->depth);
    const int64_t inputs = g->in_channels / g->groups, tap_floats = inputs * panel.padded_channels;
    if (plan->dots) {
        fv_dots_pack(plan->dots, plan->kernels, g, filter, panel.channels, to);
        return;
    }
    if (plan->merged > 1) {
        pack_merged(plan, filter, &panel, to);
        return;
    }
    if (panel.vectors && g->filter_strides.i > 1 && g->filter_strides.o > 1) {
        for (int64_t i = 0; i < inputs; i++)
            fv_conv_pack_taps(plan->kernels, g, filter + i * g->filter_strides.i, panel.channels,
                              to + i * panel.padded_channels, tap_floats);
        return;
    }
    for (int64_t y = 0; y < g->y.taps; y++)
        for (int64_t x = 0; x < g->x.taps; x++, to += tap_floats) {
            const fv_matrix tap = {filter + y * g->filter_strides.y + x * g->filter_strides.x,
                                   inputs, panel.channels, g->filter_strides.i,
                                   g->filter_strides.o};
            if (panel.vectors) plan->kernels->pack(&tap, to, panel.padded_channels);
            for (int64_t i = 0; !panel.vectors && i < inputs; i++)
                to[i] = tap.data[i * tap.row_step];
        }
}

void fv_direct_pack(void *packed, const void *argument, fv_threads *threads)
{
    fv_filter_work work = *(const fv_filter_work *)argument;
    work.packed = packed;
    const fv_direct_plan *plan = work.plan;
    fv_parallel_for(threads, plan->geometry.groups * plan->panels.count, pack_panel, &work);
}
