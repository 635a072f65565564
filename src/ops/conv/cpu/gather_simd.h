/* Lays patches out as the rows of a matrix, a cache's worth at a time. */
#ifndef FV_OPS_CONV_CPU_GATHER_SIMD_H
#define FV_OPS_CONV_CPU_GATHER_SIMD_H

#include "ops/conv/cpu/kernels.h"

#include <string.h>

/* The matrix is written in order, so the last store may be a whole one. */
FV_INLINE void copy_run(float *to, const float *from, int64_t count)
{
    int64_t i = 0;
    for (; i + FV_LANES <= count; i += FV_LANES) fv_vec_store(to + i, fv_vec_load(from + i));
    if (i < count) fv_vec_store(to + i, fv_vec_load_some(from + i, (int)(count - i)));
}

static void gather_by_taps(const fv_patches *in, const float *image, int64_t top, int64_t left,
                           fv_span filter_rows, float *to)
{
    for (int64_t ky = filter_rows.first; ky < filter_rows.end; ky++)
        for (int64_t kx = 0; kx < in->x.taps; kx++, to += in->channels) {
            const int64_t y = top + ky * in->y.dilation, x = left + kx * in->x.dilation;
            if (y >= 0 && y < in->y.in && x >= 0 && x < in->x.in)
                copy_run(to, image + (y * in->x.in + x) * in->pitch, in->channels);
            else
                memset(to, 0, (size_t)in->channels * sizeof *to);
        }
}

static void gather(const fv_patches *patches, fv_span pixels, fv_span filter_rows, float *matrix)
{
    const fv_patches in = *patches;
    const int64_t run = (int64_t)in.x.taps * in.channels, line = in.x.in * in.pitch;
    const int64_t rows = filter_rows.end - filter_rows.first;
    const bool taps_touch = in.x.taps == 1 || (in.pitch == in.channels && in.x.dilation == 1);
    for (int64_t pixel = pixels.first; pixel < pixels.end;) {
        const int64_t row = pixel / in.x.out, end = fv_min(pixels.end, (row + 1) * in.x.out);
        const float *image = in.images + row / in.y.out * in.y.in * line;
        const int64_t top = row % in.y.out * in.y.stride - in.y.before;
        const int64_t y = top + filter_rows.first * in.y.dilation;
        const bool whole_runs = taps_touch && y >= 0 && y + (rows - 1) * in.y.dilation < in.y.in;
        int64_t left = pixel % in.x.out * in.x.stride - in.x.before;
        for (; pixel < end; pixel++, left += in.x.stride, matrix += rows * run) {
            if (!whole_runs || left < 0 || left + in.x.taps > in.x.in) {
                gather_by_taps(patches, image, top, left, filter_rows, matrix);
                continue;
            }
            const float *from = image + y * line + left * in.pitch;
            for (int64_t i = 0; i < rows; i++)
                copy_run(matrix + i * run, from + i * in.y.dilation * line, run);
        }
    }
}

#endif
