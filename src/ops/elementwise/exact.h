/* Every function of functions.h on every type, in doubles or 64-bit integers. Both C and CUDA read
 * this file. */
#ifndef FV_OPS_ELEMENTWISE_EXACT_H
#define FV_OPS_ELEMENTWISE_EXACT_H

#include "core/element.h"
#include "ops/elementwise/functions.h"

FV_ELEMENT double fv_real_clip(double x, double low, double high)
{
    const double raised = x < low ? low : x;
    return raised > high ? high : raised;
}

FV_ELEMENT double fv_real_softplus(double x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

FV_ELEMENT double fv_real_unary(fv_activation function, double x)
{
    const double alpha = function.alpha, beta = function.beta;
    switch (function.kind) {
    case FV_ACT_CLIP: return fv_real_clip(x, alpha, beta);
    case FV_ACT_LEAKY_RELU: return x < 0 ? alpha * x : x;
    case FV_ACT_SIGMOID: return 1 / (1 + exp(-x));
    case FV_ACT_TANH: return tanh(x);
    case FV_ACT_HARD_SIGMOID: return fv_real_clip(alpha * x + beta, 0, 1);
    case FV_ACT_HARD_SWISH: return x * fv_real_clip(x / 6 + 0.5, 0, 1);
    case FV_ACT_RSQRT: return 1 / sqrt(x);
    case FV_ACT_SWISH: return x / (1 + exp(-alpha * x));
    case FV_ACT_GELU: return x / 2 * erfc(-0.7071067811865476 * x);
    case FV_ACT_GELU_TANH: return x / (1 + exp(-1.5957691216057308 * x * (1 + 0.044715 * x * x)));
    case FV_ACT_ELU: return beta * (x < 0 ? alpha * expm1(x) : x);
    case FV_ACT_SOFTPLUS: return fv_real_softplus(x);
    case FV_ACT_MISH: return x * tanh(fv_real_softplus(x));
    case FV_ACT_ERF: return erf(x);
    case FV_ACT_EXP: return exp(x);
    case FV_ACT_LOG: return log(x);
    case FV_ACT_SQRT: return sqrt(x);
    case FV_ACT_RECIPROCAL: return 1 / x;
    case FV_ACT_NEGATE: return -x;
    case FV_ACT_ABS: return fabs(x);
    case FV_ACT_SQUARE: return x * x;
    case FV_ACT_CUBE: return x * x * x;
    case FV_ACT_CELU: return x < 0 ? alpha * expm1(x / alpha) : x;
    case FV_ACT_SOFTSIGN: return x / (1 + fabs(x));
    case FV_ACT_THRESHOLD: return x > alpha ? x : 0;
    case FV_ACT_SHRINK: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
    case FV_ACT_SIGN: return x > 0 ? 1 : x < 0 ? -1 : x;
    case FV_ACT_FLOOR: return floor(x);
    case FV_ACT_CEIL: return ceil(x);
    case FV_ACT_ROUND: return rint(x);
    case FV_ACT_EXPM1: return expm1(x);
    case FV_ACT_LOG1P: return log1p(x);
    case FV_ACT_ERFC: return erfc(x);
    case FV_ACT_SIN: return sin(x);
    case FV_ACT_COS: return cos(x);
    case FV_ACT_TAN: return tan(x);
    case FV_ACT_ASIN: return asin(x);
    case FV_ACT_ACOS: return acos(x);
    case FV_ACT_ATAN: return atan(x);
    case FV_ACT_SINH: return sinh(x);
    case FV_ACT_COSH: return cosh(x);
    case FV_ACT_ASINH: return asinh(x);
    case FV_ACT_ACOSH: return acosh(x);
    case FV_ACT_ATANH: return atanh(x);
    case FV_ACT_NOT: return x == 0;
    case FV_ACT_IS_NAN: return isnan(x) != 0;
    case FV_ACT_IS_INFINITE: return isinf(x) && (x > 0 ? alpha : beta) != 0;
    case FV_ACT_IS_FINITE: return isfinite(x) != 0;
    default: return x;
    }
}

/* With `single`, a quotient is rounded to float32 before it is made whole, as the frameworks' is.
 */
FV_ELEMENT double fv_real_binary(fv_binary_kind kind, double a, double b, bool single)
{
    switch (kind) {
    case FV_ADD: return a + b;
    case FV_SUBTRACT: return a - b;
    case FV_MULTIPLY: return a * b;
    case FV_DIVIDE: return a / b;
    case FV_MAXIMUM: return a > b || isnan(a) ? a : b;
    case FV_MINIMUM: return a < b || isnan(a) ? a : b;
    case FV_PRELU: return a < 0 ? a * b : a;
    case FV_GATE: return b > 0 ? a : 0;
    case FV_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case FV_POWER: return pow(a, b);
    case FV_FLOOR_DIVIDE: return floor(single ? (double)(float)(a / b) : a / b);
    case FV_TRUNCATE_DIVIDE: return trunc(single ? (double)(float)(a / b) : a / b);
    case FV_MODULO:
    case FV_REMAINDER: {
        const double rest = fmod(a, b);
        return kind == FV_MODULO && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case FV_DIVIDE_OR_ZERO: return b == 0 ? 0 : a / b;
    case FV_MULTIPLY_OR_ZERO: return b == 0 ? 0 : a * b;
    case FV_ATAN2: return atan2(a, b);
    case FV_EQUAL: return a == b;
    case FV_NOT_EQUAL: return a != b;
    case FV_LESS: return a < b;
    case FV_LESS_EQUAL: return a <= b;
    case FV_GREATER: return a > b;
    default: return a >= b;
    }
}

/* Integers are held as their bits. Only a uint64 is `wide`: its top bit is no sign. */
FV_ELEMENT bool fv_integer_less(uint64_t a, uint64_t b, bool wide)
{
    return wide ? a < b : (int64_t)a < (int64_t)b;
}

FV_ELEMENT uint64_t fv_integer_unary(fv_activation function, uint64_t x, bool wide)
{
    const bool negative = fv_integer_less(x, 0, wide);
    switch (function.kind) {
    case FV_ACT_NEGATE: return 0 - x;
    case FV_ACT_ABS: return negative ? 0 - x : x;
    case FV_ACT_SQUARE: return x * x;
    case FV_ACT_INVERT: return ~x;
    default: {
        const double real = wide ? (double)x : (double)(int64_t)x;
        const double result = fv_real_unary(function, real);
        return result == real ? x : (uint64_t)fv_truncated(result);
    }
    }
}

FV_ELEMENT uint64_t fv_integer_power(uint64_t base, uint64_t exponent, bool wide_exponent)
{
    if (fv_integer_less(exponent, 0, wide_exponent) && base != 1 && base != UINT64_MAX) return 0;
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}

FV_ELEMENT uint64_t fv_integer_quotient(uint64_t a, uint64_t b, bool wide, bool floors)
{
    if (!b) return 0;
    if (wide) return a / b;
    if (b == UINT64_MAX) return 0 - a; /* the least number over -1 would trap */
    const uint64_t whole = (uint64_t)((int64_t)a / (int64_t)b);
    return whole - (floors && whole * b != a && (int64_t)(a ^ b) < 0);
}

FV_ELEMENT uint64_t fv_integer_binary(fv_binary_kind kind, uint64_t a, uint64_t b, bool wide)
{
    switch (kind) {
    case FV_ADD: return a + b;
    case FV_SUBTRACT: return a - b;
    case FV_MULTIPLY:
    case FV_MULTIPLY_OR_ZERO: return a * b;
    case FV_MAXIMUM: return fv_integer_less(a, b, wide) ? b : a;
    case FV_MINIMUM: return fv_integer_less(a, b, wide) ? a : b;
    case FV_PRELU: return fv_integer_less(a, 0, wide) ? a * b : a;
    case FV_GATE: return fv_integer_less(0, b, wide) ? a : 0;
    case FV_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case FV_POWER: return fv_integer_power(a, b, wide);
    case FV_MODULO:
    case FV_REMAINDER: return b ? a - b * fv_integer_quotient(a, b, wide, kind == FV_MODULO) : 0;
    case FV_AND: return a & b;
    case FV_OR: return a | b;
    case FV_XOR: return a ^ b;
    case FV_SHIFT_LEFT: return b < 64 ? a << b : 0;
    case FV_SHIFT_RIGHT: {
        const uint64_t sign = fv_integer_less(a, 0, wide) ? UINT64_MAX : 0;
        return (b < 64 ? (a ^ sign) >> b : 0) ^ sign;
    }
    case FV_EQUAL: return a == b;
    case FV_NOT_EQUAL: return a != b;
    case FV_LESS: return fv_integer_less(a, b, wide);
    case FV_LESS_EQUAL: return !fv_integer_less(b, a, wide);
    case FV_GREATER: return fv_integer_less(b, a, wide);
    case FV_GREATER_EQUAL: return !fv_integer_less(a, b, wide);
    default: return fv_integer_quotient(a, b, wide, kind == FV_FLOOR_DIVIDE);
    }
}

/* y = function(a), or function(a combined with b) where b has a type. */
typedef struct fv_recipe {
    fv_dtype y, a, b;
    fv_binary_kind kind;
    fv_activation function;
} fv_recipe;

/* Element at[0] of y, from at[1] of a and at[2] of b. */
FV_ELEMENT void fv_follow_recipe(const fv_recipe *recipe, void *y, const void *a, const void *b,
                                 const int64_t *at)
{
    if (fv_element_is_real(recipe->a) || fv_element_is_real(recipe->b)) {
        double x = fv_element_real(a, recipe->a, at[1]);
        if (recipe->b)
            x = fv_real_binary(recipe->kind, x, fv_element_real(b, recipe->b, at[2]),
                               recipe->y != FV_FLOAT64);
        if (recipe->function.kind != FV_ACT_NONE) x = fv_real_unary(recipe->function, x);
        fv_element_set_real(y, recipe->y, at[0], x);
        return;
    }
    const uint64_t x = (uint64_t)fv_element_integer(a, recipe->a, at[1]);
    const uint64_t result =
        recipe->b
            ? fv_integer_binary(recipe->kind, x, (uint64_t)fv_element_integer(b, recipe->b, at[2]),
                                recipe->b == FV_UINT64)
            : fv_integer_unary(recipe->function, x, recipe->a == FV_UINT64);
    fv_element_set_integer(y, recipe->y, at[0], (int64_t)result);
}

#endif
