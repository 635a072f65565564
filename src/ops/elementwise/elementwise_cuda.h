/* The argument of elementwise.cu's kernels. */
#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_CUDA_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/elementwise/exact.h"
#include "ops/elementwise/formula.h"

enum { FV_ELEMENTWISE_ARRAYS = 1 + FV_FORMULA_OPERANDS };

typedef struct fv_elementwise_args {
    int32_t count;                         /* of arrays */
    fv_rows arrays[FV_ELEMENTWISE_ARRAYS]; /* the output, then the operands */
    uint32_t repeating;                    /* bit i: array i has one element for a whole pack */
    uint32_t *overflow;
    fv_formula formula;
    fv_recipe recipe; /* of a selection, the types alone */
    fv_walk walks[2]; /* each takes its share of the arrays */
} fv_elementwise_args;

#endif
