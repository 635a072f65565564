#ifndef FV_OPS_CPU_BLEND_SIMD_H
#define FV_OPS_CPU_BLEND_SIMD_H

#include "core/arith.h"
#include "ops/cpu/blend.h"

enum { BLEND_VECTORS = 4 }; /* sums under way at once */

FV_INLINE void blend_vectors(const fv_blend *blend, int64_t at, int vectors, int lanes,
                             bool maximum)
{
    fv_vec totals[BLEND_VECTORS];
    float *to = blend->to + at;
    FV_UNROLL
    for (int64_t v = 0; v < vectors; v++)
        totals[v] =
            blend->resumes ? fv_vec_load_some(to + v * FV_LANES, lanes) : fv_vec_all(blend->start);
    for (int i = 0; i < blend->count; i++) {
        const fv_vec weight = fv_vec_all(blend->weights[i]);
        FV_UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const fv_vec value = fv_vec_load_some(blend->rows[i] + at + v * FV_LANES, lanes);
            totals[v] = maximum ? fv_vec_max(value * weight, totals[v])
                                : fv_vec_fma(value, weight, totals[v]);
        }
    }
    FV_UNROLL
    for (int64_t v = 0; v < vectors; v++) fv_vec_store_some(to + v * FV_LANES, totals[v], lanes);
}

void FV_SIMD_NAME(fv_blend_rows)(const fv_blend *blend)
{
    const int64_t wide = (int64_t)BLEND_VECTORS * FV_LANES;
    int64_t at = 0;
    for (; !blend->maximum && at + wide <= blend->length; at += wide)
        blend_vectors(blend, at, BLEND_VECTORS, FV_LANES, false);
    for (; at < blend->length; at += FV_LANES)
        blend_vectors(blend, at, 1, (int)fv_min(blend->length - at, FV_LANES), blend->maximum);
}

#endif
