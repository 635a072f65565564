/* Batches of matrix products whose operands need no packing. Layers go to the convolutions instead.
 * Matches:  the reference; on tensor cores, with both operands rounded to float16.
 * Launch:   a block for each 64 x 64 sums of each product.
 * Memory:   a tile of each operand, and then the sums, which leave in whole rows. */
#include "ops/conv/cuda/mma.cuh"
#include "ops/matmul/tiles.cuh"

namespace
{

using handed_sums = float[FV_TILE_LINES][FV_TILE_LINES + 4];

struct on_cuda_cores : fv_tile_sums {
    using tile = fv_float_tile;

    FV_METHOD void hand_over(handed_sums &to) const
    {
#pragma unroll
        for (int i = 0; i < 4; i++) fv_store(&to[row() + i][column()], rows[i]);
    }
};

/* A warp has 16 rows by 32 columns. */
struct on_tensor_cores {
    using tile = fv_half_tile;
    const int lane = threadIdx.x % 32, row = threadIdx.x / 64 * 16, column = threadIdx.x & 32;
    float values[UNIT_SUMS] = {};

    FV_METHOD void add(const tile &a, const tile &b)
    {
#pragma unroll
        for (int k = 0; k < FV_TILE_DEPTH; k += 16) {
            const int line = column + lane / 16 * 8 + lane % 8, depth = k + (lane & 8);
            const uint4 right[2] = {load_matrices(&b.at[line][depth]),
                                    load_matrices(&b.at[line + 16][depth])};
            multiply_unit(values, load_matrices(&a.at[row + lane % 16][k + lane / 16 * 8]), right);
        }
    }

    FV_METHOD void hand_over(handed_sums &to) const
    {
#pragma unroll
        for (int i = 0; i < UNIT_SUMS; i++)
            to[row + lane / 4 + i / 2 % 2 * 8][column + i / 4 * 8 + lane % 4 * 2 + i % 2] =
                values[i];
    }
};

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

} // namespace

FV_OP_KERNEL(fv_matmul_cores, fv_matmul_args)
{
    multiply<on_cuda_cores>(args);
}

FV_OP_KERNEL(fv_matmul_tensor, fv_matmul_args)
{
    multiply<on_tensor_cores>(args);
}
