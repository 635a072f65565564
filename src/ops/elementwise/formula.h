/* A chain of quick functions that one kernel applies. Both C and CUDA read this file. */
#ifndef FV_OPS_ELEMENTWISE_FORMULA_H
#define FV_OPS_ELEMENTWISE_FORMULA_H

#include "ops/elementwise/functions.h"

#include <stdint.h>

enum { FV_FORMULA_OPERANDS = 5, FV_FORMULA_TERMS = 12 };

/* What a term does to the value so far, when it does not combine it with an operand. */
enum { FV_TERM_UNARY = -1, FV_TERM_NUMBER = -2 /* combines it with alpha */ };

typedef struct fv_term {
    int8_t operand;
    uint8_t kind; /* an fv_activation_kind, or an fv_binary_kind */
    bool swapped; /* the value so far is the second argument */
    float alpha, beta;
} fv_term;

/* The value starts as the first operand. */
typedef struct fv_formula {
    int32_t count;
    fv_term terms[FV_FORMULA_TERMS];
} fv_formula;

FV_SCALAR fv_activation fv_term_function(fv_term unary)
{
    const fv_activation function = {(fv_activation_kind)unary.kind, unary.alpha, unary.beta};
    return function;
}

#endif
