/* product.cuh on CUDA cores. */
#include "ops/matmul/product.cuh"

namespace
{

struct on_cuda_cores : fv_tile_sums {
    using tile = fv_float_tile;

    FV_METHOD void hand_over(handed_sums &to) const
    {
#pragma unroll
        for (int i = 0; i < 4; i++) fv_store(&to[row() + i][column()], rows[i]);
    }
};

} // namespace

FV_OP_KERNEL(fv_matmul_cores, fv_matmul_args)
{
    multiply<on_cuda_cores>(args);
}
