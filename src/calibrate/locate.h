/* Where a board is, seen through a known lens. */
#ifndef FV_CALIBRATE_LOCATE_H
#define FV_CALIBRATE_LOCATE_H

#include "calibrate/sighting.h"

#include <foveal/core.h>

/* In closed form, and rough. */
fv_rigid fv_guess_pose(const fv_board *board, const fv_camera *camera, const fv_point *corners);

/* Sets the sighting's pose and error. */
fv_status fv_locate(const fv_board *board, const fv_camera *camera, fv_sighting *sighting,
                    fv_error *err);

#endif
