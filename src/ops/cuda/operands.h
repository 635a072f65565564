/* How kernels are told of their operands. Both C and CUDA read this file.
 *
 * A thread works on a pack of neighbouring channels. Most kernels come in three forms, for an input
 * of 8 halves, of 4 floats, or of one of either, and write whatever type the output has. */
#ifndef FV_OPS_CUDA_OPERANDS_H
#define FV_OPS_CUDA_OPERANDS_H

#include <stdbool.h>
#include <stdint.h>

enum { FV_OP_THREADS = 256 }; /* in a block, unless a kernel says otherwise */

typedef struct fv_rows {
    void *data;
    int64_t pitch;
    bool half;
    bool aligned; /* every row, to 16 bytes */
} fv_rows;

/* Division of numbers below 2^31 by one multiplication (Granlund and Montgomery, 1994). */
typedef struct fv_divisor {
    uint32_t value, multiplier, shift;
} fv_divisor;

/* One thread for each pack of each pixel. */
typedef struct fv_pixel_grid {
    uint32_t count;
    fv_divisor packs, width, height;
} fv_pixel_grid;

/* One thread for each index of an array, which up to three operands follow by their own strides. */
enum { FV_WALK_RANK = 9, FV_WALK_OPERANDS = 3 };
typedef struct fv_walk {
    uint32_t count;
    int32_t rank;
    struct fv_walk_axis {
        fv_divisor size;
        int64_t strides[FV_WALK_OPERANDS];
    } axes[FV_WALK_RANK]; /* innermost first */
} fv_walk;

#endif
