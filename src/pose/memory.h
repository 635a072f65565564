/* What a tracker carries from one frame of a video to the next. */
#ifndef FV_POSE_MEMORY_H
#define FV_POSE_MEMORY_H

#include <foveal/pose.h>

#include <stdbool.h>

/* False if it is nothing: any tracker of such a model gives the same for a frame. */
bool fv_pose_has_memory(const fv_pose *pose);

#endif
