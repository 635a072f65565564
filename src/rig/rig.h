/* What the program needs beyond <foveal/rig.h>. */
#ifndef FV_RIG_RIG_H
#define FV_RIG_RIG_H

#include "rig/camera.h"

#include <foveal/rig.h>

/* As fv_rig_add_camera. Where the camera has a size, keypoints outside it are not used. */
fv_status fv_rig_add(fv_rig *rig, const fv_camera *camera, fv_error *err);

#endif
