/* The quick functions of functions.h on vectors. A level's vector header comes first. */
#ifndef FV_OPS_ELEMENTWISE_FUNCTIONS_SIMD_H
#define FV_OPS_ELEMENTWISE_FUNCTIONS_SIMD_H

#include "ops/elementwise/functions.h"
#include "ops/elementwise/maths_simd.h"
#include "ops/elementwise/quick.h"

FV_INLINE fv_vec fv_vec_activate(fv_activation activation, fv_vec x)
{
    const fv_vec alpha = fv_vec_all(activation.alpha);
    switch (activation.kind) {
    case FV_ACT_CLIP: return fv_vec_clip(x, activation.alpha, activation.beta);
    case FV_ACT_LEAKY_RELU: return fv_vec_if_less(x, fv_vec_all(0), alpha * x, x);
    case FV_ACT_SIGMOID: return fv_vec_sigmoid(x);
    case FV_ACT_TANH: return fv_vec_tanh(x);
    case FV_ACT_HARD_SIGMOID: return fv_vec_clip(alpha * x + fv_vec_all(activation.beta), 0, 1);
    case FV_ACT_HARD_SWISH: return fv_vec_hard_swish(x);
    case FV_ACT_RSQRT: return fv_vec_all(1) / fv_vec_sqrt(x);
    case FV_ACT_SWISH: return fv_vec_gate_by_sigmoid(x, -alpha * x);
    case FV_ACT_GELU: return fv_vec_gelu(x);
    case FV_ACT_GELU_TANH:
        return fv_vec_gate_by_sigmoid(
            x, x * fv_vec_fma(x * x, fv_vec_all(-0.0713548163f), fv_vec_all(-1.59576912f)));
    case FV_ACT_ELU:
        return fv_vec_all(activation.beta) *
               fv_vec_if_less(x, fv_vec_all(0), alpha * fv_vec_expm1(fv_vec_negative_abs(x)), x);
    case FV_ACT_SOFTPLUS: return fv_vec_softplus(x);
    case FV_ACT_MISH: return fv_vec_mish(x);
    case FV_ACT_ERF: return fv_vec_erf(x);
    case FV_ACT_EXP: return fv_vec_exp(x);
    case FV_ACT_LOG: return fv_vec_log(x);
    case FV_ACT_SQRT: return fv_vec_sqrt(x);
    case FV_ACT_RECIPROCAL: return fv_vec_all(1) / x;
    case FV_ACT_NEGATE: return -x;
    case FV_ACT_ABS: return fv_vec_abs(x);
    case FV_ACT_SQUARE: return x * x;
    case FV_ACT_CUBE: return x * x * x;
    default: return x;
    }
}

/* With one choice of function for all the vectors, whose count should be a small constant. */
FV_INLINE void fv_vec_activate_each(fv_activation activation, fv_vec *vectors, int count)
{
#define FV_APPLY(KIND)                                         \
    case KIND:                                                 \
        activation.kind = KIND;                                \
        FV_UNROLL for (int i = 0; i < count; i++) vectors[i] = \
            fv_vec_activate(activation, vectors[i]);           \
        break;
    switch (activation.kind) {
        FV_QUICK_FUNCTIONS(FV_APPLY)
    default: break;
    }
#undef FV_APPLY
}

FV_INLINE fv_vec fv_vec_combine(fv_binary_kind kind, fv_vec a, fv_vec b)
{
    switch (kind) {
    case FV_ADD: return a + b;
    case FV_SUBTRACT: return a - b;
    case FV_MULTIPLY: return a * b;
    case FV_DIVIDE: return a / b;
    case FV_MAXIMUM: return fv_vec_if_nan(a, a, fv_vec_max(a, b));
    case FV_MINIMUM: return fv_vec_if_nan(a, a, fv_vec_min(a, b));
    case FV_GATE: return fv_vec_if_less(fv_vec_all(0), b, a, fv_vec_all(0));
    case FV_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    default: return fv_vec_if_less(a, fv_vec_all(0), a * b, a);
    }
}

#endif
