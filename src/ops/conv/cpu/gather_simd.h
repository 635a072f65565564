/* Lays patches out as the rows of a matrix, a cache's worth at a time. */
#ifndef FV_OPS_CONV_CPU_GATHER_SIMD_H
#define FV_OPS_CONV_CPU_GATHER_SIMD_H

#include "ops/conv/cpu/kernels.h"

#include <string.h>

/* The matrix is written in order, so a short run may be stored as a whole vector. */
FV_INLINE void copy_run(float *to, const float *from, int64_t count)
{
    if (count < FV_LANES) {
        fv_vec_store(to, fv_vec_load_some(from, (int)count));
        return;
    }
    const int64_t last = count - FV_LANES; /* overlaps the vector before it */
    for (int64_t i = 0; i < last; i += FV_LANES) {
        FV_KEEP(i); /* or this becomes a call of memcpy */
        fv_vec_store(to + i, fv_vec_load(from + i));
    }
    fv_vec_store(to + last, fv_vec_load(from + last));
}

/* For pixels whose patches are `rows` unbroken runs of the image. */
static __attribute__((noinline)) void gather_by_runs(float *to, const float *from, int64_t pixels,
                                                     int64_t pixel_step, int64_t rows,
                                                     int64_t row_step, int64_t run)
{
    if (rows == 3 && run == 9) /* the first layer of most networks */
        for (; pixels; pixels--, from += pixel_step) {
            FV_UNROLL
            for (int i = 0; i < 3; i++, to += 9) copy_run(to, from + i * row_step, 9);
        }
    if (rows == 7 && run == 21) /* and of ResNets */
        for (; pixels; pixels--, from += pixel_step) {
            FV_UNROLL
            for (int i = 0; i < 7; i++, to += 21) copy_run(to, from + i * row_step, 21);
        }
    for (; pixels; pixels--, from += pixel_step)
        for (int64_t i = 0; i < rows; i++, to += run) copy_run(to, from + i * row_step, run);
}

/* For pixels whose taps are all on the image, but do not touch. */
static __attribute__((noinline)) void gather_inside(const fv_patches *in, float *to,
                                                    const float *from, int64_t pixels, int64_t rows)
{
    const int64_t run = in->channels, taps = in->x.taps, pixel_step = in->x.stride * in->pitch;
    const int64_t tap_step = in->x.dilation * in->pitch;
    const int64_t row_step = in->y.dilation * (in->x.in * in->pitch);
    for (; pixels; pixels--, from += pixel_step)
        for (int64_t y = 0; y < rows; y++)
            for (int64_t x = 0; x < taps; x++, to += run) {
                const float *tap = from + y * row_step + x * tap_step;
                fv_fetch_soon((uintptr_t)tap + 128); /* for a later group */
                if (run == FV_LANES)
                    fv_vec_store(to, fv_vec_load(tap));
                else
                    copy_run(to, tap, run);
            }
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
        const bool rows_inside = y >= 0 && y + (rows - 1) * in.y.dilation < in.y.in;
        int64_t left = pixel % in.x.out * in.x.stride - in.x.before;
        for (int64_t done; pixel < end;
             pixel += done, left += done * in.x.stride, matrix += done * rows * run) {
            const int64_t room = in.x.in - 1 - (in.x.taps - 1) * in.x.dilation - left;
            const bool inside = rows_inside && left >= 0 && room >= 0;
            done = inside ? fv_min(end - pixel, room / in.x.stride + 1) : 1;
            if (inside && !taps_touch)
                gather_inside(patches, matrix, image + y * line + left * in.pitch, done, rows);
            else if (inside)
                gather_by_runs(matrix, image + y * line + left * in.pitch, done,
                               in.x.stride * in.pitch, rows, in.y.dilation * line, run);
            else
                gather_by_taps(patches, image, top, left, filter_rows, matrix);
        }
    }
}

static void scale(const fv_patches *in, fv_span pixels, const float *factors, int64_t factor_pitch,
                  float *matrix)
{
    const int64_t area = (int64_t)in->y.in * in->x.in, channels = in->channels, pitch = in->pitch;
    const int64_t whole = channels / FV_LANES * FV_LANES;
    const int rest = (int)(channels - whole);
    const float *from = in->images + pixels.first * pitch;
    for (int64_t pixel = pixels.first; pixel < pixels.end;) {
        const float *own = factors + pixel / area * factor_pitch;
        const int64_t end = fv_min(pixels.end, fv_round_up(pixel + 1, area));
        for (; pixel < end; pixel++, from += pitch, matrix += channels) {
            for (int64_t i = 0; i < whole; i += FV_LANES)
                fv_vec_store(matrix + i, fv_vec_load(from + i) * fv_vec_load(own + i));
            if (rest)
                fv_vec_store(matrix + whole, fv_vec_load_some(from + whole, rest) *
                                                 fv_vec_load_some(own + whole, rest));
        }
    }
}

#endif
