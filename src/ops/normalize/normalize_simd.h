#ifndef FV_OPS_NORMALIZE_NORMALIZE_SIMD_H
#define FV_OPS_NORMALIZE_NORMALIZE_SIMD_H

#include "ops/elementwise/functions_simd.h"
#include "ops/normalize/normalize_cpu.h"

/* Sums of distances from `centre`, or of their squares; four at a time, to hide the latency. */
FV_INLINE fv_vec sum_distances(const float *column, int64_t pitch, int64_t rows, int count,
                               fv_vec centre, bool squared)
{
    fv_vec sums[4] = {0};
    for (int64_t row = 0; row < rows; row += 4) {
        FV_UNROLL
        for (int i = 0; i < 4; i++) {
            if (row + i >= rows) continue;
            const fv_vec distance = fv_vec_load_some(column + (row + i) * pitch, count) - centre;
            sums[i] = fv_vec_fma(distance, squared ? distance : fv_vec_all(1), sums[i]);
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void FV_SIMD_NAME(fv_moments)(const fv_view *x, fv_span rows, float *means, float *squares)
{
    const int64_t channels = fv_shape_row_length(&x->shape), n = rows.end - rows.first;
    for (int64_t c = 0; c < channels; c += FV_LANES) {
        const int count = (int)fv_min(channels - c, FV_LANES);
        const float *column = (const float *)x->data + rows.first * x->pitch + c;
        const fv_vec first = fv_vec_load_some(column, count);
        const fv_vec mean =
            first + sum_distances(column, x->pitch, n, count, first, false) / fv_vec_all((float)n);
        fv_vec_store_some(means + c, mean, count);
        fv_vec_store_some(squares + c, sum_distances(column, x->pitch, n, count, mean, true),
                          count);
    }
}

void FV_SIMD_NAME(fv_rescale)(const fv_call *call, fv_span rows, const float *means,
                              const float *factors)
{
    const fv_view x = call->inputs[0], y = *call->output;
    const float *biases = call->inputs[2].data;
    const fv_ramp ramp = fv_ramp_of(call->attrs->normalize.activation);
    const int64_t channels = fv_shape_row_length(&x.shape);
    for (int64_t row = rows.first; row < rows.end; row++)
        for (int64_t c = 0; c < channels; c += FV_LANES) {
            const int count = (int)fv_min(channels - c, FV_LANES);
            const fv_vec value = fv_vec_load_some((const float *)x.data + row * x.pitch + c, count);
            const fv_vec scaled = fv_vec_fma(value - fv_vec_load_some(means + c, count),
                                             fv_vec_load_some(factors + c, count),
                                             fv_vec_load_some(biases + c, count));
            const fv_vec leaked =
                fv_vec_if_less(scaled, fv_vec_all(0), fv_vec_all(ramp.slope) * scaled, scaled);
            fv_vec_store_some((float *)y.data + row * y.pitch + c,
                              fv_vec_clip(leaked, ramp.low, ramp.high), count);
        }
}

#endif
