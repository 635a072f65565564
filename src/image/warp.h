/* Affine warps of a frame, straight into a network's float32 N, H, W, 3 input.
 *
 * They follow OpenCV's 8-bit warps, on which OpenPose and MediaPipe are built: positions are
 * rounded to 1/32 pixel, and shrinking does not smooth. YUV gives what its conversion to RGB would.
 */
#ifndef FV_IMAGE_WARP_H
#define FV_IMAGE_WARP_H

#include "image/frame.h"

/* Output pixel (x, y) shows the frame at (xx * x + xy * y + x0, yx * x + yy * y + y0). On both
 * sides, pixel centres are at integers. Any values are safe to pass. */
typedef struct fv_affine {
    double xx, xy, x0, yx, yy, y0;
} fv_affine;

/* Zero is the default of all but the size and `scale`. */
typedef struct fv_warp_style {
    int32_t width, height; /* of each output */
    bool cubic;            /* Keys' with a = -0.75; otherwise bilinear */
    bool replicate;        /* repeat the frame's edges; otherwise black lies round it */
    bool bgr;              /* the order of the output's channels; otherwise RGB */
    bool round;            /* to whole values within 0..255, as an 8-bit warp does */
    float scale, offset;   /* last of all: value * scale + offset */
} fv_warp_style;

/* Makes `count` outputs, one for each map, one after another in `out`. `frame` has been through
 * fv_frames_to_device and `out` is in the device's memory. On the CPU this computes, on the
 * context's threads; on CUDA it queues, and `maps` is copied. */
fv_status fv_warp(struct fv_workspace *workspace, const fv_frame *frame, const fv_warp_style *style,
                  const fv_affine *maps, size_t count, float *out, fv_error *err);

#endif
