/* product.cuh on tensor cores. */
#include "ops/conv/cuda/mma.cuh"
#include "ops/matmul/product.cuh"

namespace
{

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

} // namespace

FV_OP_KERNEL(fv_matmul_tensor, fv_matmul_args)
{
    multiply<on_tensor_cores>(args);
}
