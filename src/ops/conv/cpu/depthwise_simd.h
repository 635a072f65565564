/* Depthwise convolution: a vector of channels, for a few pixels along a row. Each input is loaded
 * once for all the outputs that it feeds; if the window is dilated, these are as far apart as its
 * taps. The same channels then go down a few rows, whose inputs are mostly in the first-level cache
 * by then. Padding is skipped rather than stored. */
#ifndef FV_OPS_CONV_CPU_DEPTHWISE_SIMD_H
#define FV_OPS_CONV_CPU_DEPTHWISE_SIMD_H

#include "ops/conv/cpu/epilogue_simd.h"
#include "ops/cpu/taps_inside.h"

enum { BLOCK = 8, BLOCK_ROWS = 4, MAX_SLIDING_TAPS = 7 };

/* In place of a count of taps: a window that slides in pieces, or one that does not slide. */
enum { IN_PIECES = -1, ANY_WINDOW = 0, MAX_TAPS_IN_PIECES = 63 - 2 * BLOCK };

/* The part of the window that lies on the image, for one row of outputs. */
typedef struct depthwise_row {
    const float *line, *filter;
    int64_t filter_rows;
} depthwise_row;

typedef struct depthwise_block {
    depthwise_row rows[BLOCK_ROWS];
    int64_t row_count;
    int64_t left;    /* the input column of the first tap */
    int64_t pixel;   /* the first output */
    int64_t spacing; /* of the outputs */
    int outputs;
    uint64_t inside; /* bit i: column left + i * spacing is on the image */
} depthwise_block;

/* A vector of the channels, and where its taps start in the filter. */
typedef struct lanes {
    int64_t channel, weights;
} lanes;

/* Adds so many `taps` of each row of the filter, from `first_tap`. */
FV_INLINE void slide(const fv_patches *in, const depthwise_block *block, const depthwise_row *row,
                     lanes part, fv_vec sums[BLOCK], int first_tap, int taps, int stride,
                     bool whole)
{
    const int64_t pitch = in->pitch, step = pitch * block->spacing;
    const int64_t line_step = in->y.dilation * (in->x.in * pitch);
    uint32_t inside = (uint32_t)(block->inside >> first_tap);
    const float *filter = row->filter + part.weights + first_tap * FV_LANES;
    int64_t start = block->left * pitch + first_tap * step + part.channel;
    for (int64_t y = row->filter_rows; y > 0;
         y--, start += line_step, filter += in->x.taps * FV_LANES) {
#ifdef FV_NEON
        if (!whole) FV_KEEP(inside); /* or each of its bits gets a register */
#endif
        fv_vec weights[MAX_SLIDING_TAPS];
        FV_UNROLL
        for (int t = 0; t < taps; t++) weights[t] = fv_vec_load(filter + t * FV_LANES);
        int64_t at = start * PER_FLOAT;
        FV_UNROLL
        for (int i = 0; i < (BLOCK - 1) * stride + taps; i++, at += step * PER_FLOAT) {
            FV_KEEP(at);
            if (!whole && !(inside >> i & 1)) continue;
            const fv_vec input = fv_vec_load(OFFSET_BY(row->line, at));
            FV_UNROLL
            for (int t = 0; t < taps; t++)
                if (i >= t && (i - t) % stride == 0 && (i - t) / stride < BLOCK)
                    sums[(i - t) / stride] = fv_vec_fma(input, weights[t], sums[(i - t) / stride]);
        }
    }
}

FV_INLINE void slide_in_pieces(const fv_patches *in, const depthwise_block *block,
                               const depthwise_row *row, lanes part, fv_vec sums[BLOCK], int stride)
{
    int tap = 0;
    for (; tap + 4 <= in->x.taps; tap += 4)
        slide(in, block, row, part, sums, tap, 4, stride, false);
    for (; tap + 3 <= in->x.taps; tap += 3)
        slide(in, block, row, part, sums, tap, 3, stride, false);
    for (; tap < in->x.taps; tap++) slide(in, block, row, part, sums, tap, 1, stride, false);
}

FV_INLINE void add_any_taps(const fv_patches *in, const depthwise_block *block,
                            const depthwise_row *row, lanes part, int count, fv_vec sums[BLOCK])
{
    const float *filter = row->filter + part.weights;
    for (int64_t y = 0; y < row->filter_rows; y++) {
        const float *line = row->line + y * in->y.dilation * in->x.in * in->pitch + part.channel;
        for (int64_t t = 0; t < in->x.taps; t++, filter += FV_LANES) {
            const fv_vec weight = fv_vec_load(filter);
            FV_UNROLL
            for (int i = 0; i < BLOCK; i++) {
                const int64_t x = block->left + t * in->x.dilation + (int64_t)i * in->x.stride;
                if (x < 0 || x >= in->x.in) continue;
                sums[i] =
                    fv_vec_fma(fv_vec_load_some(line + x * in->pitch, count), weight, sums[i]);
            }
        }
    }
}

/* Only ANY_WINDOW takes fewer channels than a vector has. */
FV_INLINE void depthwise_channels(const fv_patches *in, const depthwise_block *block,
                                  const fv_conv_output *out, int taps, int stride, bool whole)
{
    const int count = taps ? FV_LANES : (int)fv_min(in->channels, FV_LANES);
    const int outputs = whole ? BLOCK : block->outputs;
    for (int64_t next = 0; next < in->channels; next += FV_LANES) {
        const int64_t channel = fv_min(next, in->channels - count); /* the last vector overlaps */
        const lanes part = {channel, next * in->y.taps * in->x.taps};
        const channel_terms terms = load_terms(&out->epilogue, channel, count);
        for (int64_t r = 0; r < block->row_count; r++) {
            const int64_t pixel = block->pixel + r * in->x.out;
            fv_vec sums[BLOCK];
            FV_UNROLL
            for (int i = 0; i < BLOCK; i++) sums[i] = terms.bias;
            if (taps == IN_PIECES)
                slide_in_pieces(in, block, &block->rows[r], part, sums, stride);
            else if (taps)
                slide(in, block, &block->rows[r], part, sums, 0, taps, stride, whole);
            else
                add_any_taps(in, block, &block->rows[r], part, count, sums);
            add_residual(&out->epilogue, pixel, channel, count, sums, BLOCK, outputs);
            apply_ramp(&out->epilogue, terms.slope, sums, BLOCK);
            store_pixels(out->images + pixel * out->pitch + channel, out->pitch * block->spacing,
                         count, sums, BLOCK, outputs);
        }
    }
}

/* How many of 0, spacing, 2 * spacing and so on are below `end`, up to `most`. */
FV_INLINE int count_before(int64_t end, int64_t spacing, int most)
{
    if (end <= 0 || end >= most * spacing) return end <= 0 ? 0 : most;
    return (int)(spacing == 1 ? end : fv_ceil_div(end, spacing));
}

FV_INLINE void depthwise_rows(const fv_patches *in, const float *filter, const fv_conv_output *out,
                              fv_span rows, int taps, int stride)
{
    const int reach = (BLOCK - 1) * stride + (taps == IN_PIECES ? in->x.taps : taps);
    const int64_t spacing = taps && stride == 1 ? in->x.dilation : 1;
    for (int64_t row = rows.first; row < rows.end; row += BLOCK_ROWS) {
        depthwise_block block = {.row_count = fv_min(BLOCK_ROWS, rows.end - row),
                                 .spacing = spacing};
        for (int64_t r = 0; r < block.row_count; r++) {
            const fv_taps_inside down = fv_taps_inside_at(&in->y, (row + r) % in->y.out);
            const int64_t line = (row + r) / in->y.out * in->y.in + down.input;
            block.rows[r] =
                (depthwise_row){in->images + line * in->x.in * in->pitch,
                                filter + down.first * in->x.taps * FV_LANES, down.count};
        }
        for (int64_t phase = 0; phase < spacing; phase++)
            for (int64_t x = phase; x < in->x.out; x += BLOCK * spacing) {
                block.left = x * in->x.stride - in->x.before;
                block.pixel = row * in->x.out + x;
                block.outputs = count_before(in->x.out - x, spacing, BLOCK);
                block.inside =
                    (UINT64_C(1) << count_before(in->x.in - block.left, spacing, reach)) -
                    (UINT64_C(1) << count_before(-block.left, spacing, reach));
                if (taps > 0 && block.outputs == BLOCK && block.inside == (1u << reach) - 1)
                    depthwise_channels(in, &block, out, taps, stride, true);
                else
                    depthwise_channels(in, &block, out, taps, stride, false);
                for (int64_t r = 0; out->epilogue.function.kind && r < block.row_count; r++)
                    apply_function(&out->epilogue,
                                   out->images + (block.pixel + r * in->x.out) * out->pitch,
                                   out->pitch * spacing, block.outputs, in->channels);
            }
    }
}

static void depthwise(const fv_patches *patches, const float *filter, const fv_conv_output *output,
                      fv_span rows)
{
    /* Copies, which the compiler can tell are not changed by the stores. */
    const fv_patches in = *patches;
    const fv_conv_output out = *output;
    const bool can_slide = in.x.dilation == 1 || (in.x.stride == 1 && !out.epilogue.residual);
    const int taps = can_slide && in.channels >= FV_LANES ? in.x.taps : 0;
    if (taps == 3 && in.x.stride == 1)
        depthwise_rows(&in, filter, &out, rows, 3, 1);
    else if (taps == 3 && in.x.stride == 2)
        depthwise_rows(&in, filter, &out, rows, 3, 2);
    else if (taps == 5 && in.x.stride == 1)
        depthwise_rows(&in, filter, &out, rows, 5, 1);
    else if (taps == 5 && in.x.stride == 2)
        depthwise_rows(&in, filter, &out, rows, 5, 2);
    else if (taps == 7 && in.x.stride == 1)
        depthwise_rows(&in, filter, &out, rows, 7, 1);
    else if (taps && taps <= MAX_TAPS_IN_PIECES && in.x.stride == 1)
        depthwise_rows(&in, filter, &out, rows, IN_PIECES, 1);
    else if (taps && taps <= MAX_TAPS_IN_PIECES && in.x.stride == 2)
        depthwise_rows(&in, filter, &out, rows, IN_PIECES, 2);
    else
        depthwise_rows(&in, filter, &out, rows, ANY_WINDOW, 1);
}

#endif
