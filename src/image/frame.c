#include "image/frame.h"

#include "core/arith.h"
#include "core/error.h"
#include "core/options.h"

#include <inttypes.h>
#include <math.h>

/* Keeps every offset within a frame far from overflowing. */
#define MAX_STRIDE ((int64_t)1 << 40)

typedef struct format_layout {
    const char *name;
    int planes;
    bool is_yuv;
    struct {
        int plane, offset, stride, x_shift, y_shift;
    } channels[3];
} format_layout;

static const format_layout layouts[] = {
    [FV_PIXEL_GREY] = {"grey", 1, false, {{0, 0, 1, 0, 0}, {0, 0, 1, 0, 0}, {0, 0, 1, 0, 0}}},
    [FV_PIXEL_RGB] = {"RGB", 1, false, {{0, 0, 3, 0, 0}, {0, 1, 3, 0, 0}, {0, 2, 3, 0, 0}}},
    [FV_PIXEL_BGR] = {"BGR", 1, false, {{0, 2, 3, 0, 0}, {0, 1, 3, 0, 0}, {0, 0, 3, 0, 0}}},
    [FV_PIXEL_RGBA] = {"RGBA", 1, false, {{0, 0, 4, 0, 0}, {0, 1, 4, 0, 0}, {0, 2, 4, 0, 0}}},
    [FV_PIXEL_BGRA] = {"BGRA", 1, false, {{0, 2, 4, 0, 0}, {0, 1, 4, 0, 0}, {0, 0, 4, 0, 0}}},
    [FV_PIXEL_NV12] = {"NV12", 2, true, {{0, 0, 1, 0, 0}, {1, 0, 2, 1, 1}, {1, 1, 2, 1, 1}}},
    [FV_PIXEL_I420] = {"I420", 3, true, {{0, 0, 1, 0, 0}, {1, 0, 1, 1, 1}, {2, 0, 1, 1, 1}}},
    [FV_PIXEL_YUYV] = {"YUYV", 1, true, {{0, 0, 2, 0, 0}, {0, 1, 4, 1, 0}, {0, 3, 4, 1, 0}}},
    [FV_PIXEL_GREY16] = {"16-bit grey",
                         1,
                         false,
                         {{0, 0, 2, 0, 0}, {0, 0, 2, 0, 0}, {0, 0, 2, 0, 0}}},
};

static int32_t fixed_point(double value)
{
    return (int32_t)lround(value * 65536);
}

static fv_yuv_factors yuv_factors(fv_yuv_matrix matrix, fv_yuv_range range)
{
    static const double shares[][2] = {[FV_YUV_BT601] = {0.299, 0.114},
                                       [FV_YUV_BT709] = {0.2126, 0.0722},
                                       [FV_YUV_BT2020] = {0.2627, 0.0593}};
    const double red = shares[matrix][0], blue = shares[matrix][1], green = 1 - red - blue;
    const bool limited = range == FV_YUV_LIMITED;
    const double chroma = limited ? 2 * 255.0 / 224 : 2;
    return (fv_yuv_factors){.black = limited ? 16 : 0,
                            .luma = fixed_point(limited ? 255.0 / 219 : 1),
                            .red_v = fixed_point(chroma * (1 - red)),
                            .green_u = fixed_point(-chroma * (1 - blue) * blue / green),
                            .green_v = fixed_point(-chroma * (1 - red) * red / green),
                            .blue_u = fixed_point(chroma * (1 - blue))};
}

static fv_status check_size(const fv_image *image, fv_error *err)
{
    if (image->width < 1 || image->height < 1)
        return fv_fail(err, FV_ERR_ARGUMENT, "The image is %dx%d, but each side must be 1 or more.",
                       image->width, image->height);
    if (image->width > FV_MAX_IMAGE_SIDE || image->height > FV_MAX_IMAGE_SIDE ||
        (int64_t)image->width * image->height > FV_MAX_IMAGE_PIXELS)
        return fv_fail(err, FV_ERR_LIMIT,
                       "The image is %dx%d, past the limit of %d pixels a side and %d in all. "
                       "Scale it down.",
                       image->width, image->height, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_PIXELS);
    return FV_OK;
}

static fv_status check_choice(const char *field, int value, int first, int last, const char *type,
                              fv_error *err)
{
    if (value >= first && value <= last) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "The image's %s is %d. Set it to one of %s.", field, value,
                   type);
}

static fv_status check_stride(const char *field, int64_t stride, fv_error *err)
{
    if (stride >= -MAX_STRIDE && stride <= MAX_STRIDE) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "The image's %s is %" PRId64 " bytes, which cannot be right. Zero the fields "
                   "that you do not set.",
                   field, stride);
}

static fv_status check_planes(const fv_image *image, const format_layout *layout, fv_error *err)
{
    for (int plane = 0; plane < layout->planes; plane++) {
        if (!image->planes[plane])
            return fv_fail(err, FV_ERR_ARGUMENT, "The %s image needs planes[%d], which is NULL.",
                           layout->name, plane);
        FV_TRY(check_stride("row stride", image->row_strides[plane], err));
    }
    if (layout->is_yuv && (image->pixel_stride || image->channel_stride))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The %s image has a pixel_stride or channel_stride, which only grey and RGB "
                       "formats take. Set both to 0.",
                       layout->name);
    FV_TRY(check_stride("pixel_stride", image->pixel_stride, err));
    return check_stride("channel_stride", image->channel_stride, err);
}

static fv_channel describe_channel(const fv_image *image, const format_layout *layout, int index)
{
    const int plane = layout->channels[index].plane, x_shift = layout->channels[index].x_shift;
    const int64_t channel_stride = image->channel_stride ? image->channel_stride : 1;
    const bool planar = imaxabs(channel_stride) != 1 && image->format != FV_PIXEL_GREY16;
    int64_t stride = planar ? 1 : layout->channels[index].stride;
    if (image->pixel_stride) stride = image->pixel_stride;

    /* A row of YUYV holds whole pairs of pixels. */
    const int64_t width = fv_round_up(image->width, image->format == FV_PIXEL_YUYV ? 2 : 1);
    const int64_t packed_row = fv_ceil_div(width, 1 << x_shift) * imaxabs(stride);
    return (fv_channel){.data = (const uint8_t *)image->planes[plane] +
                                layout->channels[index].offset * channel_stride,
                        .stride = stride,
                        .row_stride =
                            image->row_strides[plane] ? image->row_strides[plane] : packed_row,
                        .x_shift = x_shift,
                        .y_shift = layout->channels[index].y_shift};
}

/* With all 16 bits in use the high bytes are an 8-bit channel, which every fast path takes. */
static fv_status read_as_words(int32_t bits, fv_frame *frame, fv_error *err)
{
    if (bits && (bits < 8 || bits > 16))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The 16-bit image's sample_bits is %d. Give 8 to 16, or 0 for 16.", bits);
    for (int c = 0; c < 3; c++) {
        if (bits && bits < 16)
            frame->channels[c].wide_bits = bits;
        else
            frame->channels[c].data++;
    }
    return FV_OK;
}

/* Catches a stride given in pixels. Views that set pixel_stride may be transposed, and are free. */
static fv_status check_rows(const fv_image *image, const fv_frame *frame, fv_error *err)
{
    if (image->pixel_stride) return FV_OK;
    for (int c = 0; c < 3; c++) {
        const fv_channel *channel = &frame->channels[c];
        const int64_t bytes = fv_ceil_div(frame->width, 1 << channel->x_shift) * channel->stride;
        if (imaxabs(channel->row_stride) < bytes && (frame->height - 1) >> channel->y_shift)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "The image's row stride is %" PRId64 ", but a row takes %" PRId64
                           " bytes. Give strides in bytes, or 0 for packed rows.",
                           channel->row_stride, bytes);
    }
    return FV_OK;
}

fv_status fv_frame_from_image(const fv_image *image, fv_frame *frame, fv_error *err)
{
    if (!image) return fv_fail(err, FV_ERR_ARGUMENT, "The image is NULL.");
    FV_TRY(fv_check_reserved(image->reserved, FV_COUNT_OF(image->reserved), "fv_image", err));
    FV_TRY(check_size(image, err));
    FV_TRY(check_choice("format", image->format, FV_PIXEL_GREY, FV_PIXEL_GREY16, "fv_pixel_format",
                        err));
    FV_TRY(
        check_choice("memory", image->memory, FV_MEMORY_HOST, FV_MEMORY_DEVICE, "fv_memory", err));
    FV_TRY(check_choice("yuv_matrix", image->yuv_matrix, FV_YUV_BT601, FV_YUV_BT2020,
                        "fv_yuv_matrix", err));
    FV_TRY(check_choice("yuv_range", image->yuv_range, FV_YUV_LIMITED, FV_YUV_FULL, "fv_yuv_range",
                        err));
    const format_layout *layout = &layouts[image->format];
    FV_TRY(check_planes(image, layout, err));

    *frame = (fv_frame){.width = image->width,
                        .height = image->height,
                        .is_yuv = layout->is_yuv,
                        .yuv = yuv_factors(image->yuv_matrix, image->yuv_range),
                        .memory = image->memory,
                        .stream = image->stream};
    for (int c = 0; c < 3; c++) frame->channels[c] = describe_channel(image, layout, c);
    if (image->format == FV_PIXEL_GREY16) FV_TRY(read_as_words(image->sample_bits, frame, err));
    return check_rows(image, frame, err);
}

fv_byte_range fv_channel_range(const fv_frame *frame, const fv_channel *channel)
{
    const int64_t across = ((frame->width - 1) >> channel->x_shift) * channel->stride;
    const int64_t down = ((frame->height - 1) >> channel->y_shift) * channel->row_stride;
    return (fv_byte_range){
        channel->data + (fv_min(across, 0) + fv_min(down, 0)),
        channel->data + (fv_max(across, 0) + fv_max(down, 0) + (channel->wide_bits ? 2 : 1))};
}
