/* The activations that a convolution on CUDA takes on besides ramps. Each is a gate between 0 and
 * 1, or x times one. Both C and CUDA read this file. */
#ifndef FV_OPS_CONV_CUDA_GATE_H
#define FV_OPS_CONV_CUDA_GATE_H

#include "ops/elementwise/functions.h"

typedef enum fv_gate_kind {
    FV_GATE_NONE,
    FV_GATE_LINEAR,   /* a * x + b, clipped */
    FV_GATE_LOGISTIC, /* the sigmoid of a * x + b * x^3 */
    FV_GATE_NORMAL    /* the standard normal distribution function */
} fv_gate_kind;

typedef struct fv_gate {
    fv_gate_kind kind;
    bool multiplies;
    float a, b;
} fv_gate;

#ifndef __CUDACC__

static inline fv_gate fv_gate_of(fv_activation f)
{
    switch (f.kind) {
    case FV_ACT_HARD_SIGMOID: return (fv_gate){FV_GATE_LINEAR, false, f.alpha, f.beta};
    case FV_ACT_HARD_SWISH: return (fv_gate){FV_GATE_LINEAR, true, 1.0f / 6.0f, 0.5f};
    case FV_ACT_SIGMOID: return (fv_gate){FV_GATE_LOGISTIC, false, 1.0f, 0.0f};
    case FV_ACT_SWISH: return (fv_gate){FV_GATE_LOGISTIC, true, f.alpha, 0.0f};
    case FV_ACT_GELU_TANH: return (fv_gate){FV_GATE_LOGISTIC, true, 1.59576912f, 0.0713548163f};
    case FV_ACT_GELU: return (fv_gate){FV_GATE_NORMAL, true, 0.0f, 0.0f};
    default: return (fv_gate){0};
    }
}

#else

/* Abramowitz and Stegun's 7.1.26, which is within 1e-7. */
__device__ __forceinline__ float fv_normal_distribution(float x)
{
    const float t = __fdividef(1.0f, 1.0f + 0.231641888f * fabsf(x));
    const float series =
        0.127414796f +
        t * (-0.142248368f + t * (0.710706871f + t * (-0.726576014f + t * 0.530702715f)));
    const float tail = t * series * __expf(-0.5f * x * x);
    return x < 0.0f ? tail : 1.0f - tail;
}

/* No branch depends on a value, and nothing is called: Hopper's sums must stay in their registers.
 */
template <int N> __device__ __forceinline__ void fv_pass_gate(const fv_gate &gate, float *x)
{
    if (gate.kind == FV_GATE_LINEAR) {
#pragma unroll
        for (int i = 0; i < N; i++)
            x[i] = fv_clip(gate.a * x[i] + gate.b, 0.0f, 1.0f) * (gate.multiplies ? x[i] : 1.0f);
    } else if (gate.kind == FV_GATE_LOGISTIC) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const float slope = gate.b != 0.0f ? gate.a + gate.b * x[i] * x[i] : gate.a;
            x[i] = __fdividef(gate.multiplies ? x[i] : 1.0f, 1.0f + __expf(-slope * x[i]));
        }
    } else {
#pragma unroll
        for (int i = 0; i < N; i++) x[i] *= fv_normal_distribution(x[i]);
    }
}

#endif
#endif
