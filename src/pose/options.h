#ifndef FV_POSE_OPTIONS_H
#define FV_POSE_OPTIONS_H

#include <foveal/pose.h>

enum { FV_POSE_MAX_TILE_LEVELS = 4, FV_POSE_MAX_NET_SIDE = 4096 };

/* The caller's options (or NULL) over the defaults, checked. */
fv_status fv_pose_options_read(const fv_pose_options *given, fv_pose_options *options,
                               fv_error *err);

#endif
