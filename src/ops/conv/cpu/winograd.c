/* Convolution by Winograd's method. A 3x3 filter takes a quarter of the multiplications and four
 * times the memory; a 7x7 one a third, and 1.3 times. Inputs are transformed tile by tile,
 * multiplied in one matrix product for each point, and transformed back.
 *
 * A task takes one block of tiles through all three stages, so that what lies between them stays
 * near its core. Every block reads the whole filter, so blocks must not be small: where there are
 * too few for the threads, several tasks transform the same block and divide the filter.
 *
 * Groups, as in a ResNeXt, are joined into bands of whole vectors, with zeros for the weights
 * between them. A slice of outputs then needs the same slice of inputs alone. */
#include "ops/conv/cpu/variants.h"

enum {
    LINE_FLOATS = 16,
    BLOCK_TILES =
        36, /* with fewer the filter is slow to arrive; with more a block outgrows the cache */
    GROUPED_BLOCK_TILES = 16,
    LEAST_BLOCK_TILES = 12,
    /* A filter with this many pairs of channels comes from memory, which takes as long as
     * multiplying it by so many tiles. */
    LARGE_FILTER = 32 * 1024,
    FETCH_TILES = 30,
    SLICE_CHANNELS = 64 /* outputs multiplied before they are transformed back */
};

typedef struct winograd_plan {
    const fv_conv_kernels *kernels;
    const fv_dot_kernels *dots; /* if they multiply instead */
    const fv_winograd_kernels *form;
    fv_conv_geometry geometry;
    fv_panels panels;
    fv_filter filter; /* slices, points, panels of the slice, depth, panel's channels */
    int64_t depth;    /* the input channels, or those of a band */
    int64_t slices, slice_panels, slice_parts;
    int64_t tiles, blocks, unit;       /* a block is a whole number of units of tiles */
    fv_tile_matrices inputs, products; /* of one block, without data */
    int64_t input_floats, scratch_floats;
} winograd_plan;

typedef struct winograd_work {
    const winograd_plan *plan;
    fv_patches in;
    fv_conv_output out;
    const fv_step *step;
} winograd_work;

static fv_span channels_of_slice(const winograd_plan *plan, int64_t slice)
{
    const int64_t width = plan->slice_panels * plan->panels.width;
    return (fv_span){slice * width, fv_min((slice + 1) * width, plan->panels.padded_channels)};
}

static void multiply_slice(const winograd_plan *plan, const float *inputs, int64_t tiles,
                           int64_t slice, float *products)
{
    const int64_t first_channel = channels_of_slice(plan, slice).first;
    const int64_t first_panel = slice * plan->slice_panels;
    const int64_t end_panel = fv_min(first_panel + plan->slice_panels, plan->panels.count);
    const int64_t depth = plan->depth, rows = fv_panel_rows(plan->dots, depth);
    const float *filter_end =
        plan->filter.data + plan->panels.padded_channels * plan->form->points * rows;
    fv_gemm gemm = {.b = plan->filter.data + first_channel * plan->form->points * rows,
                    .a_pitch = plan->inputs.tile_pitch,
                    .c_pitch = plan->products.tile_pitch,
                    .rows = tiles,
                    .depth = depth};
    for (int point = 0; point < plan->form->points; point++)
        for (int64_t p = first_panel; p < end_panel; p++) {
            const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
            const int64_t floats = panel.padded_channels * rows;
            const int64_t band =
                plan->geometry.groups > 1 ? (panel.first - first_channel) & -depth : 0;
            gemm.a = inputs + point * plan->inputs.point_pitch + band;
            gemm.c = products + point * plan->products.point_pitch + (panel.first - first_channel);
            gemm.columns = panel.padded_channels;
            const int next_point = (point + (p + 1 == end_panel)) % plan->form->points;
            gemm.next_a = inputs + next_point * plan->inputs.point_pitch;
            gemm.next_b = gemm.b + floats < filter_end ? gemm.b + floats : plan->filter.data;
            gemm.next_b_floats = floats;
            fv_multiply_panel(plan->kernels, plan->dots, panel.vectors, &gemm);
            gemm.b += floats;
        }
}

static void convolve_block(const void *argument, int64_t task, int worker)
{
    const winograd_work *work = argument;
    const winograd_plan *plan = work->plan;
    const fv_span units =
        fv_span_of(fv_ceil_div(plan->tiles, plan->unit), plan->blocks, task / plan->slice_parts);
    const fv_span tiles = {units.first * plan->unit, fv_min(units.end * plan->unit, plan->tiles)};
    const fv_span slices = fv_span_of(plan->slices, plan->slice_parts, task % plan->slice_parts);
    fv_tile_matrices inputs = plan->inputs, products = plan->products;
    inputs.data = fv_thread_scratch(work->step, worker);
    products.data = inputs.data + plan->input_floats;
    const bool is_grouped = plan->geometry.groups > 1;
    if (!is_grouped) plan->form->in(&work->in, tiles, &inputs);
    /* Threads start at different slices, so that together they bring the filter from memory sooner.
     */
    for (int64_t i = 0, count = slices.end - slices.first; i < count; i++) {
        const int64_t slice = slices.first + (i + worker / plan->slice_parts) % count;
        fv_span channels = channels_of_slice(plan, slice);
        channels.end = fv_min(channels.end, plan->panels.channels);
        if (is_grouped) {
            fv_patches own = work->in;
            own.images += channels.first;
            own.channels = (int32_t)(channels.end - channels.first);
            plan->form->in(&own, tiles, &inputs);
        }
        multiply_slice(plan, inputs.data, tiles.end - tiles.first, slice, products.data);
        plan->form->out(&work->in, &products, tiles, channels, &work->out);
    }
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    winograd_plan own = *(const winograd_plan *)step->state;
    own.filter.data = fv_conv_packed_filter(call, &own.filter);
    const winograd_plan *plan = &own;
    const winograd_work work = {plan, fv_conv_patches_of(call, &plan->geometry),
                                fv_conv_output_of(call), step};
    fv_parallel_for(step->threads, plan->blocks * plan->slice_parts, convolve_block, &work);
    return FV_OK;
}

/* For one input, and a vector of the outputs. */
static void transform_filter(const fv_filter_work *work, int64_t input, int64_t output, float *to,
                             int64_t point_pitch)
{
    const winograd_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int lanes = plan->kernels->lanes;
    const int64_t width = g->in_channels / g->groups;
    const float *from =
        work->filter + output * g->filter_strides.o + input % width * g->filter_strides.i;
    float taps[FV_WINOGRAD_MAX_TAPS * FV_WINOGRAD_MAX_TAPS * LINE_FLOATS];
    fv_conv_pack_taps(plan->kernels, g, from, fv_min(lanes, g->out_channels - output), taps, lanes);
    for (int at = 0; width < plan->depth && at < g->y.taps * g->x.taps * lanes; at++)
        if (at % lanes / width != input / width) taps[at] = 0;
    plan->form->filter(taps, to, point_pitch);
}

static void transform_pair(const fv_filter_work *work, int64_t pair, int64_t output, float *to,
                           int64_t point_pitch)
{
    enum { FLOATS = (FV_WINOGRAD_MAX_TAPS + 1) * (FV_WINOGRAD_MAX_TAPS + 1) * LINE_FLOATS };
    static const float zeros[FLOATS];
    const winograd_plan *plan = work->plan;
    const int lanes = plan->kernels->lanes;
    const bool has_both = 2 * pair + 1 < plan->depth;
    float upper[FLOATS], lower[FLOATS];
    transform_filter(work, 2 * pair, output, upper, lanes);
    if (has_both) transform_filter(work, 2 * pair + 1, output, lower, lanes);
    plan->dots->pair(&(fv_matrix){upper, plan->form->points, lanes, lanes, 1},
                     has_both ? lower : zeros, to, point_pitch);
}

static void pack_panel(const void *argument, int64_t index, int worker)
{
    (void)worker;
    const fv_filter_work *work = argument;
    const winograd_plan *plan = work->plan;
    const int lanes = plan->kernels->lanes;
    const int64_t rows = fv_panel_rows(plan->dots, plan->depth);
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, index);
    const fv_span slice = channels_of_slice(plan, index / plan->slice_panels);
    float *to =
        work->packed + (slice.first * plan->form->points + panel.first - slice.first) * rows;
    for (int64_t row = 0; row < rows; row++)
        for (int first = 0; first < panel.channels; first += lanes, to += lanes)
            (plan->dots ? transform_pair : transform_filter)(work, row, panel.first + first, to,
                                                             (slice.end - slice.first) * rows);
}

static void pack_filter(void *packed, const void *argument, fv_threads *threads)
{
    fv_filter_work work = *(const fv_filter_work *)argument;
    work.packed = packed;
    fv_parallel_for(threads, ((const winograd_plan *)work.plan)->panels.count, pack_panel, &work);
}

/* An odd number of cache lines, so that rows this far apart do not compete for the same sets. */
static int64_t odd_lines(int64_t floats)
{
    return (fv_ceil_div(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static int64_t tile_count(const fv_conv_geometry *g, int tile)
{
    return g->batch * fv_ceil_div(g->y.out, tile) * fv_ceil_div(g->x.out, tile);
}

/* Many blocks are cut to suit the product's rows, and few to be equal. */
static void cut_into_tasks(winograd_plan *plan, int threads)
{
    const int64_t more = fv_max(36 / plan->form->points, 1); /* of small tiles */
    const int64_t block_tiles = plan->geometry.groups > 1 ? GROUPED_BLOCK_TILES : BLOCK_TILES;
    plan->slice_parts = 1;
    while (plan->slice_parts * 2 <= plan->slices &&
           plan->tiles * plan->slice_parts < threads * LEAST_BLOCK_TILES * more * more)
        plan->slice_parts *= 2;
    const int64_t together = fv_ceil_div(threads, plan->slice_parts);
    plan->blocks = fv_round_up(fv_ceil_div(plan->tiles, block_tiles * more), together);
    plan->unit = plan->blocks >= 3 * together ? plan->panels.rows : 2;
    plan->blocks = fv_min(plan->blocks, fv_ceil_div(plan->tiles, plan->unit));
}

/* Each stage reads in order and writes wherever that takes it, as nothing waits for a store. */
static void lay_out_scratch(winograd_plan *plan)
{
    const int64_t tiles =
        fv_ceil_div(fv_ceil_div(plan->tiles, plan->unit), plan->blocks) * plan->unit;
    const int64_t out = fv_round_up(channels_of_slice(plan, 0).end, LINE_FLOATS);
    const int64_t in = plan->geometry.groups > 1 ? out : fv_round_up(plan->depth, LINE_FLOATS);
    plan->inputs.tile_pitch = in % 256 ? in : odd_lines(in);
    plan->inputs.point_pitch = odd_lines(tiles * plan->inputs.tile_pitch);
    plan->input_floats = plan->form->points * plan->inputs.point_pitch;
    plan->products.point_pitch = out;
    plan->products.tile_pitch = odd_lines(plan->form->points * out);
    plan->scratch_floats = plan->input_floats + tiles * plan->products.tile_pitch;
}

static bool has_large_filter(const fv_conv_geometry *g)
{
    return (int64_t)(g->in_channels / g->groups) * g->out_channels >= LARGE_FILTER;
}

/* In multiplications for each pair of channels. */
static int64_t cost_of(const fv_winograd_kernels *form, const fv_conv_geometry *g)
{
    return form->points * fv_max(tile_count(g, form->tile), has_large_filter(g) ? FETCH_TILES : 0);
}

static bool fits_bands(const fv_conv_geometry *g)
{
    const int32_t width = g->in_channels / g->groups;
    return g->in_channels == g->out_channels && width > 1 && !(width & (width - 1)) &&
           g->in_channels % LINE_FLOATS == 0;
}

/* No panel reaches from one band into the next, and no band from one slice into the next. */
static void cut_channels(winograd_plan *plan)
{
    const fv_conv_geometry *g = &plan->geometry;
    const bool is_grouped = g->groups > 1;
    plan->depth =
        is_grouped ? fv_max(g->in_channels / g->groups, plan->kernels->lanes) : g->in_channels;
    plan->panels = fv_panels_of(plan->kernels, is_grouped ? plan->depth : g->out_channels);
    if (is_grouped) {
        plan->panels.channels = plan->panels.padded_channels = g->out_channels;
        plan->panels.count = g->out_channels / plan->panels.width;
    }
    const int64_t slice = fv_max(SLICE_CHANNELS, is_grouped ? plan->depth : 0);
    plan->slice_panels = fv_max(1, slice / plan->panels.width);
    plan->slices = fv_ceil_div(plan->panels.count, plan->slice_panels);
}

/* Smaller tiles have a smaller filter, which pays where there are few of them. */
static const fv_winograd_kernels *form_for(const fv_conv_kernels *kernels,
                                           const fv_conv_geometry *g)
{
    if ((g->groups > 1 && !fits_bands(g)) || g->y.taps != g->x.taps || g->y.stride > 1 ||
        g->x.stride > 1 || g->y.dilation > 1 || g->x.dilation > 1)
        return NULL;
    const fv_winograd_kernels *best = NULL;
    for (int i = 0; i < FV_WINOGRAD_FORMS; i++) {
        const fv_winograd_kernels *form = &kernels->winograd[i];
        if (form->taps == g->x.taps && (!best || cost_of(form, g) < cost_of(best, g))) best = form;
    }
    return best;
}

bool fv_conv_winograd_pays(const fv_conv_geometry *g)
{
    const fv_winograd_kernels *form = form_for(&fv_conv_kernels_portable, g);
    if (!form || g->in_channels < 8 || g->out_channels < 8) return false;
    const int64_t pixels = (int64_t)g->batch * g->y.out * g->x.out,
                  tiles = tile_count(g, form->tile);
    if (has_large_filter(g) && form->taps == 3) return cost_of(form, g) <= 8 * pixels;
    return tiles >= 8 && 2 * tiles * form->points <= pixels * form->taps * form->taps;
}

fv_status fv_conv_plan_winograd(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    winograd_plan plan = {.kernels = fv_conv_kernels_for(planner, g.out_channels), .geometry = g};
    plan.form = form_for(plan.kernels, &g);
    if (!plan.form) return FV_OK;
    const int threads = fv_threads_count(planner->context->threads);
    plan.tiles = tile_count(&g, plan.form->tile);
    cut_channels(&plan);
    cut_into_tasks(&plan, threads);
    lay_out_scratch(&plan);
    /* The transforms of a larger filter would magnify bfloat16's rounding too much. */
    if (call->inputs[FV_CONV_FILTER].constant && plan.form->taps == 3)
        plan.dots = fv_dots_for(planner, plan.kernels, plan.depth);
    plan.filter = (fv_filter){.unit_floats = channels_of_slice(&plan, 0).end * plan.form->points *
                                             fv_panel_rows(plan.dots, plan.depth),
                              .parts = (int32_t)plan.slice_parts,
                              .readers = threads};

    const fv_packing packing = {.source = &call->inputs[FV_CONV_FILTER],
                                .form = plan.dots ? "cpu winograd pairs" : "cpu winograd",
                                .parameters = {fv_conv_filter_order(call), plan.kernels->lanes,
                                               plan.form->points, g.groups},
                                .bytes = (size_t)(plan.form->points * plan.panels.padded_channels *
                                                  fv_panel_rows(plan.dots, plan.depth)) *
                                         sizeof(float),
                                .fill = pack_filter};
    const fv_kernel chosen = {plan.dots ? "bf16 winograd" : "winograd", run, &plan,
                              (size_t)(threads * plan.scratch_floats) * sizeof(float)};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}
