/* The argument of elementwise.cu's kernels. */
#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_CUDA_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/elementwise/functions.h"

typedef struct fv_elementwise_args {
    fv_rows out, a, b; /* in the walk's order; b has no data in a function of one tensor */
    fv_binary_kind kind;
    fv_activation activation;
    uint32_t *overflow;
    fv_walk walk;
} fv_elementwise_args;

#endif
