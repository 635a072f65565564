/* The argument of normalize.cu's kernels. */
#ifndef FV_OPS_NORMALIZE_NORMALIZE_CUDA_H
#define FV_OPS_NORMALIZE_NORMALIZE_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/elementwise/functions.h"

enum { FV_NORMALIZE_MAX_LANES = 8 };

/* The pixels that share statistics are a group, which is cut into chunks. A block takes one chunk,
 * and a band of `lanes` packs of its channels. */
typedef struct fv_normalize_args {
    fv_rows x, out, scale, bias; /* the last two have one channel in a row */
    int32_t channels, group_pixels, chunk_pixels;
    int32_t lanes; /* a power of two */
    fv_divisor bands, chunks;
    float epsilon;
    fv_activation activation;
    float *moments; /* [group][chunk][mean, sum of squared deviations][channel] */
    uint32_t *overflow;
} fv_normalize_args;

#endif
