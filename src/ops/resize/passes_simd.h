/* The kernels of one pass of a resize. */
#ifndef FV_OPS_RESIZE_PASSES_SIMD_H
#define FV_OPS_RESIZE_PASSES_SIMD_H

#include "ops/resize/resize_cpu.h"

FV_INLINE void filter_vectors(fv_resize_filter f, const float *from, int64_t step, float *to,
                              float outside, int vectors, int lanes)
{
    fv_vec sums[4];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) sums[v] = fv_vec_all(f.count ? 0 : outside);
    for (int32_t tap = 0; tap < f.count; tap++, from += step) {
        const fv_vec weight = fv_vec_all(f.weights[tap]);
        FV_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = fv_vec_fma(fv_vec_load_some(from + v * FV_LANES, lanes), weight, sums[v]);
    }
    FV_UNROLL
    for (int v = 0; v < vectors; v++) fv_vec_store_some(to + v * FV_LANES, sums[v], lanes);
}

void FV_SIMD_NAME(fv_resize_down)(const fv_resize_part *given)
{
    const fv_resize_part p = *given;
    const fv_resize_pass pass = *p.pass;
    for (int64_t i = p.span.first; i < p.span.end; i++)
        for (int64_t row = 0; row < pass.rows; row++) {
            const fv_resize_filter f = p.filters[i];
            const int64_t step = pass.steps[FV_PASS_FROM];
            const float *from = p.from + f.first * step + row * pass.pitches[FV_PASS_FROM];
            float *to = p.to + i * pass.steps[FV_PASS_TO] + row * pass.pitches[FV_PASS_TO];
            int64_t at = 0;
            for (; at + 4 * FV_LANES <= pass.columns; at += 4 * FV_LANES)
                filter_vectors(f, from + at, step, to + at, p.outside, 4, FV_LANES);
            for (; at < pass.columns; at += FV_LANES)
                filter_vectors(f, from + at, step, to + at, p.outside, 1,
                               (int)fv_min(pass.columns - at, FV_LANES));
        }
}

/* Gives each of `lines` a lane, for a vector's worth of their inputs from `first`. */
FV_INLINE void turn_lines(const fv_resize_part *p, int64_t line, int lines, int64_t first,
                          fv_vec *turned)
{
    const int64_t pitch = p->pass->outer_strides[FV_PASS_FROM];
    const int lanes = (int)fv_min(p->pass->axis.in - first, FV_LANES);
    fv_vec square[FV_LANES];
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++)
        square[i] = fv_vec_load_some(p->from + (line + (i < lines ? i : 0)) * pitch + first, lanes);
    fv_vec_transpose(square);
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++) turned[i] = square[i];
}

static void resize_lines(const fv_resize_part *p, int64_t line, int lines)
{
    const int64_t outputs = p->pass->axis.out, pitch = p->pass->outer_strides[FV_PASS_TO];
    fv_vec ring[FV_RESIZE_RING];
    int64_t turned = 0; /* the ring holds the inputs before this */
    for (int64_t first = 0; first < outputs; first += FV_LANES) {
        const int lanes = (int)fv_min(outputs - first, FV_LANES);
        fv_vec square[FV_LANES] = {0};
        for (int i = 0; i < lanes; i++) {
            const fv_resize_filter f = p->filters[first + i];
            turned = fv_max(turned, f.first & -FV_LANES);
            for (; turned < f.first + f.count; turned += FV_LANES)
                turn_lines(p, line, lines, turned, ring + (turned & (FV_RESIZE_RING - 1)));
            fv_vec sum = fv_vec_all(f.count ? 0 : p->outside);
            for (int32_t tap = 0; tap < f.count; tap++)
                sum = fv_vec_fma(ring[(f.first + tap) & (FV_RESIZE_RING - 1)],
                                 fv_vec_all(f.weights[tap]), sum);
            square[i] = sum;
        }
        fv_vec_transpose(square);
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            if (i < lines) fv_vec_store_some(p->to + (line + i) * pitch + first, square[i], lanes);
    }
}

void FV_SIMD_NAME(fv_resize_across)(const fv_resize_part *p)
{
    for (int64_t line = p->span.first; line < p->span.end; line += FV_LANES)
        resize_lines(p, line, (int)fv_min(p->span.end - line, FV_LANES));
}

#endif
