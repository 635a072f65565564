/* The argument of pool.cu's kernels. */
#ifndef FV_OPS_POOL_POOL_CUDA_H
#define FV_OPS_POOL_POOL_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/window.h"

typedef struct fv_pool_args {
    fv_rows x, out;
    fv_pixel_grid grid;
    fv_sweep down, across;
    bool average, divides, counts_padding;
    int32_t team; /* threads that share one window: a power of two, up to a warp */
    uint32_t *overflow;
} fv_pool_args;

#endif
