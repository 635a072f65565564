/* The cameras of --3d and --frame_undistort, and the person whom they see. */
#ifndef CLI_OPENPOSE_RIG_H
#define CLI_OPENPOSE_RIG_H

#include "openpose/instant.h"

/* Checks the flags, reads the cameras' files if they are needed, and settles `views`. */
fv_status op_rig_plan(cli_call *call, op_settings *settings, fv_error *err);

/* Whether the prepared views have cameras that fit them. */
fv_status op_rig_check_views(const op_source *source, const op_instant *instant, fv_error *err);

/* The intrinsics times [R|t]. */
void op_projection_of(const fv_camera *camera, double projection[12]);

/* Fills the instant's scene from its arranged findings. */
void op_rig_triangulate(const op_settings *settings, op_instant *instant);

#endif
