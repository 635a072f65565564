#ifndef FV_MEDIA_PICTURE_UNDISTORT_H
#define FV_MEDIA_PICTURE_UNDISTORT_H

#include "rig/camera.h"

#include <foveal/media.h>

/* Replaces `*picture` by what a lens of the same intrinsics and no distortion would have seen, as
 * cv::undistort does: bilinearly, and black where the real one saw nothing. */
fv_status fv_picture_undistort(fv_picture **picture, const fv_camera *camera, fv_error *err);

#endif
