#ifndef FV_OPS_ATTENTION_ATTENTION_H
#define FV_OPS_ATTENTION_ATTENTION_H

#include "ops/op.h"

/* Elements from one item of the batch, head and token to the next. A token's own are adjacent. */
typedef struct fv_head_steps {
    int64_t item, head, token;
} fv_head_steps;

typedef struct fv_attention_geometry {
    int64_t batch, heads, queries, keys, depth, value_depth;
    fv_head_steps q, k, v, y;
    fv_head_steps mask; /* 0 along what it is broadcast over; it has a number for every key */
} fv_attention_geometry;

fv_attention_geometry fv_attention_geometry_of(const fv_call *call);

extern const fv_op fv_op_attention;
fv_plan_fn fv_attention_plan_cpu, fv_attention_plan_cuda;

#endif
