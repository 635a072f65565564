/* The functions of one and two numbers. Both C and CUDA read this file. */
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
    FV_ACT_RSQRT
} fv_activation_kind;

typedef struct fv_activation {
    fv_activation_kind kind;
    float alpha, beta;
} fv_activation;

#define FV_RELU ((fv_activation){FV_ACT_CLIP, 0.0f, INFINITY})
#define FV_RELU6 ((fv_activation){FV_ACT_CLIP, 0.0f, 6.0f})

typedef enum fv_binary_kind {
    FV_ADD,
    FV_SUBTRACT,
    FV_MULTIPLY,
    FV_DIVIDE, /* integers truncate, and a zero divisor gives 0 */
    FV_MAXIMUM,
    FV_MINIMUM,
    FV_PRELU /* a * b where a is below zero, otherwise a */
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

FV_SCALAR float fv_activate(fv_activation activation, float x)
{
    switch (activation.kind) {
    case FV_ACT_CLIP: return fv_clip(x, activation.alpha, activation.beta);
    case FV_ACT_LEAKY_RELU: return x < 0.0f ? activation.alpha * x : x;
    case FV_ACT_SIGMOID: return 1.0f / (1.0f + expf(-x));
    case FV_ACT_TANH: return tanhf(x);
    case FV_ACT_HARD_SIGMOID: return fv_clip(activation.alpha * x + activation.beta, 0.0f, 1.0f);
    case FV_ACT_HARD_SWISH: return x * fv_clip(x * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f);
    case FV_ACT_RSQRT: return 1.0f / sqrtf(x);
    default: return x;
    }
}

FV_SCALAR float fv_combine(fv_binary_kind kind, float a, float b)
{
    switch (kind) {
    case FV_ADD: return a + b;
    case FV_SUBTRACT: return a - b;
    case FV_MULTIPLY: return a * b;
    case FV_DIVIDE: return a / b;
    case FV_MAXIMUM: return a > b || isnan(a) ? a : b;
    case FV_MINIMUM: return a < b || isnan(a) ? a : b;
    default: return a < 0.0f ? a * b : a;
    }
}

#endif
