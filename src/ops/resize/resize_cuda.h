/* The argument of resize.cu's kernels. */
#ifndef FV_OPS_RESIZE_RESIZE_CUDA_H
#define FV_OPS_RESIZE_RESIZE_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/resize/taps.h"

typedef struct fv_resize_args {
    fv_rows x, out;
    fv_pixel_grid grid;
    fv_resize_axis down, across;
    uint32_t *overflow;
} fv_resize_args;

typedef struct fv_resize_pass_args {
    fv_rows x, out;
    fv_resize_pass pass;
    uint32_t count;
    fv_divisor columns, rows, size;
    float outside;
    uint32_t *overflow;
} fv_resize_pass_args;

#endif
