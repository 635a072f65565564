/* Follows points from one frame to the next by pyramidal Lucas-Kanade, as OpenCV's
 * calcOpticalFlowPyrLK does. */
#ifndef FOVEAL_FLOW_H
#define FOVEAL_FLOW_H

#include <foveal/context.h>
#include <foveal/geometry.h>
#include <foveal/image.h>

typedef struct fv_flow_options {
    uint32_t size;
    int32_t window;       /* its side, 3 to 127; larger is steadier and slower; default 21 */
    int32_t max_level;    /* halvings of the image; each doubles the reach; default 3 */
    int32_t iterations;   /* at most, on each level; default 30 */
    float epsilon;        /* stop at a step shorter than this many pixels; default 0.01 */
    float min_eigenvalue; /* lose points with less texture, in OpenCV's units; default 1e-4 */
    int32_t use_guess;    /* start from the places in `to`; default 0 */
} fv_flow_options;

FV_API void fv_flow_options_init(fv_flow_options *options, size_t size);

/* Finds where the points `from` of `previous` lie in `next`, an image of the same size. found[i] is
 * 0 where a point's window left the image or has too little texture. `errors` may be NULL; it gets
 * the mean absolute difference of grey between the two windows. `to` may be `from`.
 * It runs on the context's CPU threads, so the images must be in host or pinned memory. Any number
 * of threads may call it at once. */
FV_API fv_status fv_flow_track(fv_context *context, const fv_image *previous, const fv_image *next,
                               const fv_point *from, size_t count, const fv_flow_options *options,
                               fv_point *to, uint8_t *found, float *errors, fv_error *err);

#endif
