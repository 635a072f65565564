/* Plans conv_gemm.cu. */
#include "core/arith.h"
#include "ops/conv/cuda/tensor.h"

extern const fv_cuda_module fv_module_conv_gemm;

enum { FIRST_WITH_ASYNC_COPIES = 80 };

/* Starting early saves a microsecond, but blocks may land unevenly and take a third longer. */
enum { MOST_CYCLES_TO_START_EARLY = 30000 };

typedef struct variant {
    int32_t rows, columns, warps;
    const char *name;
} variant;

static const variant variants[] = {
    {128, 128, 8, "fv_conv_gemm_128x128"},
    {128, 64, 4, "fv_conv_gemm_128x64"},
    {64, 64, 4, "fv_conv_gemm_64x64"},
    {64, 32, 4, "fv_conv_gemm_64x32"},
};

static const variant *variant_of(const fv_conv_tile *tile)
{
    const variant *v = variants;
    while (v->rows != tile->rows || v->columns != tile->columns) v++;
    return v;
}

static int64_t pixels_of(const fv_conv_geometry *g)
{
    return (int64_t)g->batch * g->y.out * g->x.out;
}

static int64_t rounds_of(const fv_conv_geometry *g)
{
    return fv_ceil_div(g->in_channels, FV_CONV_CHUNK) * g->y.taps * g->x.taps;
}

static int64_t blocks_of(const fv_conv_geometry *g, const fv_conv_tile *tile)
{
    return fv_ceil_div(pixels_of(g), tile->rows) * fv_ceil_div(g->out_channels, tile->columns);
}

static int64_t shared_bytes_of(const fv_conv_problem *problem, const fv_conv_tile *tile)
{
    const int64_t ring = problem->card.capability >= FIRST_WITH_ASYNC_COPIES
                             ? FV_GEMM_STAGES
                             : FV_GEMM_STAGES_BEFORE_AMPERE;
    const int64_t stages = fv_min(ring, rounds_of(&problem->geometry));
    return stages * (tile->rows + tile->columns) * FV_CONV_LINE_BYTES +
           2 * (int64_t)sizeof(float) * tile->columns;
}

static int list(const fv_conv_problem *problem, fv_conv_tile *tiles)
{
    int count = 0;
    if (problem->geometry.in_channels <= FV_STEM_CHANNELS) return 0; /* x may be float32 */
    for (size_t i = 0; i < FV_COUNT_OF(variants); i++) {
        const fv_conv_tile tile = {
            .family = FV_CONV_GEMM, .rows = variants[i].rows, .columns = variants[i].columns};
        if (shared_bytes_of(problem, &tile) <= problem->card.max_shared_bytes &&
            pixels_of(&problem->geometry) <= INT32_MAX - tile.rows)
            tiles[count++] = tile;
    }
    return count;
}

/* The busiest multiprocessor's products and copies, a barrier for each round, and its stores. The
 * rates are fitted to `conv_layers --all` on an H200. */
static double cost(const fv_conv_problem *problem, const fv_conv_tile *tile)
{
    const fv_conv_geometry *g = &problem->geometry;
    const double blocks = (double)fv_ceil_div(blocks_of(g, tile), problem->card.multiprocessors);
    const double area = tile->rows * tile->columns, lines = tile->rows + tile->columns;
    return (double)rounds_of(g) * (blocks * (area / 25 + lines * 2) + 230) + blocks * area / 7;
}

static void lay_out(const fv_conv_problem *problem, const fv_conv_tile *tile,
                    const fv_conv_source *source, const fv_conv_ending *ending,
                    fv_conv_launch *launch)
{
    const fv_conv_geometry *g = &problem->geometry;
    launch->args.gemm = (fv_conv_gemm_args){
        .source = *source,
        .ending = *ending,
        .pixels = (int32_t)pixels_of(g),
        .column_tiles = (int32_t)fv_ceil_div(g->out_channels, tile->columns),
    };
    launch->kernel = (fv_cuda_kernel){
        .module = &fv_module_conv_gemm,
        .name = variant_of(tile)->name,
        .grid = {(uint32_t)blocks_of(g, tile)},
        .block = {(uint32_t)variant_of(tile)->warps * 32},
        .shared_bytes = (uint32_t)shared_bytes_of(problem, tile),
        .starts_early = cost(problem, tile) < MOST_CYCLES_TO_START_EARLY,
    };
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_conv_launch *launch = step->state;
    fv_conv_gemm_args args = launch->args.gemm;
    fv_conv_bind(call, step, &args.source, &args.ending);
    return fv_cuda_launch(step->queue, &launch->kernel, &args, sizeof args, err);
}

const fv_conv_method fv_conv_gemm_method = {list, cost, fv_conv_pack_lines, lay_out, run};
