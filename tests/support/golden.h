/* Reading arrays of expected values. */
#ifndef FV_TESTS_GOLDEN_H
#define FV_TESTS_GOLDEN_H

#include "core/file.h"
#include "core/tensor.h"

/* A C-order .npy file of uint8, float16 or float32, as floats that the caller frees. */
float *fv_golden_array(const char *path, fv_shape *shape);

/* A file of C, H, W maps as H, W, C, on the top left of zeros where `width` and `height` are larger
 * than its own. Sides of 0 become its own. The caller frees the values. */
float *fv_golden_maps(const char *path, int32_t *width, int32_t *height, int32_t *channels);

/* The data of the array SET_SUFFIX in an uncompressed .npz file, and its first dimension. */
const uint8_t *fv_golden_packed(const fv_file *file, const char *set, const char *suffix,
                                size_t *rows);

#endif
