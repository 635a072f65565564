#ifndef FV_POSE_OPTIONS_H
#define FV_POSE_OPTIONS_H

#include <foveal/pose.h>

enum {
    FV_POSE_MAX_TILE_LEVELS = 4,
    FV_POSE_MAX_NET_SIDE = 4096,
    FV_POSE_MAX_SCALES = 8,
    FV_POSE_MAX_UPSAMPLING = 16,
    FV_POSE_MAX_CROP_SIDE = 2048,
    FV_POSE_MAX_HAND_SCALES = 32,
    FV_POSE_MAX_BATCH = 32,
    FV_POSE_MAX_GIVEN = 4096 /* people with squares */
};

/* The caller's options (or NULL) over the defaults, checked. */
fv_status fv_pose_options_read(const fv_pose_options *given, fv_pose_options *options,
                               fv_error *err);
fv_status fv_pose_given_read(const fv_pose_given *from, fv_pose_given *given, fv_error *err);

#endif
