/* Exponentials, logarithms and their kin on vectors, good to a few units in the last place. A
 * level's vector header comes first. */
#ifndef FV_OPS_ELEMENTWISE_MATHS_SIMD_H
#define FV_OPS_ELEMENTWISE_MATHS_SIMD_H

#include <float.h>
#include <math.h>
#include <stdint.h>

typedef uint32_t fv_vec_bits __attribute__((vector_size(sizeof(fv_vec))));

FV_INLINE fv_vec fv_vec_clip(fv_vec x, float low, float high)
{
    return fv_vec_min(fv_vec_all(high), fv_vec_max(fv_vec_all(low), x));
}

FV_INLINE fv_vec fv_vec_hard_swish(fv_vec x)
{
    return x * fv_vec_clip(fv_vec_fma(x, fv_vec_all(1.0f / 6), fv_vec_all(0.5f)), 0, 1);
}

FV_INLINE fv_vec fv_vec_negative_abs(fv_vec x)
{
    return (fv_vec)((fv_vec_bits)x | 0x80000000u);
}

/* For x <= 88: exp(x) is *power * exp(result), where *power is a power of two, or 0 below about
 * -87.7, and the result is within ln 2 / 2 of zero. */
FV_INLINE fv_vec fv_vec_reduce_exponent(fv_vec x, fv_vec *power)
{
    /* Adding this rounds to a whole number, and leaves its biased exponent in the low bits. */
    const fv_vec rounder = fv_vec_all(0x1.8p23f + 127);
    x = fv_vec_max(fv_vec_all(-88.0f), x);
    const fv_vec shifted = fv_vec_fma(x, fv_vec_all(1.44269504f), rounder), n = shifted - rounder;
    *power = (fv_vec)((fv_vec_bits)shifted << 23);
    const fv_vec r = fv_vec_fma(n, fv_vec_all(-0.693359375f), x); /* ln 2, in two pieces */
    return fv_vec_fma(n, fv_vec_all(2.12194440e-4f), r);
}

/* exp(x) is *power * (1 + result). In this form exp(x) - 1 loses nothing near zero. */
FV_INLINE fv_vec fv_vec_exp_parts(fv_vec x, fv_vec *power)
{
    const fv_vec r = fv_vec_reduce_exponent(x, power);
    fv_vec series = fv_vec_all(1.0f / 5040);
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 720));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 120));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 24));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 6));
    series = fv_vec_fma(series, r, fv_vec_all(1.0f / 2));
    return fv_vec_fma(series * r, r, r);
}

/* Within ln 2 / 2 of it, by a minimax polynomial. */
FV_INLINE fv_vec fv_vec_exp_near_zero(fv_vec x)
{
    const float terms[] = {0.00831252518f, 0.0418903105f, 0.166671151f, 0.499992304f, 1, 1};
    fv_vec series = fv_vec_all(terms[0]);
    FV_UNROLL
    for (int i = 1; i < 6; i++) series = fv_vec_fma(series, x, fv_vec_all(terms[i]));
    return series;
}

/* For x <= 88. */
FV_INLINE fv_vec fv_vec_small_exp(fv_vec x)
{
    fv_vec power;
    const fv_vec r = fv_vec_reduce_exponent(x, &power);
    return fv_vec_exp_near_zero(r) * power;
}

/* For x <= 0. */
FV_INLINE fv_vec fv_vec_expm1(fv_vec x)
{
    fv_vec power;
    const fv_vec part = fv_vec_exp_parts(x, &power);
    return fv_vec_fma(power, part, power - fv_vec_all(1));
}

FV_INLINE fv_vec fv_vec_sigmoid(fv_vec x)
{
    const fv_vec small = fv_vec_small_exp(fv_vec_negative_abs(x)), one = fv_vec_all(1);
    return fv_vec_if_less(x, fv_vec_all(0), small, one) / (one + small);
}

/* x times the sigmoid of -`negated`, in fewer steps. An exponential too large becomes infinity. */
FV_INLINE fv_vec fv_vec_gate_by_sigmoid(fv_vec x, fv_vec negated)
{
    fv_vec power;
    const fv_vec r = fv_vec_reduce_exponent(fv_vec_min(fv_vec_all(89), negated), &power);
    return x / fv_vec_fma(fv_vec_exp_near_zero(r), power, fv_vec_all(1));
}

FV_INLINE fv_vec fv_vec_tanh(fv_vec x)
{
    const fv_vec less_one = fv_vec_expm1(fv_vec_negative_abs(x + x));
    const fv_vec_bits size = (fv_vec_bits)(less_one / (less_one + fv_vec_all(2))) & 0x7fffffffu;
    return (fv_vec)(size | ((fv_vec_bits)x & 0x80000000u));
}

FV_INLINE fv_vec fv_vec_abs(fv_vec x)
{
    return (fv_vec)((fv_vec_bits)x & 0x7fffffffu);
}

#if FV_LANES == 16
/* AVX-512 has an instruction that scales by any power of two. The polynomial is a minimax one. */
FV_INLINE fv_vec fv_vec_exp(fv_vec x)
{
    const float terms[] = {
        0.00138145743f, 0.00836873986f, 0.041668389f, 0.166665211f, 0.49999994f, 1, 1};
    const fv_vec rounder = fv_vec_all(0x1.8p23f);
    x = fv_vec_clip(x, -105, 90);
    const fv_vec n = fv_vec_fma(x, fv_vec_all(1.44269504f), rounder) - rounder;
    const fv_vec r =
        fv_vec_fma(n, fv_vec_all(2.12194440e-4f), fv_vec_fma(n, fv_vec_all(-0.693359375f), x));
    fv_vec series = fv_vec_all(terms[0]);
    FV_UNROLL
    for (int i = 1; i < 7; i++) series = fv_vec_fma(series, r, fv_vec_all(terms[i]));
    return _mm512_scalef_ps(series, n);
}
#else
/* As the square of exp(x / 2), whose power of two neither overflows nor vanishes too soon. */
FV_INLINE fv_vec fv_vec_exp(fv_vec x)
{
    fv_vec power;
    const fv_vec part = fv_vec_exp_parts(fv_vec_min(fv_vec_all(45), x * fv_vec_all(0.5f)), &power);
    return fv_vec_fma(fv_vec_fma(part, part, part + part), power, power) * power;
}
#endif

/* For -0.5 <= x <= 1, by the series of 2 atanh(x / (2 + x)). */
FV_INLINE fv_vec fv_vec_log1p(fv_vec x)
{
    const fv_vec s = x / (x + fv_vec_all(2)), square = s * s;
    fv_vec series = fv_vec_all(2.0f / 13);
    FV_UNROLL
    for (int odd = 11; odd > 0; odd -= 2)
        series = fv_vec_fma(series, square, fv_vec_all(2.0f / (float)odd));
    return series * s;
}

FV_INLINE fv_vec fv_vec_log(fv_vec x)
{
    const uint32_t root_of_half = 0x3f3504f3u, one = 0x3f800000u, whole = 0x4b000000u;
    const fv_vec least = fv_vec_all(FLT_MIN), zero = fv_vec_all(0);
    const fv_vec normal = fv_vec_if_less(x, least, x * fv_vec_all(0x1p23f), x);
    const fv_vec_bits bits = (fv_vec_bits)normal + (one - root_of_half);
    const fv_vec fraction = (fv_vec)((bits & 0x7fffffu) + root_of_half);
    const fv_vec exponent =
        (fv_vec)(bits >> 23 | whole) -
        fv_vec_if_less(x, least, fv_vec_all(0x1p23f + 150), fv_vec_all(0x1p23f + 127));
    const fv_vec usual =
        fv_vec_fma(exponent, fv_vec_all(0.693147181f), fv_vec_log1p(fraction - fv_vec_all(1)));
    const fv_vec low = fv_vec_if_less(x, zero, fv_vec_all(NAN), fv_vec_all(-INFINITY));
    return fv_vec_if_less(x, fv_vec_all(INFINITY), fv_vec_if_less(zero, x, usual, low), x);
}

/* log(erfc(x)) for 0 <= x <= 10: a minimax fit, weighted by its effect on erf(x). Past 4, where
 * that is 1, it only keeps falling. */
FV_INLINE fv_vec fv_vec_log_erfc(fv_vec x)
{
    const float terms[] = {3.4776482e-4f, -1.16580554e-3f, -3.10864419e-4f, 0.019384338f,
                           -0.102831151f, -0.636614924f,   -1.12837923f};
    fv_vec series = fv_vec_all(-3.58638131e-5f);
    FV_UNROLL
    for (int i = 0; i < 7; i++) series = fv_vec_fma(series, x, fv_vec_all(terms[i]));
    return series * x;
}

FV_INLINE fv_vec fv_vec_erf(fv_vec x)
{
    const fv_vec size = fv_vec_expm1(fv_vec_log_erfc(fv_vec_min(fv_vec_all(10), fv_vec_abs(x))));
    return (fv_vec)((fv_vec_bits)fv_vec_abs(size) | ((fv_vec_bits)x & 0x80000000u));
}

FV_INLINE fv_vec fv_vec_gelu(fv_vec x)
{
    const fv_vec scaled = fv_vec_min(fv_vec_all(10), fv_vec_abs(x) * fv_vec_all(0.707106781f));
    const fv_vec tail = fv_vec_small_exp(fv_vec_log_erfc(scaled));
    return fv_vec_fma(scaled * fv_vec_all(-0.707106781f), tail, fv_vec_max(fv_vec_all(0), x));
}

FV_INLINE fv_vec fv_vec_softplus(fv_vec x)
{
    return fv_vec_max(fv_vec_all(0), x) + fv_vec_log1p(fv_vec_small_exp(fv_vec_negative_abs(x)));
}

/* tanh(log(1 + e)) is n / (n + 2), where n = e * (e + 2). */
FV_INLINE fv_vec fv_vec_mish(fv_vec x)
{
    const fv_vec e = fv_vec_small_exp(fv_vec_min(fv_vec_all(20), x)), two = fv_vec_all(2);
    const fv_vec n = e * (e + two);
    return x * (n / (n + two));
}

#endif
