/* All lenses, cameras and boards in one fit. */
#ifndef FV_CALIBRATE_JOINT_H
#define FV_CALIBRATE_JOINT_H

#include "calibrate/place.h"

/* Places the cameras as fv_place_cameras does, and refines everything but lenses that were given.
 * Sightings that do not fit are marked and taken out of the list. */
fv_status fv_fit_jointly(fv_calibration *calibration, fv_error *err);

/* Changes the world. `to_old` takes the new one's points to the old. */
void fv_move_world(fv_calibration *calibration, fv_rigid to_old);

#endif
