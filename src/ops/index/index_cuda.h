/* The arguments of index.cu's kernels. */
#ifndef FV_OPS_INDEX_INDEX_CUDA_H
#define FV_OPS_INDEX_INDEX_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/index/places.h"

/* The types are the same, or else float32 and float16 with a pack of 1. */
typedef struct fv_transfer {
    char *to;
    const char *from;
    fv_dtype to_type, from_type;
    int32_t to_size, from_size, width;
    uint32_t *fault;
} fv_transfer;

typedef struct fv_gather_args {
    fv_transfer transfer;
    fv_walk walk; /* picks, table, indices */
    fv_lookup lookup;
    const void *indices;
} fv_gather_args;

/* An entry is one look-up, and the block of elements that goes with it. An item is the offset that
 * an entry writes to, and below it the entry's number. */
typedef struct fv_scatter_args {
    fv_gather_args entries;
    fv_walk block;
    uint32_t *claims; /* by offset, the last entry that writes there */
    uint64_t *items;
    fv_binary_kind combination;
} fv_scatter_args;

typedef struct fv_extend_args {
    fv_transfer transfer;
    fv_border border;
    uint32_t count;
    int32_t rank;
    struct fv_extend_axis {
        fv_divisor size;
        fv_extension extension;
        int64_t to_stride, from_stride;
    } axes[FV_MAX_RANK];
} fv_extend_args;

typedef struct fv_range_args {
    fv_progression range;
    void *to;
    fv_dtype type;
    uint32_t count;
} fv_range_args;

#endif
