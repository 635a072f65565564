/* Cutting a direct convolution into passes, pieces and blocks. */
#include "ops/conv/chain.h"
#include "ops/conv/cpu/direct.h"
#include "ops/conv/cpu/indirect.h"
#include "ops/cpu/taps_inside.h"

enum {
    PASS_DEPTH = 1024,               /* keeps a panel of the filter in the second-level cache */
    BLOCK_FLOATS = 48 * 1024,        /* likewise a block of patches */
    SHALLOW_BLOCK_FLOATS = 6 * 1024, /* and short patches in the first-level one */
    PIECE_DEPTH = 256,               /* the next piece of a panel arrives while this one is used */
    USUAL_BLOCK_ROWS = 96,
    LONG_BLOCK_ROWS = 208, /* for a filter that comes from memory again for each block */
    CACHED_RESULT_FLOATS = 256 * 1024,
    LEAST_PIXELS_IN_PIECES = 12,
    LEAST_POINTED_RUN = 16,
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

/* Short runs are still quicker copied, above all those of groups, which lie far apart. */
static void avoid_gathering(fv_direct_plan *plan, bool is_dense)
{
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t least = LEAST_POINTED_RUN * (g->groups > 1 ? 2 : 1);
    const bool taps_touch = is_dense && g->groups == 1 && g->x.dilation == 1;
    plan->run_taps = taps_touch && plan->inputs < least ? g->x.taps : 1;
    const int64_t run = plan->run_taps * plan->inputs;
    if (plan->reading == FV_READ_GATHERED && run >= least && run <= FV_MOST_RUN_DEPTH)
        plan->reading = FV_READ_INDIRECTLY;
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
    if (plan->reading == FV_READ_GATHERED || plan->reading == FV_READ_INDIRECTLY)
        plan->pass_rows = fv_min(PASS_DEPTH / (g->x.taps * plan->inputs), g->y.taps);
    const int64_t pieces = fv_ceil_div(plan->inputs, PASS_DEPTH);
    plan->pass_channels = fv_min(fv_round_up(fv_ceil_div(plan->inputs, pieces), 16), plan->inputs);
    plan->passes = plan->pass_rows ? fv_ceil_div(g->y.taps, plan->pass_rows)
                                   : (int64_t)g->y.taps * g->x.taps *
                                         fv_ceil_div(plan->inputs, plan->pass_channels);
}

static void cut_into_pieces(fv_direct_plan *plan)
{
    const int64_t depth = pass_depth(plan);
    const bool gains = plan->reading != FV_READ_BY_RUNS && plan->pixels >= LEAST_PIXELS_IN_PIECES &&
                       plan->panels.width > 1;
    const int64_t unit = plan->reading == FV_READ_INDIRECTLY ? plan->run_taps * plan->inputs : 16;
    plan->piece_depth =
        fv_round_up(fv_ceil_div(depth, gains ? fv_ceil_div(depth, PIECE_DEPTH) : 1), unit);
}

static fv_direct_plan lay_out(const fv_planner *planner, const fv_conv_geometry *g, int64_t merged,
                              bool is_dense, use how)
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
    if (!by_columns && planner->precision != FV_PRECISION_BF16) avoid_gathering(&plan, is_dense);
    fv_direct_divide(&plan, threads);
    cut_into_passes(&plan);
    cut_into_pieces(&plan);
    const int64_t most_rows = fv_max(USUAL_BLOCK_ROWS, SHALLOW_BLOCK_FLOATS / pass_depth(&plan));
    const int64_t rows = depth * out > FV_CACHED_FILTER_FLOATS
                             ? LONG_BLOCK_ROWS
                             : fv_min(BLOCK_FLOATS / pass_depth(&plan), most_rows);
    plan.block_pixels = fv_round_up(rows, plan.panels.rows);
    fv_direct_cut_into_tasks(&plan, threads);
    return plan;
}

/* Of each thread. */
static int64_t scratch_floats(const fv_direct_plan *plan)
{
    const int64_t matrix = fv_min(plan->block_pixels, plan->pixels) * pass_depth(plan);
    if (plan->reading == FV_READ_INDIRECTLY) {
        const int64_t pointers = matrix / (plan->run_taps * plan->inputs);
        return fv_round_up(2 * pointers + (plan->run_taps > 1 ? matrix : 0), 16);
    }
    return fv_direct_reads_a_copy(plan) ? fv_round_up(matrix + plan->kernels->lanes, 16) : 0;
}

static fv_status plan_direct(const fv_planner *planner, const fv_call *call, use how,
                             fv_kernel *kernel, fv_error *err)
{
    static const char *const names[][2] = {{"pointwise", "bf16 pointwise"},
                                           {"scaled", "bf16 scaled"},
                                           {"direct", "bf16 direct"},
                                           {"indirect"},
                                           {"runs", "bf16 runs"}};
    if (call->attrs->conv.max_pool) return FV_OK;
    fv_conv_geometry g = fv_conv_geometry_of(call);
    const int64_t groups = g.groups;
    g.groups /= (int32_t)groups_to_merge(planner, &g);
    const int threads = fv_threads_count(planner->context->threads);
    fv_direct_plan plan = lay_out(planner, &g, groups / g.groups,
                                  call->inputs[FV_CONV_X].pitch == g.in_channels, how);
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
        .fill = fv_direct_pack};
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
