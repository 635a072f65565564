/* Cutting a direct convolution into passes, blocks and tasks, and packing its filter. */
#include "ops/conv/chain.h"
#include "ops/conv/cpu/direct.h"
#include "ops/cpu/taps_inside.h"

enum {
    PASS_DEPTH = 1024,               /* keeps a panel of the filter in the second-level cache */
    PIECE_DEPTH = 256,               /* the next piece of a panel arrives while this one is used */
    BLOCK_FLOATS = 48 * 1024,        /* likewise a block of patches */
    SHALLOW_BLOCK_FLOATS = 6 * 1024, /* and short patches in the first-level one */
    USUAL_BLOCK_ROWS = 96,
    LONG_BLOCK_ROWS = 208, /* for a filter that comes from memory again for each block */
    TASK_CYCLES = 15000,
    MOST_CUTS = 8,
    LEAST_TASK_PIXELS = 20,
    LIGHT_DEPTH = 512, /* of a panel that is soon fetched by a thread that takes over */
    GROUPED_PART_ROWS = 48,
    CACHED_RESULT_FLOATS = 256 * 1024,
    LEAST_RUN_CHANNELS = 64
};

typedef enum use { ALONE, AS_STAGE, WITH_SCALES } use;

/* Groups too narrow for a vector are joined, with zeros for weights between them. */
static int64_t groups_to_merge(const fv_planner *planner, const fv_conv_geometry *g)
{
    const int lanes = FV_SIMD_PICK(planner->context->cpu_level, fv_conv_kernels)->lanes;
    const int64_t widest = fv_max(g->out_channels, g->in_channels) / g->groups;
    int64_t count = fv_max(lanes / widest, 1);
    while (g->groups % count) count--;
    return count;
}

/* Such a group is one panel. */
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

static void pack_filter(void *packed, const void *argument, fv_threads *threads)
{
    fv_filter_work work = *(const fv_filter_work *)argument;
    work.packed = packed;
    const fv_direct_plan *plan = work.plan;
    fv_parallel_for(threads, plan->geometry.groups * plan->panels.count, pack_panel, &work);
}

static fv_grid grid_for(const fv_direct_plan *plan, const fv_panels *panels, int threads)
{
    const fv_conv_geometry *g = &plan->geometry;
    const double rows = (double)fv_min(panels->rows, plan->pixels), depth = (double)plan->depth;
    const double vectors = (double)panels->width / plan->kernels->lanes;
    const double pixels_read =
        (double)(fv_min(g->y.taps, g->y.stride + 1) * fv_min(g->x.taps, g->x.stride));
    const double patch_cycles = fv_direct_reads_a_copy(plan) ? rows * depth / 8 : 0;
    const double row_bytes = rows * pixels_read * (double)plan->inputs * sizeof(float);
    fv_grid_costs costs = {.rows = fv_ceil_div(plan->pixels, panels->rows),
                           .columns = g->groups * panels->count,
                           .cell_cycles = rows * (depth + 8) * fmax(vectors, 1.5) / 2,
                           .column_bytes = (double)panels->width * depth * sizeof(float)};
    if (g->groups > 1) { /* no two of which share their inputs */
        costs.cell_cycles += patch_cycles;
    } else {
        costs.row_bytes = row_bytes;
        costs.row_cycles = patch_cycles;
    }
    return fv_grid_for(&costs, threads);
}

/* Panels of half the width are a little slower, but may let each thread read less of the filter. */
static void divide_among_threads(fv_direct_plan *plan, int threads)
{
    plan->grid = grid_for(plan, &plan->panels, threads);
    if (plan->panels.width != FV_GEMM_MAX_VECTORS * plan->kernels->lanes) return;
    const fv_panels narrow = fv_panels_across(plan->kernels, plan->panels.channels, 2);
    const fv_grid grid = grid_for(plan, &narrow, threads);
    if (grid.cycles > 0.9 * plan->grid.cycles) return;
    plan->panels = narrow;
    plan->grid = grid;
}

/* Some threads can be several times slower than others, so rectangles are cut up where that costs
 * little: a copy of the patches serves all of a task's panels, and a panel all of its pixels. */
static void cut_into_tasks(fv_direct_plan *plan, int threads)
{
    fv_grid *grid = &plan->grid;
    const int64_t tiles = grid->rows / grid->down, panels = grid->columns / grid->across;
    const int64_t pixels = tiles * plan->panels.rows;
    if (threads > 1 && grid->down * grid->across == threads) {
        const int64_t wanted = fv_clamp((int64_t)grid->cycles / TASK_CYCLES, 1, MOST_CUTS);
        const bool copies = fv_direct_reads_a_copy(plan) && plan->geometry.groups == 1;
        const bool is_light = grid->across == 1 || plan->depth <= LIGHT_DEPTH;
        grid->row_cuts = fv_clamp(2 * pixels / plan->block_pixels, 1, fv_min(wanted, tiles));
        grid->column_cuts = fv_min(fv_ceil_div(wanted, grid->row_cuts), panels);
        if (copies && (is_light || grid->row_cuts > 1)) grid->column_cuts = 1;
        if (is_light) {
            const int64_t more = fv_min(wanted / grid->column_cuts, pixels / LEAST_TASK_PIXELS);
            grid->row_cuts = fv_max(grid->row_cuts, more);
        }
    }
    /* Groups share lines and pages of the image, so all take their turn while those are cached. */
    if (plan->geometry.groups > 1 && plan->is_large)
        grid->row_cuts = fv_max(grid->row_cuts, pixels / GROUPED_PART_ROWS);
}

/* Of all the taps of all the outputs along one axis. */
static double share_inside(const fv_sweep *sweep)
{
    int64_t inside = 0;
    for (int64_t i = 0; i < sweep->out; i++) inside += fv_taps_inside_at(sweep, i).count;
    return (double)inside / sweep->out / sweep->taps;
}

static fv_direct_reading reading_for(const fv_conv_geometry *g)
{
    if (fv_sweep_is_identity(&g->y) && fv_sweep_is_identity(&g->x)) return FV_READ_IN_PLACE;
    const bool is_deep = g->in_channels / g->groups >= LEAST_RUN_CHANNELS;
    return is_deep && share_inside(&g->y) * share_inside(&g->x) < 0.83 ? FV_READ_BY_RUNS
                                                                       : FV_READ_GATHERED;
}

/* Gives the greatest depth of a pass. */
static int64_t pass_depth(const fv_direct_plan *plan)
{
    return plan->pass_rows ? plan->pass_rows * plan->geometry.x.taps * plan->inputs
                           : plan->pass_channels;
}

static void cut_into_passes(fv_direct_plan *plan)
{
    const fv_conv_geometry *g = &plan->geometry;
    if (plan->reading == FV_READ_GATHERED)
        plan->pass_rows = fv_min(PASS_DEPTH / (g->x.taps * plan->inputs), g->y.taps);
    const int64_t pieces = fv_ceil_div(plan->inputs, PASS_DEPTH);
    plan->pass_channels = fv_min(fv_round_up(fv_ceil_div(plan->inputs, pieces), 16), plan->inputs);
    plan->passes = plan->pass_rows ? fv_ceil_div(g->y.taps, plan->pass_rows)
                                   : (int64_t)g->y.taps * g->x.taps *
                                         fv_ceil_div(plan->inputs, plan->pass_channels);
}

static fv_direct_plan lay_out(const fv_planner *planner, const fv_conv_geometry *g, int64_t merged,
                              use how)
{
    const int threads = how == AS_STAGE ? 1 : fv_threads_count(planner->context->threads);
    const int64_t inputs = g->in_channels / g->groups, out = g->out_channels / g->groups;
    const int64_t depth = inputs * g->y.taps * g->x.taps;
    const bool by_columns = merged == 1 && out <= 2 && depth >= 16;
    fv_direct_plan plan = {.kernels =
                               fv_conv_kernels_for(planner, by_columns ? g->in_channels : out),
                           .geometry = *g,
                           .merged = merged,
                           .reading = how == WITH_SCALES ? FV_READ_SCALED : reading_for(g),
                           .pixels = (int64_t)g->batch * g->y.out * g->x.out,
                           .inputs = inputs,
                           .depth = depth};
    plan.panels = by_columns ? (fv_panels){out, 1, out, out, plan.kernels->gemm_rows[0]}
                             : fv_panels_of(plan.kernels, out);
    plan.is_large = plan.pixels * g->out_channels > CACHED_RESULT_FLOATS;
    divide_among_threads(&plan, threads);
    cut_into_passes(&plan);
    const bool has_pieces = plan.reading != FV_READ_BY_RUNS && plan.pixels >= 12 && !by_columns;
    const int64_t pieces = has_pieces ? fv_ceil_div(pass_depth(&plan), PIECE_DEPTH) : 1;
    plan.piece_depth = fv_round_up(fv_ceil_div(pass_depth(&plan), pieces), 16);
    const int64_t most_rows = fv_max(USUAL_BLOCK_ROWS, SHALLOW_BLOCK_FLOATS / pass_depth(&plan));
    const int64_t rows = depth * out > FV_CACHED_FILTER_FLOATS
                             ? LONG_BLOCK_ROWS
                             : fv_min(BLOCK_FLOATS / pass_depth(&plan), most_rows);
    plan.block_pixels = fv_round_up(rows, plan.panels.rows);
    cut_into_tasks(&plan, threads);
    return plan;
}

/* Of each thread. */
static int64_t scratch_floats(const fv_direct_plan *plan)
{
    if (!fv_direct_reads_a_copy(plan)) return 0;
    const int64_t rows = fv_min(plan->block_pixels, plan->pixels);
    return fv_round_up(rows * pass_depth(plan) + plan->kernels->lanes, 16);
}

static fv_status plan_direct(const fv_planner *planner, const fv_call *call, use how,
                             fv_kernel *kernel, fv_error *err)
{
    static const char *const names[][2] = {{"pointwise", "bf16 pointwise"},
                                           {"scaled", "bf16 scaled"},
                                           {"direct", "bf16 direct"},
                                           {"runs", "bf16 runs"}};
    if (call->attrs->conv.max_pool) return FV_OK;
    fv_conv_geometry g = fv_conv_geometry_of(call);
    const int64_t groups = g.groups;
    g.groups /= (int32_t)groups_to_merge(planner, &g);
    const int threads = fv_threads_count(planner->context->threads);
    fv_direct_plan plan = lay_out(planner, &g, groups / g.groups, how);
    /* No pair may lie across two passes. */
    if (call->inputs[FV_CONV_FILTER].constant && plan.merged == 1 && plan.panels.width > 1 &&
        (plan.passes == 1 || plan.inputs % 2 == 0))
        plan.dots = fv_dots_for(planner, plan.kernels, plan.depth);
    plan.filter = (fv_filter){
        .unit_floats = plan.panels.width * fv_panel_rows(plan.dots, plan.depth),
        .parts = (int32_t)plan.grid.across,
        .readers = how == AS_STAGE ? threads : (int32_t)(plan.grid.down * plan.grid.across)};
    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = plan.dots ? "cpu direct pairs" : "cpu direct",
        .parameters = {fv_conv_filter_order(call), groups, plan.kernels->lanes, plan.panels.width},
        .bytes = (size_t)(g.groups * plan.panels.padded_channels *
                          fv_panel_rows(plan.dots, plan.depth)) *
                 sizeof(float),
        .fill = pack_filter};
    const fv_kernel chosen = {names[plan.reading][plan.dots != NULL],
                              how == WITH_SCALES ? fv_conv_run_scaled : fv_conv_run_direct, &plan,
                              (size_t)(threads * scratch_floats(&plan)) * sizeof(float)};
    return fv_conv_keep(planner, chosen, sizeof plan, packing, &plan.filter, kernel, err);
}

fv_status fv_conv_plan_direct(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    return plan_direct(planner, call, ALONE, kernel, err);
}

fv_status fv_conv_plan_direct_stage(const fv_planner *planner, const fv_call *call,
                                    fv_kernel *kernel, fv_error *err)
{
    return plan_direct(planner, call, AS_STAGE, kernel, err);
}

fv_status fv_conv_plan_scaled(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    fv_conv_call stage;
    return plan_direct(planner, fv_chain_stage_at(call, 0, &stage), WITH_SCALES, kernel, err);
}
