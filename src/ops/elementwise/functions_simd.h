/* The quick functions of functions.h on vectors. A level's vector header comes first. */
#ifndef FV_OPS_ELEMENTWISE_FUNCTIONS_SIMD_H
#define FV_OPS_ELEMENTWISE_FUNCTIONS_SIMD_H

#include "ops/elementwise/functions.h"

#include <stdint.h>

typedef uint32_t fv_vec_bits __attribute__((vector_size(sizeof(fv_vec))));

FV_INLINE fv_vec fv_vec_clip(fv_vec x, float low, float high)
{
    return fv_vec_min(fv_vec_all(high), fv_vec_max(fv_vec_all(low), x));
}

FV_INLINE fv_vec fv_vec_negative_abs(fv_vec x)
{
    return (fv_vec)((fv_vec_bits)x | 0x80000000u);
}

/* For x <= 0: exp(x) is *power * (1 + result), where *power is a power of two. Below about -87.7 it
 * is 0. In this form exp(x) - 1 loses nothing near zero. */
FV_INLINE fv_vec fv_vec_exp_parts(fv_vec x, fv_vec *power)
{
    /* Adding this rounds to a whole number, and leaves its biased exponent in the low bits. */
    const fv_vec rounder = fv_vec_all(0x1.8p23f + 127);
    x = fv_vec_max(fv_vec_all(-88.0f), x);
    const fv_vec shifted = fv_vec_fma(x, fv_vec_all(1.44269504f), rounder), n = shifted - rounder;
    *power = (fv_vec)((fv_vec_bits)shifted << 23);
    fv_vec r = fv_vec_fma(n, fv_vec_all(-0.693359375f), x); /* ln 2, in two pieces */
    r = fv_vec_fma(n, fv_vec_all(2.12194440e-4f), r);
    fv_vec series = fv_vec_all(1.0f / 5040);
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 720));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 120));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 24));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 6));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 2));
    return fv_vec_fma(series * r, r, r);
}

/* For x <= 0. */
FV_INLINE fv_vec fv_vec_small_exp(fv_vec x)
{
    fv_vec power;
    const fv_vec part = fv_vec_exp_parts(x, &power);
    return fv_vec_fma(power, part, power);
}

FV_INLINE fv_vec fv_vec_sigmoid(fv_vec x)
{
    const fv_vec small = fv_vec_small_exp(fv_vec_negative_abs(x)), one = fv_vec_all(1);
    return fv_vec_if_less(x, fv_vec_all(0), small, one) / (one + small);
}

FV_INLINE fv_vec fv_vec_tanh(fv_vec x)
{
    fv_vec power;
    const fv_vec part = fv_vec_exp_parts(fv_vec_negative_abs(x + x), &power);
    const fv_vec less_one = fv_vec_fma(power, part, power - fv_vec_all(1));
    const fv_vec_bits size = (fv_vec_bits)(less_one / (less_one + fv_vec_all(2))) & 0x7fffffffu;
    return (fv_vec)(size | ((fv_vec_bits)x & 0x80000000u));
}

FV_INLINE fv_vec fv_vec_activate(fv_activation activation, fv_vec x)
{
    const fv_vec alpha = fv_vec_all(activation.alpha);
    switch (activation.kind) {
    case FV_ACT_CLIP: return fv_vec_clip(x, activation.alpha, activation.beta);
    case FV_ACT_LEAKY_RELU: return fv_vec_if_less(x, fv_vec_all(0), alpha * x, x);
    case FV_ACT_SIGMOID: return fv_vec_sigmoid(x);
    case FV_ACT_TANH: return fv_vec_tanh(x);
    case FV_ACT_HARD_SIGMOID: return fv_vec_clip(alpha * x + fv_vec_all(activation.beta), 0, 1);
    case FV_ACT_HARD_SWISH:
        return x * fv_vec_clip(x * fv_vec_all(1.0f / 6) + fv_vec_all(0.5f), 0, 1);
    case FV_ACT_RSQRT: return fv_vec_all(1) / fv_vec_sqrt(x);
    default: return x;
    }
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
    default: return fv_vec_if_less(a, fv_vec_all(0), a * b, a);
    }
}

#endif
