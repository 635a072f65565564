#include "ops/conv/cpu/indirect.h"

#include <string.h>

static const float zeros[FV_MOST_RUN_DEPTH];

/* For a run that starts at column `left`, and is not wholly on the image. */
static const float *edge_run(const fv_patches *in, const float *line, int64_t left, int64_t taps,
                             float **spare)
{
    const int64_t first = fv_max(left, 0), end = fv_min(left + taps, in->x.in);
    if (first >= end) return zeros;
    const size_t tap_bytes = (size_t)in->channels * sizeof(float);
    float *run = memset(*spare, 0, (size_t)taps * tap_bytes);
    memcpy(run + (first - left) * in->channels, line + first * in->pitch,
           (size_t)(end - first) * tap_bytes);
    *spare += taps * in->channels;
    return run;
}

/* For `count` outputs along a row. */
static void point_along(const fv_patches *in, const float *line, int64_t left, int64_t count,
                        int64_t taps, const float **runs, float **spare)
{
    const int64_t stride = in->x.stride, step = stride * in->pitch;
    int64_t first = 0, end = count;
    for (; first < end && left + first * stride < 0; first++)
        runs[first] = edge_run(in, line, left + first * stride, taps, spare);
    for (; end > first && left + (end - 1) * stride + taps > in->x.in; end--)
        runs[end - 1] = edge_run(in, line, left + (end - 1) * stride, taps, spare);
    for (int64_t at = (left + first * stride) * in->pitch; first < end; at += step)
        runs[first++] = line + at;
}

void fv_point_at_patches(const fv_patches *in, fv_span pixels, fv_span filter_rows,
                         int64_t run_taps, const float **runs, float *spare)
{
    for (int64_t pixel = pixels.first, count; pixel < pixels.end; pixel += count) {
        const int64_t row = pixel / in->x.out, column = pixel % in->x.out;
        const int64_t top = row / in->y.out * in->y.in, output_y = row % in->y.out;
        const float **to = runs + (pixel - pixels.first);
        count = fv_min(pixels.end - pixel, in->x.out - column);
        for (int64_t ky = filter_rows.first; ky < filter_rows.end; ky++) {
            const int64_t y = fv_sweep_position(&in->y, output_y, ky);
            for (int64_t kx = 0; kx < in->x.taps; kx += run_taps, to += pixels.end - pixels.first)
                if (y >= 0 && y < in->y.in)
                    point_along(in, in->images + (top + y) * in->x.in * in->pitch,
                                fv_sweep_position(&in->x, column, kx), count, run_taps, to, &spare);
                else
                    for (int64_t i = 0; i < count; i++) to[i] = zeros;
        }
    }
}
