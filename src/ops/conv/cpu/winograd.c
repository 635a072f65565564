/* 3x3 convolution by Winograd's F(4x4, 3x3): a quarter of the multiplications, for a filter four
 * times the size. Inputs are transformed tile by tile, multiplied in 36 matrix products, and
 * transformed back.
 *
 * A task takes one block of tiles through all three stages, so that what lies between them stays in
 * its core's cache; but every block reads the whole filter. With many channels that would leave
 * room for too few tiles. The inputs are then transformed first, into memory that all threads
 * share, and a task multiplies a larger block by one panel of the filter. */
#include "ops/conv/cpu/variants.h"
#include "ops/weights.h"

enum {
    LINE_FLOATS = 16,
    SLICE_CHANNELS = 64 /* outputs multiplied before they are transformed back */
};

typedef struct winograd_plan {
    const fv_conv_kernels *kernels;
    fv_conv_geometry geometry;
    fv_panels panels;
    const float *filter; /* slices, points, panels of the slice, input channels, panel's channels */
    int64_t slices, slice_panels;
    int64_t tiles, blocks, unit;       /* a block is a whole number of units of tiles */
    int64_t round_blocks;              /* whose inputs are shared at a time; 0: they never are */
    fv_tile_matrices inputs, products; /* of one block, without data */
} winograd_plan;

typedef struct winograd_work {
    const winograd_plan *plan;
    fv_patches in;
    fv_conv_output out;
    float *inputs, *products;
    int64_t first_block, blocks; /* of this round */
} winograd_work;

static fv_span tiles_of_block(const winograd_plan *plan, int64_t block)
{
    const fv_span units = fv_span_of(fv_ceil_div(plan->tiles, plan->unit), plan->blocks, block);
    return (fv_span){units.first * plan->unit, fv_min(units.end * plan->unit, plan->tiles)};
}

static fv_span channels_of_slice(const winograd_plan *plan, int64_t slice)
{
    const int64_t width = plan->slice_panels * plan->panels.width;
    return (fv_span){slice * width, fv_min((slice + 1) * width, plan->panels.padded_channels)};
}

static fv_tile_matrices matrices_in(fv_tile_matrices layout, float *memory, int64_t index)
{
    layout.data = memory + index * FV_TILE_POINTS * layout.point_pitch;
    return layout;
}

static void convolve_slice(const winograd_work *work, const fv_tile_matrices *inputs, fv_span tiles,
                           int64_t slice, int worker)
{
    const winograd_plan *plan = work->plan;
    const fv_tile_matrices products = matrices_in(plan->products, work->products, worker);
    const fv_span channels = channels_of_slice(plan, slice);
    const int64_t first_panel = slice * plan->slice_panels;
    const int64_t end_panel = fv_min(first_panel + plan->slice_panels, plan->panels.count);
    fv_gemm gemm = {.b = plan->filter + channels.first * FV_TILE_POINTS * work->in.channels,
                    .a_pitch = inputs->tile_pitch,
                    .c_pitch = products.tile_pitch,
                    .rows = tiles.end - tiles.first,
                    .depth = work->in.channels};
    for (int point = 0; point < FV_TILE_POINTS; point++)
        for (int64_t p = first_panel; p < end_panel; p++) {
            const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
            const int64_t floats = panel.padded_channels * gemm.depth;
            gemm.a = inputs->data + point * inputs->point_pitch;
            gemm.c = products.data + point * products.point_pitch + (panel.first - channels.first);
            gemm.columns = panel.padded_channels;
            gemm.ahead = gemm.b + floats;
            gemm.ahead_bytes = floats * (int64_t)sizeof(float);
            plan->kernels->gemm[panel.vectors](&gemm);
            gemm.b += floats;
        }
    plan->kernels->winograd_out(
        &work->in, &products, tiles,
        (fv_span){channels.first, fv_min(channels.end, plan->panels.channels)}, &work->out);
}

static void convolve_block(const void *argument, int64_t block, int worker)
{
    const winograd_work *work = argument;
    const winograd_plan *plan = work->plan;
    const fv_span tiles = tiles_of_block(plan, block);
    const fv_tile_matrices inputs = matrices_in(plan->inputs, work->inputs, worker);
    plan->kernels->winograd_in(&work->in, tiles, &inputs);
    for (int64_t slice = 0; slice < plan->slices; slice++)
        convolve_slice(work, &inputs, tiles, slice, worker);
}

enum { SHARED_INPUT_PARTS = 8 }; /* tasks that transform one block */

static void transform_shared_inputs(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const winograd_work *work = argument;
    const winograd_plan *plan = work->plan;
    const int64_t block = task / SHARED_INPUT_PARTS;
    const fv_span tiles = tiles_of_block(plan, work->first_block + block);
    const fv_span part =
        fv_span_of(tiles.end - tiles.first, SHARED_INPUT_PARTS, task % SHARED_INPUT_PARTS);
    fv_tile_matrices inputs = matrices_in(plan->inputs, work->inputs, block);
    inputs.data += part.first * inputs.tile_pitch;
    plan->kernels->winograd_in(
        &work->in, (fv_span){tiles.first + part.first, tiles.first + part.end}, &inputs);
}

static void convolve_shared_inputs(const void *argument, int64_t task, int worker)
{
    const winograd_work *work = argument;
    const winograd_plan *plan = work->plan;
    const int64_t block = task % work->blocks;
    const fv_tile_matrices inputs = matrices_in(plan->inputs, work->inputs, block);
    convolve_slice(work, &inputs, tiles_of_block(plan, work->first_block + block),
                   task / work->blocks, worker);
}

static int64_t input_floats(const winograd_plan *plan, int threads)
{
    const int64_t blocks = plan->round_blocks ? plan->round_blocks : threads;
    return blocks * FV_TILE_POINTS * plan->inputs.point_pitch;
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const winograd_plan *plan = step->state;
    winograd_work work = {.plan = plan,
                          .in = fv_conv_patches_of(call, &plan->geometry),
                          .out = fv_conv_output_of(call),
                          .inputs = step->scratch};
    work.products = work.inputs + input_floats(plan, fv_threads_count(step->threads));
    if (!plan->round_blocks) {
        fv_parallel_for(step->threads, plan->blocks, convolve_block, &work);
        return FV_OK;
    }
    for (; work.first_block < plan->blocks; work.first_block += work.blocks) {
        work.blocks = fv_min(plan->round_blocks, plan->blocks - work.first_block);
        fv_parallel_for(step->threads, work.blocks * SHARED_INPUT_PARTS, transform_shared_inputs,
                        &work);
        fv_parallel_for(step->threads, work.blocks * plan->slices, convolve_shared_inputs, &work);
    }
    return FV_OK;
}

typedef struct packing_work {
    const winograd_plan *plan;
    const float *filter;
    float *packed;
} packing_work;

static void pack_panel(const void *argument, int64_t index, int worker)
{
    (void)worker;
    const packing_work *work = argument;
    const winograd_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int lanes = plan->kernels->lanes;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, index);
    const fv_span slice = channels_of_slice(plan, index / plan->slice_panels);
    float *to =
        work->packed + (slice.first * FV_TILE_POINTS + panel.first - slice.first) * g->in_channels;
    for (int64_t i = 0; i < g->in_channels; i++)
        for (int first = 0; first < panel.channels; first += lanes, to += lanes) {
            float taps[9 * LINE_FLOATS] = {0};
            for (int o = 0; o < fv_min(lanes, panel.channels - first); o++) {
                const float *from = work->filter + (panel.first + first + o) * g->filter_strides.o +
                                    i * g->filter_strides.i;
                FV_UNROLL
                for (int t = 0; t < 9; t++)
                    taps[t * lanes + o] =
                        from[t / 3 * g->filter_strides.y + t % 3 * g->filter_strides.x];
            }
            plan->kernels->winograd_filter(taps, to, (slice.end - slice.first) * g->in_channels);
        }
}

static void pack_filter(void *packed, const void *argument, fv_threads *threads)
{
    packing_work work = *(const packing_work *)argument;
    work.packed = packed;
    fv_parallel_for(threads, work.plan->panels.count, pack_panel, &work);
}

/* An odd number of cache lines, so that rows this far apart do not compete for the same sets. */
static int64_t odd_lines(int64_t floats)
{
    return (fv_ceil_div(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static fv_tile_matrices matrices_of(int64_t tiles, int64_t channels)
{
    const int64_t tile_pitch =
        fv_round_up(channels, LINE_FLOATS) + (channels % 256 ? 0 : LINE_FLOATS);
    return (fv_tile_matrices){NULL, tile_pitch, odd_lines(tiles * tile_pitch)};
}

static int64_t tile_count(const fv_conv_geometry *g)
{
    return g->batch * fv_ceil_div(g->y.out, FV_TILE) * fv_ceil_div(g->x.out, FV_TILE);
}

static void cut_into_blocks(winograd_plan *plan, int threads)
{
    const int64_t channels = plan->geometry.in_channels;
    const int64_t slice_width = channels_of_slice(plan, 0).end;
    const int64_t tile_bytes = FV_TILE_POINTS * (channels + slice_width) * (int64_t)sizeof(float);
    const int64_t filter_bytes = FV_TILE_POINTS * channels * plan->panels.channels * 4;
    const bool shares =
        plan->slices > 1 && (filter_bytes > 8000 * 1024 || plan->tiles < threads * 12);
    const int64_t target = shares ? 48 : fv_clamp(700 * 1024 / tile_bytes, 18, 48);
    const int64_t per_block = shares ? plan->slices : 1;

    plan->blocks = fv_ceil_div(plan->tiles, target);
    plan->blocks = fv_ceil_div(fv_round_up(plan->blocks * per_block, threads), per_block);
    plan->unit = plan->tiles >= plan->blocks * plan->panels.rows * 3 &&
                         (threads <= 4 || plan->blocks >= 4 * threads)
                     ? plan->panels.rows
                     : 2;
    const int64_t units = fv_ceil_div(plan->tiles, plan->unit);
    plan->blocks = fv_min(plan->blocks, units);
    const int64_t block_tiles = fv_ceil_div(units, plan->blocks) * plan->unit;
    plan->inputs = matrices_of(block_tiles, channels);
    plan->products = matrices_of(block_tiles, slice_width);
    if (shares)
        plan->round_blocks =
            fv_min(plan->blocks, fv_max(8, fv_ceil_div(2 * threads, plan->slices)));
}

static bool can_transform(const fv_conv_geometry *g)
{
    return g->groups == 1 && g->y.taps == 3 && g->x.taps == 3 && g->y.stride == 1 &&
           g->x.stride == 1 && g->y.dilation == 1 && g->x.dilation == 1;
}

bool fv_conv_winograd_pays(const fv_conv_geometry *g)
{
    const int64_t pixels = (int64_t)g->batch * g->y.out * g->x.out;
    return can_transform(g) && g->in_channels >= 8 && g->out_channels >= 8 && tile_count(g) >= 8 &&
           tile_count(g) * FV_TILE_POINTS * 2 <= pixels * 9;
}

fv_status fv_conv_plan_winograd(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    if (!can_transform(&g)) return FV_OK;
    const int threads = fv_threads_count(planner->context->threads);
    winograd_plan plan = {.kernels = fv_conv_kernels_for(planner, g.out_channels),
                          .geometry = g,
                          .tiles = tile_count(&g)};
    plan.panels = fv_panels_of(plan.kernels, g.out_channels);
    plan.slice_panels = fv_max(1, SLICE_CHANNELS / plan.panels.width);
    plan.slices = fv_ceil_div(plan.panels.count, plan.slice_panels);
    cut_into_blocks(&plan, threads);

    const packing_work work = {&plan, call->inputs[FV_CONV_FILTER].data, NULL};
    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = "cpu winograd",
        .parameters = {fv_conv_filter_order(call), plan.kernels->lanes},
        .bytes =
            (size_t)(FV_TILE_POINTS * plan.panels.padded_channels * g.in_channels) * sizeof(float),
        .fill = pack_filter,
        .work = &work};
    const void *filter;
    FV_TRY(fv_pack(planner, &packing, &filter, err));
    plan.filter = filter;

    const int64_t floats =
        input_floats(&plan, threads) + threads * FV_TILE_POINTS * plan.products.point_pitch;
    const fv_kernel chosen = {plan.round_blocks ? "winograd, shared inputs" : "winograd", run,
                              &plan, (size_t)floats * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
