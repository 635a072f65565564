/* Choosing a form of Winograd's method, and cutting it into blocks, slices and tasks. */
#include "ops/conv/cpu/winograd.h"

enum {
    BLOCK_TILES = 36, /* with fewer the filter is slow to arrive; more outgrow the cache */
    BANDED_BLOCK_TILES = 16,
    /* A filter with this many pairs of channels comes from memory, which takes as long as
     * multiplying it by so many tiles. */
    LARGE_FILTER = 32 * 1024,
    FETCH_TILES = 30,
    SLICE_CHANNELS = 64,
    STAGE_TILES_PER_THREAD = 16,
    LEAST_STAGE_TILES = 128,
    CACHED_BYTES = 1 << 20,
    LEAST_GROUP_CHANNELS = 8,
    TRANSFORM_CYCLES = 6 /* for a vector at one point */
};

/* An odd number of cache lines, so that rows this far apart do not compete for the same sets. */
static int64_t odd_lines(int64_t floats)
{
    return (fv_ceil_div(floats, FV_LINE_FLOATS) | 1) * FV_LINE_FLOATS;
}

static int64_t tile_count(const fv_conv_geometry *g, int tile)
{
    return g->batch * fv_ceil_div(g->y.out, tile) * fv_ceil_div(g->x.out, tile);
}

/* Many blocks are cut to suit the product's rows, and few to be equal. */
static void cut_into_blocks(fv_winograd_plan *plan)
{
    fv_grid *grid = &plan->grid;
    const int64_t more = fv_max(36 / plan->form->points, 1); /* of small tiles */
    const int64_t block_tiles = (plan->has_bands ? BANDED_BLOCK_TILES : BLOCK_TILES) * more;
    grid->row_cuts = fv_ceil_div(fv_ceil_div(plan->tiles, grid->down), block_tiles);
    plan->unit = grid->row_cuts >= 3 ? plan->panels.rows : 1;
    grid->rows = fv_ceil_div(plan->tiles, plan->unit);
}

/* Each stage reads in order and writes wherever that takes it, as nothing waits for a store. */
static void lay_out_scratch(fv_winograd_plan *plan)
{
    const int64_t tiles =
        fv_ceil_div(plan->grid.rows, plan->grid.down * plan->grid.row_cuts) * plan->unit;
    const int64_t out = fv_round_up(fv_winograd_slice(plan, 0).end, FV_LINE_FLOATS);
    const int64_t in = plan->has_bands ? out : fv_round_up(plan->depth, FV_LINE_FLOATS);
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
    return g->groups > 1 && g->in_channels == g->out_channels && width > 1 &&
           width < SLICE_CHANNELS && !(width & (width - 1)) && g->in_channels % FV_LINE_FLOATS == 0;
}

/* No panel reaches from one band into the next, and no band from one slice into the next. */
static void cut_channels(fv_winograd_plan *plan)
{
    const int64_t outputs = plan->geometry.out_channels / plan->groups;
    plan->panels = fv_panels_of(plan->kernels, plan->has_bands ? plan->depth : outputs);
    if (plan->has_bands) {
        plan->panels.channels = plan->panels.padded_channels = outputs;
        plan->panels.count = outputs / plan->panels.width;
    }
    plan->slice_panels = SLICE_CHANNELS / plan->panels.width;
    plan->slices = fv_ceil_div(plan->panels.count, plan->slice_panels);
}

static fv_grid grid_for(const fv_winograd_plan *plan, int threads)
{
    const double points = plan->form->points, depth = (double)plan->depth;
    const double width = (double)fv_winograd_slice(plan, 0).end, lanes = plan->kernels->lanes;
    const double in_cycles = points * depth / lanes * TRANSFORM_CYCLES;
    fv_grid_costs costs = {.rows = plan->tiles,
                           .columns = plan->groups * plan->slices,
                           .cell_cycles = points * width / lanes * (depth / 2 + TRANSFORM_CYCLES),
                           .column_bytes = points * depth * width * sizeof(float)};
    if (plan->geometry.groups > 1) { /* no two of which share their inputs */
        costs.cell_cycles += in_cycles;
    } else {
        costs.row_bytes = plan->form->tile * plan->form->tile * depth * sizeof(float);
        costs.row_cycles = in_cycles;
    }
    return fv_grid_for(&costs, threads);
}

/* Blocks are then as large as the threads' caches together, and the filter is one slice. */
static void use_stages_if_quicker(fv_winograd_plan *plan, int threads)
{
    if (plan->geometry.groups > 1) return;
    const double outputs = (double)plan->panels.padded_channels, depth = (double)plan->depth;
    const double points = plan->form->points, lanes = plan->kernels->lanes;
    const double filter_bytes = points * depth * outputs * sizeof(float);
    const double own_bytes = filter_bytes / (double)plan->grid.across;
    /* Each later block reads a large filter again, half of it behind the arithmetic. */
    const double read_again =
        own_bytes > CACHED_BYTES ? own_bytes * (double)(plan->grid.row_cuts - 1) / 2 : 0;
    const int64_t blocks =
        fv_ceil_div(plan->tiles, fv_max(STAGE_TILES_PER_THREAD * threads, LEAST_STAGE_TILES));
    const double tile_cycles =
        points * (depth * outputs / 2 + (depth + outputs) * TRANSFORM_CYCLES) / lanes;
    const double tile_bytes = 2 * points * (depth + outputs) * sizeof(float);
    const double cycles = ((double)plan->tiles * (tile_cycles + tile_bytes / FV_BYTES_PER_CYCLE) +
                           (double)blocks * filter_bytes / FV_BYTES_PER_CYCLE) /
                              threads +
                          3.0 * (double)blocks * FV_LOOP_CYCLES;
    /* Its many small tasks are worth a fifth, as slow threads then hold nobody up. */
    if (0.8 * cycles > plan->grid.cycles + read_again / FV_BYTES_PER_CYCLE) return;
    plan->slices = plan->unit = 1;
    plan->slice_panels = plan->panels.count;
    plan->grid = (fv_grid){plan->tiles, 1, 1, 1, blocks, 1, cycles};
    plan->has_stages = true;
}

/* Smaller tiles have a smaller filter, which pays where there are few of them. */
static const fv_winograd_kernels *form_for(const fv_conv_kernels *kernels,
                                           const fv_conv_geometry *g)
{
    const int32_t narrowest = (int32_t)fv_min(g->in_channels, g->out_channels) / g->groups;
    if ((g->groups > 1 && narrowest < LEAST_GROUP_CHANNELS && !fits_bands(g)) ||
        g->y.taps != g->x.taps || g->y.stride > 1 || g->x.stride > 1 || g->y.dilation > 1 ||
        g->x.dilation > 1)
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
    if (has_large_filter(g) && form->taps == 3) return cost_of(form, g) <= 10 * pixels;
    return tiles >= 8 && 2 * tiles * form->points <= pixels * form->taps * form->taps;
}

fv_status fv_conv_plan_winograd(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    const int32_t groups = fits_bands(&g) ? 1 : g.groups;
    fv_winograd_plan plan = {.kernels = fv_conv_kernels_for(planner, g.out_channels / groups),
                             .geometry = g,
                             .has_bands = fits_bands(&g),
                             .groups = groups};
    plan.form = form_for(plan.kernels, &g);
    if (!plan.form) return FV_OK;
    const int threads = fv_threads_count(planner->context->threads);
    plan.tiles = tile_count(&g, plan.form->tile);
    plan.depth = fv_max(g.in_channels / g.groups, plan.has_bands ? plan.kernels->lanes : 0);
    cut_channels(&plan);
    plan.grid = grid_for(&plan, threads);
    cut_into_blocks(&plan);
    use_stages_if_quicker(&plan, threads);
    lay_out_scratch(&plan);
    /* The transforms of a larger filter would magnify bfloat16's rounding too much. */
    if (call->inputs[FV_CONV_FILTER].constant && plan.form->taps == 3)
        plan.dots = fv_dots_for(planner, plan.kernels, plan.depth);
    const int64_t slice = fv_winograd_slice(&plan, 0).end;
    plan.filter = (fv_filter){.unit_floats = fv_winograd_floats(&plan, 0, slice),
                              .parts = (int32_t)plan.grid.across,
                              .readers = threads};
    if (plan.has_stages) {
        plan.filter.unit_floats /= plan.form->points;
        plan.filter.parts = threads;
    }

    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = plan.dots ? "cpu winograd pairs" : "cpu winograd",
        .parameters = {fv_conv_filter_order(call), slice, plan.form->points, g.groups},
        .bytes = (size_t)fv_winograd_floats(&plan, groups, 0) * sizeof(float),
        .fill = fv_winograd_pack};
    static const char *const names[][2] = {{"winograd", "bf16 winograd"},
                                           {"winograd in stages", "bf16 winograd in stages"}};
    const int64_t scratch_floats = (plan.has_stages ? 1 : threads) * plan.scratch_floats;
    const fv_kernel chosen = {names[plan.has_stages][plan.dots != NULL],
                              plan.has_stages ? fv_conv_run_winograd_stages : fv_conv_run_winograd,
                              &plan, (size_t)scratch_floats * sizeof(float)};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}
