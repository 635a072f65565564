/* A host frame's rows as packed grey: the values of fv_frame_grey. */
#ifndef FV_IMAGE_GREY_H
#define FV_IMAGE_GREY_H

#include "device/simd.h"
#include "image/sample.h"

/* Reads only the frame's own samples, and writes its width. Pick one with FV_SIMD_PICK. */
typedef void fv_grey_row_fn(const fv_frame *frame, int32_t y, uint8_t *out);
FV_SIMD_DECLARE(fv_grey_row_fn, fv_grey_row);

#endif
