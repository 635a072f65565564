/* Batches of matrix products whose operands need no packing. Layers go to the convolutions instead.
 * Matches:  the reference; on tensor cores, with both operands rounded to float16.
 * Launch:   a block for each 64 x 64 sums of each product.
 * Memory:   a tile of each operand, and then the sums, which leave in whole rows. */
#ifndef FV_OPS_MATMUL_PRODUCT_CUH
#define FV_OPS_MATMUL_PRODUCT_CUH

#include "ops/matmul/tiles.cuh"

using handed_sums = float[FV_TILE_LINES][FV_TILE_LINES + 4];

FV_DEVICE void add_part(fv_quad &sum, const fv_rows &rows, int64_t at, int count)
{
    if (!rows.data) return;
    const fv_quad part = fv_load_part<4>(rows, at, count);
#pragma unroll
    for (int i = 0; i < 4; i++) sum.v[i] += part.v[i];
}

template <typename Sums> FV_DEVICE void multiply(const fv_matmul_args &args)
{
    __shared__ union {
        typename Sums::tile tiles[2];
        handed_sums handed;
    } shared;
    fv_release_next();
    uint32_t product = blockIdx.x;
    const int first_column = fv_split(product, args.column_tiles) * FV_TILE_LINES;
    const int first_row = fv_split(product, args.row_tiles) * FV_TILE_LINES;
    int64_t starts[3];
    fv_walk_to(args.products, product, starts);
    fv_wait_for_previous();

    Sums sums;
    fv_multiply_tiles(sums, {args.a, starts[0], first_row, args.rows},
                      {args.b, starts[1], first_column, args.columns}, args.depth, shared.tiles);
    __syncthreads();
    sums.hand_over(shared.handed);
    __syncthreads();

    const int own = threadIdx.x % 16 * 4, count = args.columns - first_column - own;
    const int rows = count > 0 ? min(args.rows - first_row, int(FV_TILE_LINES)) : 0;
#pragma unroll 1
    for (int i = threadIdx.x / 16; i < rows; i += FV_OP_THREADS / 16) {
        const int64_t row = first_row + i, column = first_column + own;
        fv_quad sum = fv_load<4>(&shared.handed[i][own]);
        add_part(sum, args.bias, column, count);
        add_part(sum, args.residual,
                 (int64_t{product} * args.rows + row) * args.residual.pitch + column, count);
        if (args.gate.kind) fv_pass_gate<4>(args.gate, sum.v);
#pragma unroll
        for (float &value : sum.v) value = fv_climb(args.ramp, value);
        fv_store_part(args.y, starts[2] + row * args.y.pitch + column, sum, count, args.overflow);
    }
}

#endif
