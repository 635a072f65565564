/* Reading one pixel of a frame, and one pixel of a warp: the reference, and the CUDA kernel's body.
 *
 * As in OpenCV's warpAffine, a position is a column term plus a row term, each rounded to 1/1024
 * pixel; their sum is rounded to 1/32. Bilinear weights and sums are then exact in float32, so a
 * rounded result is OpenCV's own. Cubic weights are not cut to 15 bits as OpenCV's are, which now
 * and then makes a difference of one grey level. */
#ifndef FV_IMAGE_SAMPLE_H
#define FV_IMAGE_SAMPLE_H

#include "device/both.h"
#include "image/warp.h"

#include <math.h>

/* Two such terms add up without overflow, and lie far outside any frame. */
#define FV_WARP_TERM_LIMIT 0x1p29

enum { FV_WARP_STEPS = 32, FV_WARPS_PER_LAUNCH = 32 };

typedef struct fv_rgb {
    int32_t red, green, blue;
} fv_rgb;

FV_BOTH fv_rgb fv_yuv_to_rgb(const fv_yuv_factors *factors, int32_t y, int32_t u, int32_t v)
{
    const int32_t luma = (y - factors->black) * factors->luma + 32768;
    u -= 128;
    v -= 128;
    const fv_rgb rgb = {
        fv_clamp_int((luma + factors->red_v * v) >> 16, 0, 255),
        fv_clamp_int((luma + factors->green_u * u + factors->green_v * v) >> 16, 0, 255),
        fv_clamp_int((luma + factors->blue_u * u) >> 16, 0, 255)};
    return rgb;
}

/* A sample as 8 bits. A wide one need not be aligned. */
FV_BOTH int32_t fv_sample_at(const uint8_t *at, int32_t wide_bits)
{
    return wide_bits ? fv_clamp_int((at[0] | at[1] << 8) >> (wide_bits - 8), 0, 255) : at[0];
}

FV_BOTH int32_t fv_channel_sample(const fv_channel *channel, int32_t x, int32_t y)
{
    return fv_sample_at(channel->data + (y >> channel->y_shift) * channel->row_stride +
                            (x >> channel->x_shift) * channel->stride,
                        channel->wide_bits);
}

FV_BOTH fv_rgb fv_frame_pixel(const fv_frame *frame, int32_t x, int32_t y)
{
    const fv_rgb raw = {fv_channel_sample(&frame->channels[0], x, y),
                        fv_channel_sample(&frame->channels[1], x, y),
                        fv_channel_sample(&frame->channels[2], x, y)};
    return frame->is_yuv ? fv_yuv_to_rgb(&frame->yuv, raw.red, raw.green, raw.blue) : raw;
}

/* OpenCV's weights, in 32768ths. */
enum { FV_GREY_RED = 9798, FV_GREY_GREEN = 19235, FV_GREY_BLUE = 3735 };

FV_BOTH int32_t fv_grey(int32_t red, int32_t green, int32_t blue)
{
    return (FV_GREY_RED * red + FV_GREY_GREEN * green + FV_GREY_BLUE * blue + 16384) >> 15;
}

/* A YUV frame's grey is its Y, as it stands. */
FV_BOTH int32_t fv_frame_grey(const fv_frame *frame, int32_t x, int32_t y)
{
    const int32_t first = fv_channel_sample(&frame->channels[0], x, y);
    if (frame->is_yuv) return first;
    return fv_grey(first, fv_channel_sample(&frame->channels[1], x, y),
                   fv_channel_sample(&frame->channels[2], x, y));
}

/* In 1/1024 pixel. NaN goes to the lower limit. */
FV_BOTH int32_t fv_warp_term(double pixels)
{
    const double scaled = pixels * 1024;
    if (!(scaled > -FV_WARP_TERM_LIMIT)) return -(int32_t)FV_WARP_TERM_LIMIT;
    return (int32_t)rint(scaled < FV_WARP_TERM_LIMIT ? scaled : FV_WARP_TERM_LIMIT);
}

/* Includes the half step that rounds the sum. */
FV_BOTH int32_t fv_warp_row_term(double per_row, double origin, int32_t y)
{
    return fv_warp_term(FV_DOUBLE_PRODUCT(per_row, y) + origin) + 16;
}

/* The weight of one of 2 or 4 taps, at `step` 32nds past the left middle one. Every product here is
 * exact, so fusing changes nothing. */
FV_BOTH float fv_warp_weight(int taps, int tap, int32_t step)
{
    const float fraction = (float)step / FV_WARP_STEPS;
    if (taps == 2) return tap ? fraction : 1 - fraction;
    const float t = tap < 2 ? fraction : 1 - fraction;
    if (tap == 0 || tap == 3) return -0.75f * t * (t - 1) * (t - 1);
    return (1.25f * t - 2.25f) * t * t + 1;
}

FV_BOTH float fv_warp_finish(const fv_warp_style *style, float value)
{
    if (style->round) value = (float)fv_clamp_int((int32_t)(value + 0.5f), 0, 255);
    return FV_PRODUCT(value, style->scale) + style->offset;
}

/* `taps` is 4 for a cubic style and otherwise 2: a constant, so that the loops unroll. */
FV_BOTH void fv_warp_pixel(const fv_frame *frame, const fv_warp_style *style, const fv_affine *map,
                           int taps, int32_t x, int32_t y, float *out)
{
    const int32_t u = (fv_warp_term(map->xx * x) + fv_warp_row_term(map->xy, map->x0, y)) >> 5;
    const int32_t v = (fv_warp_term(map->yx * x) + fv_warp_row_term(map->yy, map->y0, y)) >> 5;
    float red = 0, green = 0, blue = 0;
    for (int j = 0; j < taps; j++) {
        for (int i = 0; i < taps; i++) {
            const int32_t tap_x = (u >> 5) + i + 1 - taps / 2, tap_y = (v >> 5) + j + 1 - taps / 2;
            const int32_t near_x = fv_clamp_int(tap_x, 0, frame->width - 1);
            const int32_t near_y = fv_clamp_int(tap_y, 0, frame->height - 1);
            const bool counts = style->replicate || (near_x == tap_x && near_y == tap_y);
            const float weight = counts ? FV_PRODUCT(fv_warp_weight(taps, i, u & 31),
                                                     fv_warp_weight(taps, j, v & 31))
                                        : 0;
            const fv_rgb pixel = fv_frame_pixel(frame, near_x, near_y);
            red += FV_PRODUCT(weight, (float)pixel.red);
            green += FV_PRODUCT(weight, (float)pixel.green);
            blue += FV_PRODUCT(weight, (float)pixel.blue);
        }
    }
    out[0] = fv_warp_finish(style, style->bgr ? blue : red);
    out[1] = fv_warp_finish(style, green);
    out[2] = fv_warp_finish(style, style->bgr ? red : blue);
}

/* Writes row `y` of one warp. Reads nothing outside the channels' ranges. Variants match exactly.
 */
typedef void fv_warp_row_fn(const fv_frame *frame, const fv_warp_style *style, const fv_affine *map,
                            int32_t y, float *out);
fv_warp_row_fn fv_warp_row_ref, fv_warp_row_avx2, fv_warp_row_avx512, fv_warp_row_neon;

typedef struct fv_warp_args {
    fv_frame frame;
    fv_warp_style style;
    float *out;
    fv_affine maps[FV_WARPS_PER_LAUNCH];
} fv_warp_args;

enum { FV_WARP_BLOCK_WIDTH = 32, FV_WARP_BLOCK_HEIGHT = 8 };

#endif
