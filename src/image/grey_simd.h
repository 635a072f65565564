/* Frames to grey, in loops that the compiler vectorises once it knows their strides. */
#include "image/grey.h"

#include <string.h>

FV_INLINE void copy_samples(const uint8_t *restrict from, int64_t stride, int32_t wide_bits,
                            int32_t width, uint8_t *restrict out)
{
    for (int64_t x = 0; x < width; x++)
        out[x] = (uint8_t)fv_sample_at(from + x * stride, wide_bits);
}

/* The weights are those of the channels at `first`, `first + step` and `first + 2 * step`. */
FV_INLINE void mix_samples(const uint8_t *restrict first, int64_t stride, int64_t step,
                           int16_t first_weight, int16_t last_weight, int32_t width,
                           uint8_t *restrict out)
{
    for (int64_t x = 0; x < width; x++) {
        const uint8_t *pixel = first + x * stride;
        out[x] = (uint8_t)((first_weight * pixel[0] + FV_GREY_GREEN * pixel[step] +
                            last_weight * pixel[2 * step] + 16384) >>
                           15);
    }
}

static void mix_row(const uint8_t *red, int64_t stride, int64_t step, int32_t width, uint8_t *out)
{
    const uint8_t *first = step < 0 ? red + 2 * step : red;
    const int16_t first_weight = step < 0 ? FV_GREY_BLUE : FV_GREY_RED;
    const int16_t last_weight = step < 0 ? FV_GREY_RED : FV_GREY_BLUE;
    if (step < 0) step = -step;
    if (step == 1 && stride == 3)
        mix_samples(first, 3, 1, first_weight, last_weight, width, out);
    else if (step == 1 && stride == 4)
        mix_samples(first, 4, 1, first_weight, last_weight, width, out);
    else
        mix_samples(first, stride, step, first_weight, last_weight, width, out);
}

void FV_SIMD_NAME(fv_grey_row)(const fv_frame *frame, int32_t y, uint8_t *out)
{
    const fv_channel *channel = &frame->channels[0];
    const uint8_t *from = channel->data + y * channel->row_stride;
    const int64_t step = frame->is_yuv ? 0 : frame->channels[1].data - channel->data;
    if (step)
        mix_row(from, channel->stride, step, frame->width, out);
    else if (channel->stride == 1 && !channel->wide_bits)
        memcpy(out, from, frame->width);
    else if (channel->stride == 2 && !channel->wide_bits)
        copy_samples(from, 2, 0, frame->width, out);
    else if (channel->stride == 2)
        copy_samples(from, 2, channel->wide_bits, frame->width, out);
    else
        copy_samples(from, channel->stride, channel->wide_bits, frame->width, out);
}
