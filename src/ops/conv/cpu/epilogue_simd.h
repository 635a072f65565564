/* The parts of an fv_epilogue, for `count` channels from `channel`. */
#ifndef FV_OPS_CONV_CPU_EPILOGUE_SIMD_H
#define FV_OPS_CONV_CPU_EPILOGUE_SIMD_H

#include "ops/conv/cpu/kernels.h"

/* What is the same for every pixel. */
typedef struct channel_terms {
    fv_vec bias, slope;
} channel_terms;

FV_INLINE channel_terms load_terms(const fv_epilogue *epilogue, int64_t channel, int count)
{
    channel_terms terms = {fv_vec_all(0), fv_vec_all(epilogue->ramp.slope)};
    if (epilogue->bias) terms.bias = fv_vec_load_some(epilogue->bias + channel, count);
    if (epilogue->slopes) terms.slope = fv_vec_load_some(epilogue->slopes + channel, count);
    return terms;
}

/* Adds the residual of `n` pixels in a row, from `pixel`, of which `valid` exist. */
FV_INLINE void add_residual(const fv_epilogue *epilogue, int64_t pixel, int64_t channel, int count,
                            fv_vec *sums, int n, int valid)
{
    if (channel >= epilogue->residual_channels) return;
    const int64_t pitch = epilogue->residual_pitch;
    const float *from = epilogue->residual + pixel * pitch + channel;
    const int some = (int)fv_min(count, epilogue->residual_channels - channel);
    FV_UNROLL
    for (int i = 0; i < n; i++)
        if (i < valid) sums[i] += fv_vec_load_some(from + i * pitch, some);
}

FV_INLINE void apply_ramp(const fv_epilogue *epilogue, fv_vec slope, fv_vec *sums, int n)
{
    if (epilogue->leaks) {
        FV_UNROLL
        for (int i = 0; i < n; i++)
            sums[i] = fv_vec_if_less(sums[i], fv_vec_all(0), sums[i] * slope, sums[i]);
    }
    if (epilogue->clips) {
        const fv_vec low = fv_vec_all(epilogue->ramp.low), high = fv_vec_all(epilogue->ramp.high);
        FV_UNROLL
        for (int i = 0; i < n; i++) sums[i] = fv_vec_min(high, fv_vec_max(low, sums[i]));
    }
}

FV_INLINE void store_pixels(float *to, int64_t pitch, int count, const fv_vec *values, int n,
                            int valid)
{
    if (count == FV_LANES) {
        FV_UNROLL
        for (int i = 0; i < n; i++)
            if (i < valid) fv_vec_store(to + i * pitch, values[i]);
        return;
    }
    FV_UNROLL
    for (int i = 0; i < n; i++)
        if (i < valid) fv_vec_store_some(to + i * pitch, values[i], count);
}

#endif
