#ifndef FV_OPS_ATTENTION_ATTENTION_SIMD_H
#define FV_OPS_ATTENTION_ATTENTION_SIMD_H

#include "core/arith.h"
#include "ops/attention/attention_cpu.h"
#include "ops/elementwise/functions_simd.h"

float FV_SIMD_NAME(fv_weigh_scores)(float *scores, int64_t count, float scale, const float *mask)
{
    static const float lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const fv_vec factor = fv_vec_all(scale), none = fv_vec_all(-INFINITY);
    const int64_t whole = count / FV_LANES * FV_LANES;
    fv_vec best = none;
    for (int64_t i = 0; i < whole; i += FV_LANES) {
        fv_vec x = fv_vec_load(scores + i) * factor;
        if (mask) x += fv_vec_load(mask + i);
        fv_vec_store(scores + i, x);
        best = fv_vec_max(x, best);
    }
    if (whole < count) {
        fv_vec x = fv_vec_load(scores + whole) * factor;
        if (mask) x += fv_vec_load_some(mask + whole, (int)(count - whole));
        x = fv_vec_if_less(fv_vec_load(lanes), fv_vec_all((float)(count - whole)), x, none);
        fv_vec_store(scores + whole, x);
        best = fv_vec_max(x, best);
    }
    float greatest = -INFINITY;
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++) greatest = best[i] > greatest ? best[i] : greatest;
    fv_vec total = fv_vec_all(0);
    for (int64_t i = 0; i < count; i += FV_LANES) {
        /* Smaller weights change no sum, and their products would be slow subnormal numbers. */
        const fv_vec x = fv_vec_load(scores + i) - fv_vec_all(greatest);
        const fv_vec weight = fv_vec_small_exp(fv_vec_if_less(x, fv_vec_all(-60), none, x));
        fv_vec_store(scores + i, weight);
        total += weight;
    }
    return fv_vec_sum(total);
}

#endif
