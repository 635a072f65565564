/* The transforms of Winograd's F(4x4, 3x3), a vector of channels at a time (Lavin and Gray, "Fast
 * Algorithms for Convolutional Neural Networks"). The points are 0, +-5/8, +-3/2 and infinity: with
 * FMA they cost no more than the paper's +-1 and +-2, and lose less to rounding. */
#ifndef FV_OPS_CONV_CPU_WINOGRAD_SIMD_H
#define FV_OPS_CONV_CPU_WINOGRAD_SIMD_H

#include "ops/conv/cpu/epilogue_simd.h"
#include "ops/elementwise/functions_simd.h"

#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

FV_INLINE fv_vec scale_add(float factor, fv_vec scaled, fv_vec added)
{
    return fv_vec_fma(fv_vec_all(factor), scaled, added);
}

FV_INLINE void transform_taps(fv_vec g0, fv_vec g1, fv_vec g2, fv_vec out[FV_TILE_IN])
{
    const fv_vec near_scale = fv_vec_all(1 / (2 * NEAR2 * (NEAR2 - FAR2)));
    const fv_vec far_scale = fv_vec_all(1 / (2 * FAR2 * (FAR2 - NEAR2)));
    const fv_vec near_even = scale_add(NEAR2, g2, g0), far_even = scale_add(FAR2, g2, g0);
    out[0] = g0 * fv_vec_all(1 / (NEAR2 * FAR2));
    out[1] = scale_add(NEAR, g1, near_even) * near_scale;
    out[2] = scale_add(-NEAR, g1, near_even) * near_scale;
    out[3] = scale_add(FAR, g1, far_even) * far_scale;
    out[4] = scale_add(-FAR, g1, far_even) * far_scale;
    out[5] = g2;
}

FV_INLINE void transform_inputs(const fv_vec d[FV_TILE_IN], fv_vec out[FV_TILE_IN])
{
    const fv_vec near_even = scale_add(-FAR2, d[2], d[4]), near_odd = scale_add(-FAR2, d[1], d[3]);
    const fv_vec far_even = scale_add(-NEAR2, d[2], d[4]), far_odd = scale_add(-NEAR2, d[1], d[3]);
    out[0] = scale_add(NEAR2 * FAR2, d[0], scale_add(-NEAR2 - FAR2, d[2], d[4]));
    out[1] = scale_add(NEAR, near_odd, near_even);
    out[2] = scale_add(-NEAR, near_odd, near_even);
    out[3] = scale_add(FAR, far_odd, far_even);
    out[4] = scale_add(-FAR, far_odd, far_even);
    out[5] = scale_add(NEAR2 * FAR2, d[1], scale_add(-NEAR2 - FAR2, d[3], d[5]));
}

FV_INLINE void transform_products(const fv_vec m[FV_TILE_IN], fv_vec out[FV_TILE])
{
    const fv_vec near_even = m[1] + m[2], near_odd = m[1] - m[2];
    const fv_vec far_even = m[3] + m[4], far_odd = m[3] - m[4];
    out[0] = m[0] + near_even + far_even;
    out[1] = scale_add(NEAR, near_odd, far_odd * fv_vec_all(FAR));
    out[2] = scale_add(NEAR2, near_even, far_even * fv_vec_all(FAR2));
    out[3] = scale_add(NEAR2 * NEAR, near_odd, scale_add(FAR2 * FAR, far_odd, m[5]));
}

static void winograd_filter(const float *taps, float *points, int64_t point_pitch)
{
    fv_vec rows[3][FV_TILE_IN], column[FV_TILE_IN];
    for (int y = 0; y < 3; y++, taps += 3 * FV_LANES)
        transform_taps(fv_vec_load(taps), fv_vec_load(taps + FV_LANES),
                       fv_vec_load(taps + 2 * FV_LANES), rows[y]);
    for (int x = 0; x < FV_TILE_IN; x++) {
        transform_taps(rows[0][x], rows[1][x], rows[2][x], column);
        for (int y = 0; y < FV_TILE_IN; y++)
            fv_vec_store(points + (x * FV_TILE_IN + y) * point_pitch, column[y]);
    }
}

/* An image of the batch, and the first output of a tile in it. */
typedef struct tile_place {
    int64_t image, y, x;
} tile_place;

FV_INLINE tile_place place_of_tile(const fv_patches *in, int64_t tile)
{
    const int64_t across = fv_ceil_div(in->x.out, FV_TILE), down = fv_ceil_div(in->y.out, FV_TILE);
    return (tile_place){tile / across / down, tile / across % down * FV_TILE,
                        tile % across * FV_TILE};
}

/* Bit i: start + i is within 0 to size - 1. */
FV_INLINE unsigned tile_inside(int64_t start, int64_t size)
{
    return (1u << fv_clamp(size - start, 0, FV_TILE_IN)) - (1u << fv_clamp(-start, 0, FV_TILE_IN));
}

/* `corner` is an offset into the images, and may lie outside them. */
FV_INLINE void tile_in(const fv_patches *in, int64_t corner, unsigned rows_inside,
                       unsigned columns_inside, int count, float *to, int64_t point_pitch)
{
    fv_vec rows[FV_TILE_IN][FV_TILE_IN], d[FV_TILE_IN], points[FV_TILE_IN];
    FV_UNROLL
    for (int y = 0; y < FV_TILE_IN; y++, corner += in->x.in * in->pitch) {
        const unsigned inside = rows_inside >> y & 1 ? columns_inside : 0;
        FV_KEEP(corner);
        FV_UNROLL
        for (int x = 0; x < FV_TILE_IN; x++)
            d[x] = inside >> x & 1 ? fv_vec_load_some(in->images + (corner + x * in->pitch), count)
                                   : fv_vec_all(0);
        transform_inputs(d, rows[y]);
    }
    int64_t at = 0;
    FV_UNROLL
    for (int x = 0; x < FV_TILE_IN; x++) {
        FV_UNROLL
        for (int y = 0; y < FV_TILE_IN; y++) d[y] = rows[y][x];
        transform_inputs(d, points);
        FV_UNROLL
        for (int y = 0; y < FV_TILE_IN; y++, at += point_pitch) {
            FV_KEEP(at);
            fv_vec_store(to + at, points[y]);
        }
    }
}

static void winograd_in(const fv_patches *patches, fv_span tiles, const fv_tile_matrices *to)
{
    enum { ALL = (1 << FV_TILE_IN) - 1 };
    const fv_patches in = *patches;
    const int64_t point_pitch = to->point_pitch;
    for (int64_t tile = tiles.first; tile < tiles.end; tile++) {
        const tile_place place = place_of_tile(&in, tile);
        const int64_t top = place.y - in.y.before, left = place.x - in.x.before;
        const int64_t corner = ((place.image * in.y.in + top) * in.x.in + left) * in.pitch;
        const unsigned rows = tile_inside(top, in.y.in), columns = tile_inside(left, in.x.in);
        float *row = to->data + (tile - tiles.first) * to->tile_pitch;
        int64_t c = 0;
        if (rows == ALL && columns == ALL)
            for (; c + FV_LANES <= in.channels; c += FV_LANES)
                tile_in(&in, corner + c, ALL, ALL, FV_LANES, row + c, point_pitch);
        for (; c < in.channels; c += FV_LANES)
            tile_in(&in, corner + c, rows, columns, (int)fv_min(FV_LANES, in.channels - c), row + c,
                    point_pitch);
    }
}

FV_INLINE fv_vec largest_of_square(const fv_vec *above, const fv_vec *below)
{
    return fv_vec_combine(FV_MAXIMUM, fv_vec_combine(FV_MAXIMUM, above[0], above[1]),
                          fv_vec_combine(FV_MAXIMUM, below[0], below[1]));
}

/* Writes the part of a tile that is `height` by `width`. */
FV_INLINE void tile_out(const fv_patches *in, const float *from, int64_t point_pitch,
                        tile_place place, int height, int width, int64_t channel, int count,
                        const fv_conv_output *out)
{
    fv_vec columns[FV_TILE_IN][FV_TILE], m[FV_TILE_IN], sums[FV_TILE][FV_TILE];
    int64_t at = 0;
    FV_UNROLL
    for (int x = 0; x < FV_TILE_IN; x++) {
        FV_UNROLL
        for (int y = 0; y < FV_TILE_IN; y++, at += point_pitch) {
            FV_KEEP(at);
            m[y] = fv_vec_load(from + at);
        }
        transform_products(m, columns[x]);
    }
    const fv_vec bias = load_bias(&out->epilogue, channel, count);
    const int64_t first_row = place.image * in->y.out + place.y;
    FV_UNROLL
    for (int y = 0; y < FV_TILE; y++) {
        if (y >= height) break;
        const int64_t pixel = (first_row + y) * in->x.out + place.x;
        FV_UNROLL
        for (int x = 0; x < FV_TILE_IN; x++) m[x] = columns[x][y];
        transform_products(m, sums[y]);
        FV_UNROLL
        for (int x = 0; x < FV_TILE; x++) sums[y][x] += bias;
        add_residual(&out->epilogue, pixel, channel, count, sums[y], FV_TILE, width);
        apply_ramp(&out->epilogue, channel, count, sums[y], FV_TILE);
        if (!out->max_pool) {
            store_pixels(out->images + pixel * out->pitch + channel, out->pitch, count, sums[y],
                         FV_TILE, width);
        } else if (y % 2) {
            const fv_vec pooled[2] = {largest_of_square(sums[y - 1], sums[y]),
                                      largest_of_square(sums[y - 1] + 2, sums[y] + 2)};
            const int64_t small = (first_row + y) / 2 * (in->x.out / 2) + place.x / 2;
            store_pixels(out->images + small * out->pitch + channel, out->pitch, count, pooled, 2,
                         width / 2);
        }
    }
}

static void winograd_out(const fv_patches *patches, const fv_tile_matrices *from, fv_span tiles,
                         fv_span channels, const fv_conv_output *output)
{
    const fv_patches in = *patches;
    const fv_conv_output out = *output;
    const int64_t point_pitch = from->point_pitch;
    for (int64_t tile = tiles.first; tile < tiles.end; tile++) {
        const tile_place place = place_of_tile(&in, tile);
        const int height = (int)fv_min(FV_TILE, in.y.out - place.y);
        const int width = (int)fv_min(FV_TILE, in.x.out - place.x);
        const float *row = from->data + (tile - tiles.first) * from->tile_pitch;
        int64_t c = channels.first;
        if (width == FV_TILE)
            for (; c + FV_LANES <= channels.end; c += FV_LANES, row += FV_LANES)
                tile_out(&in, row, point_pitch, place, height, FV_TILE, c, FV_LANES, &out);
        for (; c < channels.end; c += FV_LANES, row += FV_LANES)
            tile_out(&in, row, point_pitch, place, height, width, c,
                     (int)fv_min(FV_LANES, channels.end - c), &out);
    }
}

#endif
