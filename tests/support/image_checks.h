/* Checks of image/ that run on any device. */
#ifndef FV_TESTS_IMAGE_CHECKS_H
#define FV_TESTS_IMAGE_CHECKS_H

#include "image/warp.h"
#include "support/support.h"

/* Noise in guarded memory, and the packed RGB that it stands for, worked out apart from image/. */
typedef struct fv_test_image {
    fv_image image;
    uint8_t *memory, *rgb;
    size_t bytes;
} fv_test_image;

/* With a size, strides, matrix and range picked at random. */
fv_test_image fv_test_image_create(fv_random *random, fv_pixel_format format);
void fv_test_image_free(fv_test_image *test);

/* A copy in another kind of memory. Gives the block to release, or NULL for ordinary memory. */
void *fv_test_image_move(fv_context *context, const fv_test_image *test, fv_memory memory,
                         fv_image *moved);

/* Uploads the image and warps it into `out`, which is ordinary memory. */
void fv_test_warp(fv_context *context, const fv_image *image, const fv_warp_style *style,
                  const fv_affine *maps, size_t count, float *out);

/* Random warps of every format, from `memory`, must give the bytes of the reference on RGB. */
void fv_check_warps(fv_context *context, fv_memory memory, int rounds);

#endif
