/* The argument of gradient.cu's kernels. */
#ifndef FV_OPS_GRADIENT_GRADIENT_CUDA_H
#define FV_OPS_GRADIENT_GRADIENT_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/gradient/geometry.h"

/* A block makes a square of a filter's weights, and takes this many pixels at a time. */
enum { FV_GRADIENT_SIDE = 64, FV_GRADIENT_DEPTH = 16 };

typedef struct fv_gradient_args {
    fv_rows x, dy, out;
    fv_gradient_geometry geometry;
    fv_pixel_grid grid; /* of a pool's result, or of a filter's dy with one pack to a pixel */
    int32_t chunks, chunk_pixels, row_length;
    float *sums; /* a whole filter for each chunk of the pixels */
    uint32_t *overflow;
} fv_gradient_args;

#endif
