/* The arithmetic that decides ORB's bytes, compiled for the CPU and into the CUDA kernels. Each
 * operation is rounded by itself and in OpenCV's order; only an explicit fmaf is fused. */
#ifndef FV_ORB_FORMULAS_H
#define FV_ORB_FORMULAS_H

#include "image/sample.h"
#include "orb/geometry.h"

#include <math.h>

/* The 7-tap Gaussian of sigma 2, by distance from its centre. Rows: G3 times the leftmost pixel,
 * then fmaf from left to right. Columns: G0 times the centre, then fmaf of each pair's sum. */
#define FV_ORB_G0 0x1.ba95cp-3f
#define FV_ORB_G1 0x1.869472p-3f
#define FV_ORB_G2 0x1.0c70fcp-3f
#define FV_ORB_G3 0x1.1f5f62p-4f

/* ORB-SLAM3's, in 256ths: a pixel is (the sum over both axes + 32768) >> 16. */
enum { FV_ORB_W0 = 56, FV_ORB_W1 = 48, FV_ORB_W2 = 34, FV_ORB_W3 = 18 };

/* Outside a level, pixels mirror without repeating the edge. */
FV_BOTH int32_t fv_orb_mirror(int32_t index, int32_t side)
{
    if (index >= 0 && index < side) return index;
    if (side == 1) return 0;
    const int32_t period = 2 * side - 2, within = (index < 0 ? -index : index) % period;
    return within < side ? within : period - within;
}

/* An output sample blends input samples `index` and `index + 1`. The second has no weight where it
 * would lie outside. */
typedef struct fv_orb_tap {
    int32_t index;
    int16_t first, second;
} fv_orb_tap;

/* `step` is the input samples for each output one, from fv_orb_resize_step. The weights are in
 * 256ths, or in 2048ths with `spread`. */
FV_BOTH double fv_orb_resize_step(int32_t from, int32_t to)
{
    return 1 / ((double)to / from);
}

FV_BOTH fv_orb_tap fv_orb_resize_tap(double step, int32_t from, int32_t at, bool spread)
{
    double position = FV_DOUBLE_PRODUCT(step, at + 0.5) - 0.5;
    if (spread) position = (float)position;
    const double whole = floor(position);
    const double part = whole < 0 || whole >= from - 1 ? 0 : position - whole;
    fv_orb_tap tap;
    tap.index = fv_clamp_int((int32_t)whole, 0, from - 1);
    tap.second = (int16_t)rint(part * (spread ? 2048 : 256));
    tap.first = (int16_t)(spread ? (int32_t)rintf((1 - (float)part) * 2048) : 256 - tap.second);
    return tap;
}

/* `upper` and `lower` are two rows' weighted sums along x, and `down` is the tap along y. */
FV_BOTH int32_t fv_orb_resize_blend(int32_t upper, int32_t lower, fv_orb_tap down, bool spread)
{
    if (!spread) return (upper * down.first + lower * down.second + 32768) >> 16;
    return (((down.first * (upper >> 4)) >> 16) + ((down.second * (lower >> 4)) >> 16) + 2) >> 2;
}

/* From the sums of gx * gx, gy * gy and gx * gy of Sobel's derivatives over 7x7 pixels. */
FV_BOTH float fv_orb_harris(int32_t xx, int32_t yy, int32_t xy)
{
    const float a = (float)xx, b = (float)yy, c = (float)xy, trace = a + b;
    const float determinant = FV_PRODUCT(a, b) - FV_PRODUCT(c, c);
    return FV_PRODUCT(determinant - FV_PRODUCT(FV_PRODUCT(0.04f, trace), trace), 0x1.bb9da2p-52f);
}

/* In degrees, from the disc's sums of u * pixel and v * pixel: OpenCV's fastAtan2. */
FV_BOTH float fv_orb_angle(int32_t x_moment, int32_t y_moment)
{
    const float x = fabsf((float)x_moment), y = fabsf((float)y_moment);
    const float ratio = (x < y ? x : y) / ((x < y ? y : x) + 0x1p-52f);
    const float square = FV_PRODUCT(ratio, ratio);
    float angle = FV_PRODUCT(-0x1.4515b2p+1f, square) + 0x1.1d3f7ep+3f;
    angle = FV_PRODUCT(angle, square) - 0x1.2aaddcp+4f;
    angle = FV_PRODUCT(angle, square) + 0x1.ca44dep+5f;
    angle = FV_PRODUCT(angle, ratio);
    if (y > x) angle = 90 - angle;
    if (x_moment < 0) angle = 180 - angle;
    return y_moment < 0 ? 360 - angle : angle;
}

typedef struct fv_orb_rotation {
    float cosine, sine;
} fv_orb_rotation;

/* The cosine and sine in double, rounded to float, for angles up to a million degrees. These are
 * Taylor's series, because the host's and the GPU's libraries need not agree to the last bit. */
FV_BOTH fv_orb_rotation fv_orb_rotation_by(float degrees)
{
    const double radians = FV_PRODUCT(degrees, 0x1.1df46ap-6f);
    const double quarters = rint(FV_DOUBLE_PRODUCT(radians, 0x1.45f306dc9c883p-1));
    const double rest = (radians - FV_DOUBLE_PRODUCT(quarters, 0x1.921fb544p+0)) -
                        FV_DOUBLE_PRODUCT(quarters, 0x1.0b4611a626331p-34);
    const double square = FV_DOUBLE_PRODUCT(rest, rest);
    double cosine = 1, sine = 1;
#define FV_ORB_TERM(n)                                                                        \
    cosine = 1 - FV_DOUBLE_PRODUCT(cosine, FV_DOUBLE_PRODUCT(square, 1.0 / ((n) * ((n)-1)))); \
    sine = 1 - FV_DOUBLE_PRODUCT(sine, FV_DOUBLE_PRODUCT(square, 1.0 / ((n) * ((n) + 1))))
    FV_ORB_TERM(16);
    FV_ORB_TERM(14);
    FV_ORB_TERM(12);
    FV_ORB_TERM(10);
    FV_ORB_TERM(8);
    FV_ORB_TERM(6);
    FV_ORB_TERM(4);
    FV_ORB_TERM(2);
#undef FV_ORB_TERM
    const float c = (float)cosine, s = (float)FV_DOUBLE_PRODUCT(sine, rest);
    const int32_t quarter = (int32_t)quarters;
    const float sign = quarter & 2 ? -1.0f : 1.0f;
    const fv_orb_rotation rotation = {sign * (quarter & 1 ? -s : c), sign * (quarter & 1 ? c : s)};
    return rotation;
}

FV_BOTH int32_t fv_orb_rotated_x(fv_orb_rotation by, float x, float y)
{
    return (int32_t)rintf(FV_PRODUCT(x, by.cosine) - FV_PRODUCT(y, by.sine));
}

FV_BOTH int32_t fv_orb_rotated_y(fv_orb_rotation by, float x, float y)
{
    return (int32_t)rintf(FV_PRODUCT(x, by.sine) + FV_PRODUCT(y, by.cosine));
}

/* The bit (k = 2) or pair of bits that a group of k samples gives. Group i's lie at bit i or 2 i of
 * the descriptor, counted from the lowest bit of its first byte. */
FV_BOTH uint32_t fv_orb_compare(int32_t k, int32_t a, int32_t b, int32_t c, int32_t d)
{
    const uint32_t first = a < b;
    const int32_t best = first ? b : a;
    if (k == 2) return first;
    if (k == 3) return best < c ? 2 : first;
    return best > (c < d ? d : c) ? first : 2 + (c < d);
}

FV_BOTH float fv_orb_to_image(const fv_orb_axis *axis, int32_t pixel)
{
    return FV_PRODUCT((float)pixel + axis->half, axis->scale) - axis->half;
}

FV_BOTH float fv_orb_to_level(const fv_orb_axis *axis, float position)
{
    return rintf(FV_PRODUCT(position + axis->half, axis->inverse) - axis->half);
}

FV_BOTH fv_feature fv_orb_feature(const fv_orb_level *level, int32_t octave, int32_t x, int32_t y,
                                  float angle, float response)
{
    const fv_feature feature = {fv_orb_to_image(&level->x, x),
                                fv_orb_to_image(&level->y, y),
                                level->size,
                                angle,
                                response,
                                octave};
    return feature;
}

#endif
