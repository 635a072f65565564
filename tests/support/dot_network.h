/* A network with the COCO model's maps that is simple enough to know its answers: a blue dot is a
 * neck, a green dot to its right a shoulder, and a red dot below that an elbow. */
#ifndef FV_TESTS_DOT_NETWORK_H
#define FV_TESTS_DOT_NETWORK_H

#include "pose/method.h"
#include "support/support.h"

/* Zero is the default of every field. */
typedef struct fv_dot_design {
    bool channels_first;   /* and scaled as for Caffe; otherwise it takes 0 to 255 */
    int32_t channels;      /* default 57 */
    int32_t stride;        /* default 8 */
    int32_t width, height; /* of an input of fixed size, and a batch of 1 */
} fv_dot_design;

/* With the default options, in float32. The caller frees the graph. */
fv_pose_setup fv_dot_setup(fv_context *context, fv_dot_design design);

/* Checks of OpenPose's whole method that run on any device. */
void fv_check_dots_are_found(fv_context *context);
void fv_check_batches_keep_frames_apart(fv_context *context);
void fv_check_any_image_works(fv_context *context);

#endif
