/* Any convolution as a matrix product: pixels by (taps and input channels) by output channels.
 * A 1x1 filter reads the image as it lies. Any other gathers the patches of one block of pixels at
 * a time, and where they are long, of a few filter rows at a time, adding to the output. */
#include "ops/conv/cpu/variants.h"

enum {
    PASS_DEPTH = 1024,               /* keeps a panel of the filter in the second-level cache */
    BLOCK_FLOATS = 48 * 1024,        /* likewise a block of patches */
    SHALLOW_BLOCK_FLOATS = 6 * 1024, /* and short patches in the first-level one */
    LEAST_BLOCK_ROWS = 24,
    USUAL_BLOCK_ROWS = 96
};

typedef struct direct_plan {
    const fv_conv_kernels *kernels;
    fv_conv_geometry geometry;
    fv_panels panels;    /* of one group */
    const float *filter; /* groups, panels, depth, channels of the panel */
    bool gathers;
    int64_t pixels, row_depth, depth; /* row_depth: of one filter row */
    int64_t pass_rows, block_pixels, scratch_floats;
    int64_t pixel_parts, panel_parts; /* a task has one of each, in one group */
} direct_plan;

typedef struct direct_work {
    const direct_plan *plan;
    const float *filter;
    fv_patches in;
    fv_conv_output out;
    const fv_step *step;
} direct_work;

static void multiply(const direct_work *work, fv_gemm *gemm, int64_t group, int64_t pixel,
                     fv_span filter_rows, fv_span panels)
{
    const direct_plan *plan = work->plan;
    const float *filter = work->filter + group * plan->panels.padded_channels * plan->depth;
    for (int64_t p = panels.first; p < panels.end; p++) {
        const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
        const int64_t channel = group * plan->panels.channels + panel.first;
        gemm->b = filter + panel.first * plan->depth +
                  filter_rows.first * plan->row_depth * panel.padded_channels;
        const fv_conv_output out = fv_conv_output_from(&work->out, pixel, channel);
        fv_gemm_aim(gemm, &out, panel.channels, filter_rows.first == 0,
                    filter_rows.end == plan->geometry.y.taps);
        const bool last = p + 1 == panels.end;
        gemm->next_a = gemm->a;
        gemm->next_b = last ? gemm->b : gemm->b + panel.padded_channels * plan->depth;
        gemm->next_b_floats =
            last ? 0
                 : fv_panel_at(plan->kernels, &plan->panels, p + 1).padded_channels * gemm->depth;
        plan->kernels->gemm[panel.vectors](gemm);
    }
}

static void convolve_block(const direct_work *work, int64_t group, fv_span pixels, fv_span panels,
                           float *matrix)
{
    const direct_plan *plan = work->plan;
    fv_patches in = work->in;
    in.channels /= plan->geometry.groups;
    in.images += group * in.channels;
    for (int64_t y = 0; y < in.y.taps; y += plan->pass_rows) {
        const fv_span filter_rows = {y, fv_min(y + plan->pass_rows, in.y.taps)};
        fv_gemm gemm = {.c_pitch = work->out.pitch,
                        .rows = pixels.end - pixels.first,
                        .depth = (filter_rows.end - y) * plan->row_depth};
        if (plan->gathers) plan->kernels->gather(&in, pixels, filter_rows, matrix);
        gemm.a = plan->gathers ? matrix : in.images + pixels.first * in.pitch;
        gemm.a_pitch = plan->gathers ? gemm.depth : in.pitch;
        multiply(work, &gemm, group, pixels.first, filter_rows, panels);
    }
}

/* In blocks of about the same size, and of whole tiles but for the last. */
static void convolve_pixels(const direct_work *work, int64_t group, fv_span pixels, fv_span panels,
                            float *matrix)
{
    const int64_t rows = work->plan->panels.rows,
                  tiles = fv_ceil_div(pixels.end - pixels.first, rows);
    const int64_t blocks = fv_ceil_div(tiles * rows, work->plan->block_pixels);
    const int64_t block = fv_ceil_div(tiles, blocks) * rows;
    for (int64_t first = pixels.first; first < pixels.end; first += block)
        convolve_block(work, group, (fv_span){first, fv_min(first + block, pixels.end)}, panels,
                       matrix);
}

static void convolve_part(const void *argument, int64_t task, int worker)
{
    const direct_work *work = argument;
    const direct_plan *plan = work->plan;
    const int64_t group = task / plan->panel_parts / plan->pixel_parts, rows = plan->panels.rows;
    const fv_span panels =
        fv_span_of(plan->panels.count, plan->panel_parts, task % plan->panel_parts);
    const fv_span tiles = fv_span_of(fv_ceil_div(plan->pixels, rows), plan->pixel_parts,
                                     task / plan->panel_parts % plan->pixel_parts);
    convolve_pixels(work, group,
                    (fv_span){tiles.first * rows, fv_min(tiles.end * rows, plan->pixels)}, panels,
                    fv_thread_scratch(work->step, worker));
}

void fv_conv_stage_direct(const void *state, const fv_patches *in, const fv_conv_output *out,
                          float *scratch)
{
    const direct_work work = {state, ((const direct_plan *)state)->filter, *in, *out, NULL};
    for (int64_t group = 0; group < work.plan->geometry.groups; group++)
        convolve_pixels(&work, group, (fv_span){0, (int64_t)in->y.out * in->x.out},
                        (fv_span){0, work.plan->panels.count}, scratch);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const direct_plan *plan = step->state;
    const direct_work work = {plan, fv_conv_packed_filter(call, plan->filter),
                              fv_conv_patches_of(call, &plan->geometry), fv_conv_output_of(call),
                              step};
    fv_parallel_for(step->threads, plan->geometry.groups * plan->pixel_parts * plan->panel_parts,
                    convolve_part, &work);
    return FV_OK;
}

static void pack_panel(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const fv_filter_work *work = argument;
    const direct_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t group = task / plan->panels.count;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, task % plan->panels.count);
    const float *filter =
        work->filter + (group * plan->panels.channels + panel.first) * g->filter_strides.o;
    float *to = work->packed + (group * plan->panels.padded_channels + panel.first) * plan->depth;
    const int64_t inputs = g->in_channels / g->groups, tap_floats = inputs * panel.padded_channels;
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

static void pack_filter(void *packed, const void *argument, fv_threads *threads)
{
    fv_filter_work work = *(const fv_filter_work *)argument;
    work.packed = packed;
    const direct_plan *plan = work.plan;
    fv_parallel_for(threads, plan->geometry.groups * plan->panels.count, pack_panel, &work);
}

/* Threads divide the larger of the image and the filter, and each reads all of the other. */
static void cut_into_tasks(direct_plan *plan, const fv_threads *threads)
{
    const int64_t tiles = fv_ceil_div(plan->pixels, plan->panels.rows);
    const int32_t groups = plan->geometry.groups;
    const int64_t wanted = fv_ceil_div(fv_task_count(threads, tiles * plan->panels.count * groups,
                                                     fv_conv_work(&plan->geometry) / 16),
                                       groups);
    if (plan->pixels >= wanted * plan->block_pixels / 2 || plan->pixels >= plan->panels.channels) {
        plan->pixel_parts = fv_min(wanted, tiles);
        plan->panel_parts = fv_min(fv_ceil_div(wanted, plan->pixel_parts), plan->panels.count);
    } else {
        plan->panel_parts = fv_min(wanted, plan->panels.count);
        plan->pixel_parts = fv_min(fv_ceil_div(wanted, plan->panel_parts), tiles);
    }
}

static direct_plan lay_out(const fv_planner *planner, const fv_conv_geometry *g)
{
    const int64_t out = g->out_channels / g->groups;
    const bool by_columns =
        out <= 2 && (int64_t)g->y.taps * g->x.taps * (g->in_channels / g->groups) >= 16;
    direct_plan plan = {.kernels = fv_conv_kernels_for(planner, by_columns ? g->in_channels : out),
                        .geometry = *g,
                        .gathers = !fv_sweep_is_identity(&g->y) || !fv_sweep_is_identity(&g->x),
                        .pixels = (int64_t)g->batch * g->y.out * g->x.out,
                        .row_depth = (int64_t)g->x.taps * (g->in_channels / g->groups)};
    plan.depth = plan.row_depth * g->y.taps;
    plan.panels = by_columns ? (fv_panels){out, 1, out, out, plan.kernels->gemm_rows[0]}
                             : fv_panels_of(plan.kernels, out);
    plan.pass_rows = fv_clamp(PASS_DEPTH / plan.row_depth, 1, g->y.taps);
    const int64_t pass_depth = plan.pass_rows * plan.row_depth;
    const int64_t most_rows = fv_max(USUAL_BLOCK_ROWS, SHALLOW_BLOCK_FLOATS / pass_depth);
    plan.block_pixels = fv_round_up(
        fv_clamp(BLOCK_FLOATS / pass_depth, LEAST_BLOCK_ROWS, most_rows), plan.panels.rows);
    if (plan.gathers)
        plan.scratch_floats = fv_round_up(
            fv_min(plan.block_pixels, plan.pixels) * pass_depth + plan.kernels->lanes, 16);
    cut_into_tasks(&plan, planner->context->threads);
    return plan;
}

fv_status fv_conv_plan_direct(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    if (call->attrs->conv.max_pool) return FV_OK;
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    direct_plan plan = lay_out(planner, &g);
    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = "cpu direct",
        .parameters = {fv_conv_filter_order(call), g.groups, plan.kernels->lanes,
                       plan.panels.width},
        .bytes = (size_t)(g.groups * plan.panels.padded_channels * plan.depth) * sizeof(float),
        .fill = pack_filter};
    const int threads = fv_threads_count(planner->context->threads);
    const fv_kernel chosen = {plan.gathers ? "direct" : "pointwise", run, &plan,
                              (size_t)(threads * plan.scratch_floats) * sizeof(float)};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}
