#include "ops/conv/cuda/patches_layout.h"

#include "core/arith.h"

enum {
    SWIZZLE_PERIOD = 8 * FV_CONV_LINE_BYTES,
    RESERVED_BYTES = 1024,           /* of shared memory, by the driver, for each block */
    SMALLER_ROOM_BYTES = 101 * 1024, /* three 3x3 rows of 64 columns; the larger room has four */
    MAX_BOX_SIDE = 256,
    MAX_GRID_HEIGHT = 65535
};

static bool is_pointwise(const fv_sweep *sweep)
{
    return sweep->taps == 1 && sweep->stride == 1 && sweep->before == 0 && sweep->out == sweep->in;
}

bool fv_patches_lie_in_a_row(const fv_conv_problem *problem)
{
    return is_pointwise(&problem->geometry.y) && is_pointwise(&problem->geometry.x) &&
           !problem->pools;
}

static void cut_picture(const fv_conv_problem *problem, const fv_conv_tile *tile,
                        fv_patch_layout *l)
{
    fv_conv_geometry *g = &l->geometry;
    *g = problem->geometry;
    l->width_shift = FV_PATCH_SQUARE_SHIFT;
    if (fv_patches_lie_in_a_row(problem)) {
        g->x.in = g->x.out = g->batch * g->y.out * g->x.out;
        g->batch = g->y.in = g->y.out = 1;
        l->width_shift = FV_PATCH_ROW_SHIFT;
    }
    const int64_t height = FV_PATCH_PIXELS >> l->width_shift, width = FV_PATCH_PIXELS / height;
    l->patches_down = fv_ceil_div(g->y.out, height);
    l->patches_across = fv_ceil_div(g->x.out, width);
    l->halo_height = tile->tap_halos ? height : fv_conv_halo_side(&g->y, height);
    l->halo_width = tile->tap_halos ? width : fv_conv_halo_side(&g->x, width);
    if (tile->stage_chunks) l->halo_height = tile->stage_chunks;
    l->tile_patches = tile->rows / FV_PATCH_PIXELS;
    l->tiles = fv_ceil_div(g->batch * l->patches_down * l->patches_across, l->tile_patches);
    l->grid_height = fv_ceil_div(g->out_channels, tile->columns);
    const int64_t places =
        (int64_t)problem->card.multiprocessors * (tile->room == FV_ROOM_HALF ? 2 : 1);
    l->grid_width = fv_clamp(places / l->grid_height, 1, l->tiles);
}

static int64_t bytes_of_room(const fv_cuda_info *card, fv_conv_room room)
{
    const int64_t both = card->max_shared_bytes - RESERVED_BYTES;
    const int64_t bytes[] = {[FV_ROOM_WHOLE] = card->max_shared_bytes,
                             [FV_ROOM_HALF] = both / 2,
                             [FV_ROOM_SMALLER] = SMALLER_ROOM_BYTES,
                             [FV_ROOM_LARGER] = both - SMALLER_ROOM_BYTES};
    return bytes[room];
}

/* Two halo stages come first, then filters. Where a chunk has few taps its halo is soon used up,
 * and more are needed to cover the latency. False if there is no room to overlap loads and sums. */
static bool cut_memory(const fv_conv_problem *problem, const fv_conv_tile *tile, fv_patch_layout *l)
{
    const fv_conv_geometry *g = &l->geometry;
    const int64_t taps = (int64_t)g->y.taps * g->x.taps, halo_taps = tile->stage_chunks
                                                                         ? tile->stage_chunks
                                                                     : tile->tap_halos ? 1
                                                                                       : taps;
    const int64_t slice_sums = (int64_t)tile->extra_slices * tile->rows * tile->columns;
    const int64_t fixed = (int64_t)sizeof(fv_patch_control) + slice_sums * (int64_t)sizeof(float);
    const int64_t room = bytes_of_room(&problem->card, tile->room) - fixed;
    l->slabs = fv_ceil_div(g->in_channels, FV_CONV_CHUNK) * taps;
    l->halos = l->slabs / halo_taps;
    l->stage_taps = tile->stage_chunks ? tile->stage_chunks : tile->row_stages ? g->x.taps : 1;
    l->halo_spacing =
        fv_round_up(l->halo_height * l->halo_width * FV_CONV_LINE_BYTES, SWIZZLE_PERIOD);
    const int64_t halo_stage = l->tile_patches * l->halo_spacing;
    const int64_t filter_stage = l->stage_taps * tile->columns * FV_CONV_LINE_BYTES;
    const int64_t slice_halos = fv_ceil_div(l->halos, l->slices);
    const int64_t halo_loads = slice_halos * fv_ceil_div(l->tiles, l->grid_width);
    const int64_t filter_loads = slice_halos * halo_taps / l->stage_taps;
    const int64_t most_halos = fv_min(halo_loads, tile->lone_halo ? 1 : FV_PATCH_MAX_HALO_STAGES);
    const int64_t whole_chunks = room / (halo_stage + halo_taps / l->stage_taps * filter_stage);
    const int64_t fewest_halos = fv_min(fv_max(whole_chunks, 2), most_halos);
    l->filter_stages = fv_min((room - fewest_halos * halo_stage) / filter_stage,
                              fv_min(filter_loads, FV_PATCH_MAX_FILTER_STAGES));
    if (l->filter_stages < fv_min(filter_loads, tile->stage_chunks ? 2 : 3)) return false;
    l->keeps_filters = l->filter_stages == filter_loads;
    l->halo_stages = fv_min((room - l->filter_stages * filter_stage) / halo_stage, most_halos);
    l->shared_bytes = l->halo_stages * halo_stage + l->filter_stages * filter_stage + fixed;
    if (tile->room == FV_ROOM_SMALLER || tile->room == FV_ROOM_LARGER) /* leave no odd gaps */
        l->shared_bytes = bytes_of_room(&problem->card, tile->room);
    return l->halo_stages >= fewest_halos;
}

/* Slices put idle multiprocessors to work. Their blocks take one tile each. A cluster lies
 * within one group of multiprocessors, so clusters of four cannot fill the card. */
static bool can_slice(const fv_conv_problem *problem, const fv_conv_tile *tile,
                      const fv_patch_layout *l)
{
    const int32_t all = problem->card.multiprocessors;
    return l->slices <= l->halos && !tile->lone_halo && tile->room != FV_ROOM_HALF &&
           l->tiles * l->grid_height * l->slices <= (l->slices > 2 ? all * 7 / 8 : all);
}

bool fv_patches_lay_out(const fv_conv_problem *problem, const fv_conv_tile *tile,
                        fv_patch_layout *l)
{
    *l = (fv_patch_layout){.slices = 1 + tile->extra_slices};
    cut_picture(problem, tile, l);
    return l->halo_height <= MAX_BOX_SIDE && l->halo_width <= MAX_BOX_SIDE &&
           l->grid_height <= MAX_GRID_HEIGHT && cut_memory(problem, tile, l) &&
           (l->slices == 1 || can_slice(problem, tile, l));
}
