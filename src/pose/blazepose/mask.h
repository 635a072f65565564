/* A person's mask: from the landmark network's logits over a crop to run lengths over the frame. */
#ifndef FV_POSE_BLAZEPOSE_MASK_H
#define FV_POSE_BLAZEPOSE_MASK_H

#include "device/threads.h"
#include "image/warp.h"
#include "pose/blazepose/sizes.h"

typedef struct fv_blaze_mask {
    fv_affine crop;                                        /* from its pixels to the frame's */
    int8_t logits[FV_BLAZE_CROP_SIDE][FV_BLAZE_CROP_SIDE]; /* in 16ths */
} fv_blaze_mask;

void fv_blaze_keep_mask(fv_blaze_mask *mask, const fv_affine *crop, const float *logits);

/* Gives the number of COCO's runs for a frame of that size, and writes those that fit.
 * A pixel is inside where the bilinear logit is above 0. */
size_t fv_blaze_mask_runs(const fv_blaze_mask *mask, int32_t width, int32_t height,
                          fv_threads *threads, uint32_t *runs, size_t capacity);

#endif
