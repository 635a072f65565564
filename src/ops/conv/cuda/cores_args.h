/* The argument of the kernels in cores_*.cu. Both C and CUDA read this file. */
#ifndef FV_OPS_CONV_CUDA_CORES_ARGS_H
#define FV_OPS_CONV_CUDA_CORES_ARGS_H

#include "ops/conv/cuda/gate.h"
#include "ops/cuda/operands.h"
#include "ops/window.h"

enum { FV_CORES_QUAD = 4, FV_CORES_STRIP = 4, FV_DEPTHWISE_THREADS = 128 };

/* The matrix product's tiles. X(a block's pixels, its channels, the depth of one step; a thread's
 * pixels, its channels; blocks that fit a multiprocessor; then the costs of cores_product.c) */
#define FV_CORES_TILES(X)                        \
    X(128, 64, 16, 8, 4, 2, 882, 1216, 28, 2519) \
    X(64, 64, 32, 8, 8, 1, 961, 1737, 0, 73)     \
    X(128, 32, 16, 4, 4, 3, 577, 566, 71, 2279)  \
    X(32, 32, 64, 4, 4, 2, 568, 582, 193, 398)   \
    X(16, 16, 128, 4, 4, 2, 392, 527, 167, 384)

typedef struct fv_cores_args {
    fv_rows x, out, residual; /* `aligned` holds at the start of every group */
    /* [tap][input channel of a group][group][output channel of the group], `filter_pitch` to a
     * row. For the matrix product, both kinds of channel are padded to quads with zeros. */
    const float *filter;
    const float *bias, *slopes; /* or NULL */
    uint32_t *overflow;
    fv_gate gate;
    fv_ramp ramp; /* if there is no gate */
    fv_sweep down, across;
    int32_t filter_pitch, residual_channels;
    fv_divisor group_outputs; /* channels */

    /* The matrix product has one pack for each pixel. A depthwise kernel counts a strip as a pixel,
     * and each band of an image's channels as an image. */
    fv_pixel_grid grid;
    fv_divisor bands;

    /* For the matrix product alone. */
    bool x_is_float_quads; /* aligned, and whole */
    int32_t group_inputs, filter_rows;
    fv_divisor quads, taps_across, column_tiles, row_tiles;
} fv_cores_args;

typedef struct fv_arrange_args {
    fv_rows filter;
    float *packed;
    int64_t output_step, down_step, across_step, input_step; /* in the filter */
    uint32_t count;
    int32_t inputs, outputs; /* of a group */
    fv_divisor padded_outputs, groups, padded_inputs, taps_across;
} fv_arrange_args;

#endif
