/* Whether a convolution gains by bfloat16, and how it then reads its input. */
#include "ops/conv/amx/plan.h"

#include "device/bf16.h"

enum { PASS_STEPS = 80 }; /* keeps a panel and many blocks in the second-level cache */

/* What these cost, in float32 multiply-adds. */
static const double ROUNDING = 3, FINISHING = 3, WEIGHT_BYTE = 2.5;
static const double WINOGRAD_GAIN = 2.7;

static fv_amx_plan lay_out(const fv_amx_kernels *kernels, const fv_call *call, bool shifts)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    const int64_t taps = (int64_t)g.y.taps * g.x.taps;
    fv_amx_plan plan = {.kernels = kernels,
                        .geometry = g,
                        .shifts = shifts,
                        .inputs = g.in_channels / g.groups,
                        .outputs = g.out_channels / g.groups,
                        .taps = shifts ? taps : 1,
                        .whole = {1, 1, (int64_t)g.batch * g.y.out * g.x.out}};
    if (shifts) {
        plan.whole = (fv_amx_extent){g.batch, g.y.out, g.x.out};
        plan.halo_rows = (int64_t)(g.y.taps - 1) * g.y.dilation;
        plan.halo_columns = (int64_t)(g.x.taps - 1) * g.x.dilation;
    }
    plan.piece = plan.whole;
    plan.panels = fv_ceil_div(plan.outputs, FV_AMX_SIDE);
    plan.depth = plan.inputs * taps / plan.taps;
    plan.chunks = fv_ceil_div(plan.depth, FV_AMX_SIDE);
    const int64_t passes = fv_ceil_div(plan.chunks, fv_max(PASS_STEPS / plan.taps, 1));
    plan.pass_chunks = fv_ceil_div(plan.chunks, passes);
    plan.pitch = fv_amx_pitch(plan.pass_chunks * FV_AMX_SIDE);
    return plan;
}

static double cost_of(const fv_amx_plan *plan)
{
    const double rows =
        (double)plan->whole.images * (double)fv_amx_strips(plan, &plan->whole) * FV_AMX_STRIP;
    const double width = (double)plan->chunks * FV_AMX_SIDE;
    const double columns = (double)fv_round_up(plan->outputs, FV_AMX_STRIP);
    const double weights = width * (double)plan->taps * columns;
    const double rounded = (double)plan->whole.images * (double)fv_amx_image_step(plan) * width;
    return plan->geometry.groups * (weights * (rows / FV_AMX_SPEED + 2 * WEIGHT_BYTE) +
                                    rounded * ROUNDING + rows * columns * FINISHING);
}

static double float32_cost_of(const fv_conv_geometry *g)
{
    const double work = fv_conv_work(g), pixels = (double)g->batch * g->y.out * g->x.out;
    return work / (fv_conv_winograd_pays(g) ? WINOGRAD_GAIN : 1) + work / pixels * 4 * WEIGHT_BYTE;
}

/* A far halo would leave no room in the cache for a piece. */
static bool can_shift(const fv_conv_geometry *g)
{
    enum { FARTHEST = 16 };
    return g->y.stride == 1 && g->x.stride == 1 && (g->y.taps > 1 || g->x.taps > 1) &&
           (g->y.taps - 1) * (int64_t)g->y.dilation <= FARTHEST &&
           (g->x.taps - 1) * (int64_t)g->x.dilation <= FARTHEST;
}

static fv_amx_plan cheaper_layout(const fv_amx_kernels *kernels, const fv_call *call)
{
    const fv_amx_plan gathered = lay_out(kernels, call, false);
    if (!can_shift(&gathered.geometry)) return gathered;
    const fv_amx_plan shifted = lay_out(kernels, call, true);
    return cost_of(&shifted) <= cost_of(&gathered) ? shifted : gathered;
}

bool fv_conv_amx_pools(const fv_call *call)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    return can_shift(&g) && !call->inputs[FV_CONV_RESIDUAL].dtype &&
           fv_activation_is_fusable(call->attrs->conv.activation);
}

bool fv_conv_amx_pays(const fv_planner *planner, const fv_call *call)
{
    const fv_amx_kernels *kernels = fv_amx_kernels_for(planner);
    if (!kernels || !call->inputs[FV_CONV_FILTER].constant ||
        (call->attrs->conv.max_pool && !fv_conv_amx_pools(call)))
        return false;
    const fv_amx_plan plan = cheaper_layout(kernels, call);
    if (plan.depth * plan.taps < FV_BF16_LEAST_DEPTH) return false;
    return cost_of(&plan) < float32_cost_of(&plan.geometry);
}

static fv_status place_taps(const fv_planner *planner, fv_amx_plan *plan, fv_error *err)
{
    const fv_conv_geometry *g = &plan->geometry;
    int64_t *offsets = fv_region_alloc(planner->memory, (size_t)plan->taps, sizeof *offsets);
    if (!offsets) return fv_fail_memory(err);
    for (int64_t tap = 0; tap < plan->taps; tap++)
        offsets[tap] = plan->pitch * (tap / g->x.taps * g->y.dilation * fv_amx_row_step(plan) +
                                      tap % g->x.taps * g->x.dilation);
    plan->tap_offsets = offsets;
    return FV_OK;
}

/* The rounded piece, which the last strip may overrun; the sums; and each of their rows' pixel. */
static void lay_out_scratch(fv_amx_plan *plan)
{
    const int64_t rows = plan->piece.images * fv_amx_image_step(plan) + FV_AMX_STRIP;
    const int64_t blocks = fv_amx_blocks(plan, &plan->piece);
    const int64_t waiting = plan->pass_chunks < plan->chunks ? blocks * plan->task_panels : 1;
    plan->sums_offset = (size_t)(rows * plan->pitch) * sizeof(uint16_t);
    plan->pixels_offset = plan->sums_offset + (size_t)waiting * FV_AMX_SQUARE * sizeof(float);
    plan->scratch_bytes = plan->pixels_offset + (size_t)blocks * FV_AMX_SIDE * sizeof(int64_t);
}

static fv_status plan_for(const fv_planner *planner, const fv_call *call, int sharers,
                          fv_kernel *kernel, fv_error *err)
{
    const int threads = fv_threads_count(planner->context->threads);
    const fv_amx_kernels *kernels = fv_amx_kernels_for(planner);
    const bool pools = call->attrs->conv.max_pool;
    fv_amx_plan plan = pools ? lay_out(kernels, call, true) : cheaper_layout(kernels, call);
    plan.pools = pools;
    fv_amx_cut(&plan, sharers);
    lay_out_scratch(&plan);
    FV_TRY(place_taps(planner, &plan, err));
    FV_TRY(fv_amx_pack_filter(planner, call, &plan, err));
    const fv_kernel chosen = {"bf16 tiles", fv_conv_run_amx, &plan,
                              (size_t)threads * plan.scratch_bytes};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}

fv_status fv_conv_plan_amx(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                           fv_error *err)
{
    return plan_for(planner, call, fv_threads_count(planner->context->threads), kernel, err);
}

fv_status fv_conv_plan_amx_stage(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    return plan_for(planner, call, 1, kernel, err);
}
