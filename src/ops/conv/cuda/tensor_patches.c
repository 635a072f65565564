/* Plans conv_patches_sm90.cu: its tiles, their costs and its launch. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/conv/cuda/patches_layout.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_conv_patches_sm90;

enum { MAX_BOX_STEP = 8, MAX_STAGE_CHUNKS = 4, FEWEST_LONE_TAPS = 25 };

typedef struct variant {
    int32_t columns, extra_slices;
    int32_t patches, shared_patches; /* the most that a block may have, and each of two */
    const char *name;
} variant;

static const variant variants[] = {
    {32, 0, 4, 4, "fv_conv_patches_32"},   {64, 0, 4, 3, "fv_conv_patches_64"},
    {96, 0, 4, 2, "fv_conv_patches_96"},   {128, 0, 4, 2, "fv_conv_patches_128"},
    {32, 1, 1, 1, "fv_conv_patches_32x2"}, {32, 3, 1, 1, "fv_conv_patches_32x4"},
    {64, 1, 1, 1, "fv_conv_patches_64x2"},
};

/* Appends every size and room of the tile. */
static int list_like(const fv_conv_problem *problem, fv_conv_tile tile, fv_conv_tile *tiles)
{
    int count = 0;
    tile.family = FV_CONV_PATCHES;
    for (const variant *v = variants; v < variants + FV_COUNT_OF(variants); v++)
        for (tile.room = 0; tile.room < FV_ROOM_COUNT; tile.room++) {
            tile.columns = v->columns;
            tile.extra_slices = v->extra_slices;
            for (int i = 1; i <= (tile.room == FV_ROOM_WHOLE ? v->patches : v->shared_patches);
                 i++) {
                fv_patch_layout l;
                tile.rows = i * FV_PATCH_PIXELS;
                if (fv_patches_lay_out(problem, &tile, &l)) tiles[count++] = tile;
            }
        }
    return count;
}

static int list(const fv_conv_problem *problem, fv_conv_tile *tiles)
{
    const fv_conv_geometry *g = &problem->geometry;
    const int64_t stride = fv_max(g->y.stride, g->x.stride);
    if (!problem->has_hopper_code || g->in_channels <= FV_STEM_CHANNELS || stride > MAX_BOX_STEP ||
        !g->y.in || !g->x.in)
        return 0;
    int count = 0;
    if (stride == 1) count += list_like(problem, (fv_conv_tile){0}, tiles);
    if (stride == 1 && g->x.taps > 1)
        count += list_like(problem, (fv_conv_tile){.row_stages = true}, tiles + count);
    if (stride == 1 && g->y.taps * g->x.taps >= FEWEST_LONE_TAPS)
        count += list_like(problem, (fv_conv_tile){.lone_halo = true}, tiles + count);
    if (stride > 1 || g->y.dilation > 1 || g->x.dilation > 1)
        count += list_like(problem, (fv_conv_tile){.tap_halos = true}, tiles + count);
    for (int32_t chunks = 2; chunks <= MAX_STAGE_CHUNKS && fv_patches_lie_in_a_row(problem);
         chunks++)
        if (g->in_channels % (chunks * FV_CONV_CHUNK) == 0)
            count += list_like(problem, (fv_conv_tile){.stage_chunks = chunks}, tiles + count);
    return count;
}

/* A short layer gains by loading its filters beside the one before it; a long one, by deep rings.
 */
static fv_conv_room best_room(double blocks, double cycles)
{
    if (blocks > 1) return FV_ROOM_HALF;
    return cycles < 4000 ? FV_ROOM_SMALLER : cycles < 14000 ? FV_ROOM_LARGER : FV_ROOM_WHOLE;
}

/* The busiest multiprocessor's time. A round of tiles is bound by its products (narrow ones by
 * reading shared memory), by L2, or by one warpgroup's waits. The rates are fitted to
 * `conv_layers --all` on an H200. */
static double cost(const fv_conv_problem *problem, const fv_conv_tile *tile)
{
    fv_patch_layout l;
    fv_patches_lay_out(problem, tile, &l);
    const fv_conv_geometry *g = &l.geometry;
    const double blocks =
        (double)fv_ceil_div(l.grid_width * l.grid_height, problem->card.multiprocessors);
    const double rounds = (double)fv_ceil_div(l.tiles, l.grid_width);
    const double steps = (double)fv_round_up(g->in_channels, 2 * FV_CONV_STEP) / FV_CONV_STEP *
                         g->y.taps * g->x.taps;
    const double products = steps * fmax(tile->columns / 2.0, 16 + tile->columns / 4.0);
    const double halo_bytes = blocks * (double)(l.tile_patches * l.halo_spacing);
    const double bytes = blocks * (double)(l.slabs * tile->columns * FV_CONV_LINE_BYTES) +
                         (double)l.halos * halo_bytes;
    const double multiplying = blocks * (double)l.tile_patches * products + bytes / 384;
    const double stages = (double)l.slabs / (double)l.stage_taps;
    const double share = (double)fv_ceil_div(l.halos, l.slices) / (double)l.halos;
    const double waiting = fmax(products + 96 * stages, 370 * (double)l.halos);
    const double busy =
        rounds * share * (fmax(fmax(multiplying, bytes / 56), waiting) + 8 * stages);
    const double storing = (blocks > 1 ? 1 : rounds) * tile->rows * tile->columns / 25;
    const double misfit = tile->room == best_room(blocks, busy) ? 0 : 1000;
    const double pauses = tile->lone_halo ? (rounds * (double)l.halos - 1) * 1000 / blocks : 0;
    const double gathering = tile->extra_slices ? 700 + 100 * (double)l.slices : 0;
    return gathering + halo_bytes / 40 + pauses + busy + rounds * 600 + storing + misfit;
}

static const char *kernel_name(const fv_conv_tile *tile)
{
    const variant *v = variants;
    while (v->columns != tile->columns || v->extra_slices != tile->extra_slices) v++;
    return v->name;
}

/* A 1x1 filter on a row of pixels is the same as a column of taps on a picture with a row for each
 * chunk. A halo then brings several chunks at once. */
static void stack_chunks(const fv_patch_layout *l, fv_conv_launch *launch)
{
    fv_conv_patch_args *args = &launch->args.patches;
    args->source.down.dilation = args->halo_taps_across = args->stage_taps;
    args->halos_down = fv_divisor_of(l->halos);
    args->next_tap_pieces = FV_PATCH_PIXELS * FV_CONV_LINE_BYTES / FV_CONV_PIECE_BYTES;
    launch->halos.dims[0] = FV_CONV_CHUNK;
    launch->halos.dims[2] = (uint64_t)l->slabs;
    launch->halos.strides[1] = FV_CONV_LINE_BYTES;
}

static void share_out_halos(const fv_patch_layout *l, fv_conv_patch_args *args)
{
    const int64_t halves = fv_ceil_div(l->geometry.in_channels, FV_CONV_CHUNK / 2);
    const int64_t whole = halves % 2 ? l->halos / (halves / 2 + 1) * (halves / 2) : l->halos;
    for (int64_t slice = 0; slice < l->slices; slice++) {
        const int32_t all = (int32_t)fv_ceil_div(l->halos - slice, l->slices);
        args->slice_halos[slice].whole = (int32_t)((whole + l->slices - 1 - slice) / l->slices);
        args->slice_halos[slice].half = all - args->slice_halos[slice].whole;
    }
}

static void lay_out(const fv_conv_problem *problem, const fv_conv_tile *tile,
                    const fv_conv_source *source, const fv_conv_ending *ending,
                    fv_conv_launch *launch)
{
    enum { LINE_PIECES = FV_CONV_LINE_BYTES / FV_CONV_PIECE_BYTES };
    fv_patch_layout l;
    fv_patches_lay_out(problem, tile, &l);
    const fv_conv_geometry *g = &l.geometry;
    const int64_t tap_lines = g->x.taps > 1 ? g->x.dilation : 0;
    const int64_t row_lines = g->y.taps > 1 ? g->y.dilation * l.halo_width : 0;
    fv_conv_patch_args *args = &launch->args.patches;
    *args = (fv_conv_patch_args){
        .source = *source,
        .ending = *ending,
        .width_shift = (int32_t)l.width_shift,
        .patches_down = (int32_t)l.patches_down,
        .patches_across = (int32_t)l.patches_across,
        .batch = g->batch,
        .tile_patches = (int32_t)l.tile_patches,
        .tiles = (int32_t)l.tiles,
        .halo_taps_down = tile->tap_halos ? 1 : g->y.taps,
        .halo_taps_across = tile->tap_halos ? 1 : g->x.taps,
        .halos_down = fv_divisor_of(tile->tap_halos ? g->y.taps : 1),
        .halos_across = fv_divisor_of(tile->tap_halos ? g->x.taps : 1),
        .halo_count = (int32_t)l.halos,
        .halo_bytes = (int32_t)(l.halo_height * l.halo_width * FV_CONV_LINE_BYTES),
        .halo_spacing = (int32_t)l.halo_spacing,
        .halo_stages = (int32_t)l.halo_stages,
        .filter_stages = (int32_t)l.filter_stages,
        .stage_taps = (int32_t)l.stage_taps,
        .filter_lap_mask = !l.keeps_filters,
        .group_bytes =
            (int32_t)(l.width_shift == FV_PATCH_ROW_SHIFT ? 8 : l.halo_width) * FV_CONV_LINE_BYTES,
        .next_tap_pieces = (int32_t)tap_lines * LINE_PIECES,
        .next_row_pieces = (int32_t)(row_lines - g->x.taps * tap_lines) * LINE_PIECES,
    };
    share_out_halos(&l, args);
    args->ending.height = g->y.out;
    args->ending.width = g->x.out;
    launch->halos = (fv_cuda_tiling){
        .rank = 4,
        .dims = {(uint64_t)(problem->band ? g->out_channels : g->in_channels), (uint64_t)g->x.in,
                 (uint64_t)g->y.in, (uint64_t)g->batch},
        .box = {FV_CONV_CHUNK, (uint32_t)l.halo_width * g->x.stride,
                (uint32_t)l.halo_height * g->y.stride, 1},
        .steps = {1, (uint32_t)g->x.stride, (uint32_t)g->y.stride, 1},
        .swizzle_bytes = FV_CONV_LINE_BYTES,
    };
    launch->kernel = (fv_cuda_kernel){
        .module = &fv_module_conv_patches_sm90,
        .name = kernel_name(tile),
        .grid = {(uint32_t)l.grid_width, (uint32_t)l.grid_height, (uint32_t)l.slices},
        .block = {(uint32_t)l.tile_patches * 128 + FV_PATCH_LOADER_THREADS},
        .shared_bytes = (uint32_t)l.shared_bytes,
        .starts_early = true,
    };
    if (tile->stage_chunks) stack_chunks(&l, launch);
}

static int32_t settled_halos(const fv_conv_patch_args *args, const fv_view *x,
                             const fv_cuda_queue *queue)
{
    const fv_cuda_rows rows = fv_conv_rows_of(x);
    const size_t bytes = fv_cuda_settled_bytes(queue, &rows);
    if (bytes == rows.bytes) return args->halo_count;
    if (args->source.band_mask) return 0;
    const size_t chunks = (size_t)fv_ceil_div(args->source.channels, FV_CONV_CHUNK);
    return (int32_t)(bytes / FV_CONV_LINE_BYTES * (size_t)args->halo_count / chunks);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_conv_launch *launch = step->state;
    fv_conv_patch_args args = launch->args.patches;
    fv_conv_bind(call, step, &args.source, &args.ending);
    fv_cuda_tiling halos = launch->halos;
    halos.base = args.source.x;
    halos.strides[0] = sizeof(uint16_t) * (uint64_t)args.source.pitch;
    for (int axis = 1; axis < 3; axis++)
        if (!halos.strides[axis]) halos.strides[axis] = halos.strides[axis - 1] * halos.dims[axis];
    FV_TRY(fv_cuda_map_tiles(fv_cuda_queue_device(step->queue), &halos, &args.halos, err));
    args.settled_halos = settled_halos(&args, &call->inputs[FV_CONV_X], step->queue);
    FV_TRY(fv_cuda_launch(step->queue, &launch->kernel, &args, sizeof args, err));
    const fv_cuda_rows result = fv_conv_rows_of(call->output);
    fv_cuda_note_result(step->queue, &result);
    return FV_OK;
}

const fv_conv_method fv_conv_patches_method = {list, cost, fv_conv_pack_lines, lay_out, run};
