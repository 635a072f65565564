/* The arguments of order.cu's kernels. */
#ifndef FV_OPS_ORDER_ORDER_CUDA_H
#define FV_OPS_ORDER_ORDER_CUDA_H

#include "ops/order/ranking.h"

enum { FV_SUPPRESS_THREADS = 1024, FV_NONZERO_BLOCKS = 1024 };

/* An item is an element's key, and below it the element's index in its lane. */
typedef struct fv_rank_args {
    fv_ranking ranking;
    uint64_t *items;
    fv_lanes out;
} fv_rank_args;

typedef struct fv_suppress_args {
    fv_suppression rules;
    const uint64_t *items; /* sorted */
    fv_corners *kept;      /* room for rules.most in each lane */
    fv_lanes out;
    bool gives_scores;
} fv_suppress_args;

typedef struct fv_nonzero_args {
    const void *x;
    fv_dtype type;
    int64_t pitch;
    uint32_t count, row_length;
    uint32_t share; /* of the elements, for each block: whole turns of its threads */
    int32_t *found; /* by each block */
    int32_t *places;
} fv_nonzero_args;

#endif
