/* An image is a view of pixels that the caller owns. Zero is the default of every field, so
 *
 *     fv_image image = {.width = w, .height = h, .format = FV_PIXEL_BGR, .planes = {pixels}};
 *
 * describes a packed frame in host memory. */
#ifndef FOVEAL_IMAGE_H
#define FOVEAL_IMAGE_H

#include <foveal/core.h>

#define FV_MAX_IMAGE_SIDE 32768
#define FV_MAX_IMAGE_PIXELS (1 << 28)

/* Eight bits a sample, except in FV_PIXEL_GREY16. Alpha is ignored. */
typedef enum fv_pixel_format {
    FV_PIXEL_GREY = 1,
    FV_PIXEL_RGB = 2,
    FV_PIXEL_BGR = 3,
    FV_PIXEL_RGBA = 4,
    FV_PIXEL_BGRA = 5,
    FV_PIXEL_NV12 = 6,  /* planes Y and interleaved UV; chroma sides are halved, rounding up */
    FV_PIXEL_I420 = 7,  /* planes Y, U and V, likewise */
    FV_PIXEL_YUYV = 8,  /* one plane of Y0 U Y1 V */
    FV_PIXEL_GREY16 = 9 /* little-endian; read as min(sample >> (sample_bits - 8), 255) */
} fv_pixel_format;

typedef enum fv_yuv_matrix { FV_YUV_BT601 = 0, FV_YUV_BT709 = 1, FV_YUV_BT2020 = 2 } fv_yuv_matrix;
typedef enum fv_yuv_range { FV_YUV_LIMITED = 0, FV_YUV_FULL = 1 } fv_yuv_range;

typedef struct fv_image {
    int32_t width, height;
    fv_pixel_format format;
    fv_memory memory;
    const void *planes[3]; /* the top left sample of each */
    /* Strides are in bytes and may be negative; 0 means packed. */
    int64_t row_strides[3];
    int64_t pixel_stride;   /* grey and RGB formats only */
    int64_t channel_stride; /* RGB formats only; width * height for planar data */
    fv_yuv_matrix yuv_matrix;
    fv_yuv_range yuv_range;
    double time;         /* seconds */
    void *stream;        /* device memory: the CUstream that makes the pixels ready */
    int32_t sample_bits; /* FV_PIXEL_GREY16: how many low bits are in use, 8 to 16; 0 means 16 */
    uint32_t reserved[7];
} fv_image;

#endif
