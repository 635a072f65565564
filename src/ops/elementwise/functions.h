/* The functions of one and two numbers. Both C and CUDA read this file.
 * The *quick* ones are here in float32, and in functions_simd.h; exact.h has all, for every type.
 */
#ifndef FV_OPS_ELEMENTWISE_FUNCTIONS_H
#define FV_OPS_ELEMENTWISE_FUNCTIONS_H

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define FV_SCALAR static __host__ __device__ __forceinline__
#else
#define FV_SCALAR static inline
#endif

typedef enum fv_activation_kind {
    FV_ACT_NONE,
    FV_ACT_CLIP,       /* to alpha..beta; ReLU is 0..infinity */
    FV_ACT_LEAKY_RELU, /* alpha * x below zero */
    FV_ACT_SIGMOID,
    FV_ACT_TANH,
    FV_ACT_HARD_SIGMOID, /* alpha * x + beta, clipped to 0..1 */
    FV_ACT_HARD_SWISH,
    FV_ACT_RSQRT,
    FV_ACT_SWISH, /* x * sigmoid(alpha * x); SiLU has an alpha of 1 */
    FV_ACT_GELU,
    FV_ACT_GELU_TANH,
    FV_ACT_ELU, /* beta * x above zero, and beta * alpha * (exp(x) - 1) below */
    FV_ACT_SOFTPLUS,
    FV_ACT_MISH,
    FV_ACT_ERF,
    FV_ACT_EXP,
    FV_ACT_LOG,
    FV_ACT_SQRT,
    FV_ACT_RECIPROCAL,
    FV_ACT_NEGATE,
    FV_ACT_ABS,
    FV_ACT_SQUARE,
    FV_ACT_CUBE,
    FV_ACT_LAST_QUICK = FV_ACT_CUBE,

    FV_ACT_CELU, /* alpha * (exp(x / alpha) - 1) below zero */
    FV_ACT_SOFTSIGN,
    FV_ACT_THRESHOLD, /* 0 unless x > alpha */
    FV_ACT_SHRINK,    /* 0 within alpha of zero, otherwise nearer to it by beta */
    FV_ACT_SIGN,
    FV_ACT_FLOOR,
    FV_ACT_CEIL,
    FV_ACT_ROUND, /* half to even */
    FV_ACT_EXPM1,
    FV_ACT_LOG1P,
    FV_ACT_ERFC,
    FV_ACT_SIN,
    FV_ACT_COS,
    FV_ACT_TAN,
    FV_ACT_ASIN,
    FV_ACT_ACOS,
    FV_ACT_ATAN,
    FV_ACT_SINH,
    FV_ACT_COSH,
    FV_ACT_ASINH,
    FV_ACT_ACOSH,
    FV_ACT_ATANH,
    FV_ACT_INVERT, /* every bit of an integer */

    /* These give booleans. */
    FV_ACT_NOT,
    FV_ACT_IS_NAN,
    FV_ACT_IS_INFINITE, /* above zero unless alpha is 0, and below unless beta is */
    FV_ACT_IS_FINITE
} fv_activation_kind;

typedef struct fv_activation {
    fv_activation_kind kind;
    float alpha, beta;
} fv_activation;

#define FV_RELU ((fv_activation){FV_ACT_CLIP, 0.0f, INFINITY})
#define FV_RELU6 ((fv_activation){FV_ACT_CLIP, 0.0f, 6.0f})

/* Integers wrap round, and with a divisor of zero they give 0. */
typedef enum fv_binary_kind {
    FV_ADD,
    FV_SUBTRACT,
    FV_MULTIPLY,
    FV_DIVIDE, /* integers truncate */
    FV_MAXIMUM,
    FV_MINIMUM,
    FV_PRELU, /* a * b where a is below zero, otherwise a */
    FV_GATE,  /* a where b is above zero, otherwise 0 */
    FV_SQUARED_DIFFERENCE,
    FV_LAST_QUICK_BINARY = FV_SQUARED_DIFFERENCE,

    FV_POWER, /* b may be of any type */
    FV_FLOOR_DIVIDE,
    FV_TRUNCATE_DIVIDE,
    FV_MODULO,           /* with b's sign */
    FV_REMAINDER,        /* with a's sign */
    FV_DIVIDE_OR_ZERO,   /* 0 where b is */
    FV_MULTIPLY_OR_ZERO, /* 0 where b is */
    FV_ATAN2,

    /* On the bits of integers, or on booleans. */
    FV_AND,
    FV_OR,
    FV_XOR,
    FV_SHIFT_LEFT,
    FV_SHIFT_RIGHT,

    /* These give booleans. */
    FV_EQUAL,
    FV_NOT_EQUAL,
    FV_LESS,
    FV_LESS_EQUAL,
    FV_GREATER,
    FV_GREATER_EQUAL
} fv_binary_kind;

/* The ones that other operators take on. Each is clip(x < 0 ? slope * x : x, low, high), so a
 * kernel needs one epilogue for all of them. */
FV_SCALAR bool fv_activation_is_fusable(fv_activation activation)
{
    return activation.kind <= FV_ACT_LEAKY_RELU;
}

typedef struct fv_ramp {
    float slope, low, high;
} fv_ramp;

FV_SCALAR fv_ramp fv_ramp_of(fv_activation fusable)
{
    fv_ramp ramp = {1.0f, -INFINITY, INFINITY};
    if (fusable.kind == FV_ACT_LEAKY_RELU) ramp.slope = fusable.alpha;
    if (fusable.kind == FV_ACT_CLIP) {
        ramp.low = fusable.alpha;
        ramp.high = fusable.beta;
    }
    return ramp;
}

/* NaN stays NaN. */
FV_SCALAR float fv_clip(float x, float low, float high)
{
    const float raised = x < low ? low : x;
    return raised > high ? high : raised;
}

FV_SCALAR float fv_sigmoid(float x)
{
    return 1.0f / (1.0f + expf(-x));
}

FV_SCALAR float fv_softplus(float x)
{
    return (x > 0.0f ? x : 0.0f) + log1pf(expf(-fabsf(x)));
}

/* For quick functions. */
FV_SCALAR float fv_activate(fv_activation activation, float x)
{
    switch (activation.kind) {
    case FV_ACT_CLIP: return fv_clip(x, activation.alpha, activation.beta);
    case FV_ACT_LEAKY_RELU: return x < 0.0f ? activation.alpha * x : x;
    case FV_ACT_SIGMOID: return fv_sigmoid(x);
    case FV_ACT_TANH: return tanhf(x);
    case FV_ACT_HARD_SIGMOID: return fv_clip(activation.alpha * x + activation.beta, 0.0f, 1.0f);
    case FV_ACT_HARD_SWISH: return x * fv_clip(x * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f);
    case FV_ACT_RSQRT: return 1.0f / sqrtf(x);
    case FV_ACT_SWISH: return x * fv_sigmoid(activation.alpha * x);
    case FV_ACT_GELU: return 0.5f * x * (1.0f + erff(x * 0.707106781f));
    case FV_ACT_GELU_TANH: return x * fv_sigmoid(x * (1.59576912f + 0.0713548163f * x * x));
    case FV_ACT_ELU: return activation.beta * (x < 0.0f ? activation.alpha * expm1f(x) : x);
    case FV_ACT_SOFTPLUS: return fv_softplus(x);
    case FV_ACT_MISH: return x * tanhf(fv_softplus(x));
    case FV_ACT_ERF: return erff(x);
    case FV_ACT_EXP: return expf(x);
    case FV_ACT_LOG: return logf(x);
    case FV_ACT_SQRT: return sqrtf(x);
    case FV_ACT_RECIPROCAL: return 1.0f / x;
    case FV_ACT_NEGATE: return -x;
    case FV_ACT_ABS: return fabsf(x);
    case FV_ACT_SQUARE: return x * x;
    case FV_ACT_CUBE: return x * x * x;
    default: return x;
    }
}

/* For quick functions. */
FV_SCALAR float fv_combine(fv_binary_kind kind, float a, float b)
{
    switch (kind) {
    case FV_ADD: return a + b;
    case FV_SUBTRACT: return a - b;
    case FV_MULTIPLY: return a * b;
    case FV_DIVIDE: return a / b;
    case FV_MAXIMUM: return a > b || isnan(a) ? a : b;
    case FV_MINIMUM: return a < b || isnan(a) ? a : b;
    case FV_GATE: return b > 0.0f ? a : 0.0f;
    case FV_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    default: return a < 0.0f ? a * b : a;
    }
}

#endif
