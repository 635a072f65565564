/* The parts of an fv_epilogue, for `count` channels from `channel`. */
#ifndef FV_OPS_CONV_CPU_EPILOGUE_SIMD_H
#define FV_OPS_CONV_CPU_EPILOGUE_SIMD_H

#include "ops/conv/cpu/kernels.h"
#include "ops/elementwise/functions_simd.h"

/* Running offsets count a float as so many, as Arm's loads cannot scale one by four. */
#ifdef FV_NEON
enum { PER_FLOAT = sizeof(float) };
#define OFFSET_BY(floats, offset) ((float *)((char *)(floats) + (offset)))
#else
enum { PER_FLOAT = 1 };
#define OFFSET_BY(floats, offset) ((floats) + (offset))
#endif

enum { CACHE_LINE = 64 };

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
    if (epilogue->is_hard_swish) {
        FV_UNROLL
        for (int i = 0; i < n; i++) sums[i] = fv_vec_hard_swish(sums[i]);
    }
    if (epilogue->leaks) {
        FV_UNROLL
        for (int i = 0; i < n; i++)
            sums[i] = fv_vec_if_less(sums[i], fv_vec_all(0), sums[i] * slope, sums[i]);
    }
    if (epilogue->clips) {
#ifdef FV_NEON /* FMAX and FMIN keep a sum's NaN, and must not get one from a limit */
        const fv_vec low = fv_vec_all(fmaxf(epilogue->ramp.low, -INFINITY));
        const fv_vec high = fv_vec_all(fminf(epilogue->ramp.high, INFINITY));
        FV_UNROLL
        for (int i = 0; i < n; i++) sums[i] = vminq_f32(high, vmaxq_f32(low, sums[i]));
#else
        const fv_vec low = fv_vec_all(epilogue->ramp.low), high = fv_vec_all(epilogue->ramp.high);
        FV_UNROLL
        for (int i = 0; i < n; i++) sums[i] = fv_vec_max(low, sums[i]);
        if (epilogue->ramp.high == INFINITY) return;
        FV_UNROLL
        for (int i = 0; i < n; i++) sums[i] = fv_vec_min(high, sums[i]);
#endif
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

FV_INLINE void apply_to_rows(fv_activation function, float *data, int64_t pitch, int64_t rows,
                             int64_t columns)
{
    for (; rows; rows--, data += pitch) {
        int64_t i = 0;
        for (; i + FV_LANES <= columns; i += FV_LANES)
            fv_vec_store(data + i, fv_vec_activate(function, fv_vec_load(data + i)));
        if (i == columns) continue;
        const int rest = (int)(columns - i);
        fv_vec_store_some(data + i, fv_vec_activate(function, fv_vec_load_some(data + i, rest)),
                          rest);
    }
}

/* These functions are too long to repeat in every kernel, so they go over what one has just stored,
 * while that is in the first-level cache. */
static __attribute__((noinline)) void apply_function(const fv_epilogue *epilogue, float *data,
                                                     int64_t pitch, int64_t rows, int64_t columns)
{
    const fv_activation f = epilogue->function;
    if (pitch == columns) {
        columns *= rows;
        rows = 1;
    }
#define APPLY(KIND)                                                                        \
    case KIND:                                                                             \
        apply_to_rows((fv_activation){KIND, f.alpha, f.beta}, data, pitch, rows, columns); \
        break;
    switch (f.kind) {
        FV_QUICK_FUNCTIONS(APPLY)
    default: break;
    }
#undef APPLY
}

#endif
