/* Chooses and launches the kernels of cores_product.cu. */
#include "core/arith.h"
#include "ops/conv/cuda/cores_launch.h"
#include "ops/cuda/launch.h"

extern const fv_cuda_module fv_module_cores_product;

#define NAMES(rows, columns) "product_" #rows "x" #columns, "fv_product_" #rows "x" #columns
#define TILE(rows, columns, depth, own_rows, own_columns, ...) \
    {NAMES(rows, columns), rows, columns, depth, __VA_ARGS__},

static const struct tile {
    const char *name, *kernel;
    int32_t rows, columns, depth, resident;
    /* Nanoseconds on the busiest multiprocessor, fitted to bench/cuda_kernels on an H200. */
    double per_block_step, per_block, per_step, per_launch;
} tiles[] = {FV_CORES_TILES(TILE)};
enum { COUNT = FV_COUNT_OF(tiles), SHORT_BLOCK = 300000 /* multiply-adds */ };

static const char *name_of(int index)
{
    return tiles[index].name;
}

static bool suits(int index, const fv_conv_geometry *g)
{
    (void)index, (void)g;
    return true;
}

static int64_t row_tiles(const struct tile *tile, const fv_conv_geometry *g)
{
    return fv_ceil_div((int64_t)g->batch * g->y.out * g->x.out, tile->rows);
}

static int64_t column_tiles(const struct tile *tile, const fv_conv_geometry *g)
{
    return fv_ceil_div(g->out_channels / g->groups, tile->columns);
}

static int64_t input_quads(const fv_conv_geometry *g)
{
    return fv_ceil_div(g->in_channels / g->groups, FV_CORES_QUAD);
}

static double cost_of(const struct tile *tile, const fv_conv_geometry *g, const fv_cuda_info *card)
{
    const int64_t blocks =
        fv_ceil_div(row_tiles(tile, g) * column_tiles(tile, g) * g->groups, card->multiprocessors);
    const double steps =
        (double)fv_ceil_div(input_quads(g) * FV_CORES_QUAD * g->y.taps * g->x.taps, tile->depth);
    return (double)blocks * (steps * tile->per_block_step + tile->per_block) +
           steps * tile->per_step + tile->per_launch;
}

static int choose(const fv_conv_geometry *g, const fv_cuda_info *card)
{
    int best = 0;
    for (int index = 1; index < COUNT; index++)
        if (cost_of(&tiles[index], g, card) < cost_of(&tiles[best], g, card)) best = index;
    return best;
}

double fv_cores_product_ns(const fv_conv_geometry *g, const fv_cuda_info *card)
{
    return cost_of(&tiles[choose(g, card)], g, card);
}

static fv_cuda_kernel launch(int index, const fv_conv_geometry *g, fv_cores_args *args)
{
    const struct tile *tile = &tiles[index];
    args->group_inputs = g->in_channels / g->groups;
    const bool whole_quads = args->group_inputs % FV_CORES_QUAD == 0;
    if (g->groups > 1 && !whole_quads) args->x.aligned = false;
    if (g->groups > 1 && args->group_outputs.value % FV_CORES_QUAD)
        args->out.aligned = args->residual.aligned = false;
    args->x_is_float_quads = !args->x.half && args->x.aligned && whole_quads;
    args->grid = fv_pixel_grid_of(g->batch, g->y.out, g->x.out, 1);
    args->quads = fv_divisor_of(input_quads(g));
    args->taps_across = fv_divisor_of(g->x.taps);
    args->row_tiles = fv_divisor_of(row_tiles(tile, g));
    args->column_tiles = fv_divisor_of(column_tiles(tile, g));
    const int64_t blocks = row_tiles(tile, g) * column_tiles(tile, g) * g->groups;
    fv_cuda_kernel kernel =
        fv_kernel_over(&fv_module_cores_product, tile->kernel, blocks * FV_OP_THREADS);
    /* Blocks that start early crowd onto the multiprocessors that are idle just then, which costs
     * long ones more than it saves. */
    kernel.starts_early = tile->resident == 1 ||
                          (int64_t)args->filter_rows * tile->rows * tile->columns <= SHORT_BLOCK;
    return kernel;
}

const fv_cores_family fv_cores_product = {COUNT, FV_CORES_QUAD, name_of, suits, choose, launch};
