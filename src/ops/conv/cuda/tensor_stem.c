/* Plans conv_stem.cu. */
#include "core/arith.h"
#include "ops/conv/cuda/tensor.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_conv_stem;

enum { PIXEL_BYTES = 2 * FV_STEM_CHANNELS, MAX_HALO_PIXELS = 5120, MAX_GRID_HEIGHT = 65535 };

static int list(const fv_conv_problem *problem, fv_conv_tile *tiles)
{
    const fv_conv_geometry *g = &problem->geometry;
    const double halo_pixels = (double)fv_conv_halo_side(&g->y, FV_STEM_HEIGHT) *
                               (double)fv_conv_halo_side(&g->x, FV_STEM_WIDTH);
    if (g->in_channels > FV_STEM_CHANNELS || problem->pools || halo_pixels > MAX_HALO_PIXELS ||
        g->y.taps * g->x.taps > FV_STEM_MAX_TAPS ||
        g->out_channels > MAX_GRID_HEIGHT * FV_STEM_COLUMNS)
        return 0;
    tiles[0] = (fv_conv_tile){
        .family = FV_CONV_STEM, .rows = FV_STEM_HEIGHT * FV_STEM_WIDTH, .columns = FV_STEM_COLUMNS};
    return 1;
}

static double cost(const fv_conv_problem *problem, const fv_conv_tile *tile)
{
    (void)problem;
    (void)tile;
    return 0; /* there is one tile */
}

static void lay_out(const fv_conv_problem *problem, const fv_conv_tile *tile,
                    const fv_conv_source *source, const fv_conv_ending *ending,
                    fv_conv_launch *launch)
{
    const fv_conv_geometry *g = &problem->geometry;
    fv_conv_stem_args *args = &launch->args.stem;
    const int64_t halo_width = fv_conv_halo_side(&g->x, FV_STEM_WIDTH);
    *args = (fv_conv_stem_args){
        .source = *source,
        .ending = *ending,
        .tiles = fv_pixel_grid_of(g->batch, fv_ceil_div(g->y.out, FV_STEM_HEIGHT),
                                  fv_ceil_div(g->x.out, FV_STEM_WIDTH), 1),
        .halo_width = fv_divisor_of(halo_width),
        .halo_pixels = (int32_t)(fv_conv_halo_side(&g->y, FV_STEM_HEIGHT) * halo_width),
    };
    const int64_t bands = fv_ceil_div(g->out_channels, tile->columns);
    const int64_t places = FV_STEM_RESIDENT_BLOCKS * (int64_t)problem->card.multiprocessors;
    launch->kernel = (fv_cuda_kernel){
        .module = &fv_module_conv_stem,
        .name = "fv_conv_stem",
        .grid = {(uint32_t)fv_clamp(places / bands, 1, args->tiles.count), (uint32_t)bands},
        .block = {FV_STEM_HEIGHT * 32},
        .shared_bytes = (uint32_t)args->halo_pixels * PIXEL_BYTES,
        .starts_early = true,
    };
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_conv_launch *launch = step->state;
    fv_conv_stem_args args = launch->args.stem;
    fv_conv_bind(call, step, &args.source, &args.ending);
    args.reads_float32 = call->inputs[FV_CONV_X].dtype == FV_FLOAT32;
    return fv_cuda_launch(step->queue, &launch->kernel, &args, sizeof args, err);
}

const fv_conv_method fv_conv_stem_method = {list, cost, fv_conv_pack_stem, lay_out, run};
