/* First poses of several cameras, from boards that two or more of them saw in one place. */
#ifndef FV_CALIBRATE_PLACE_H
#define FV_CALIBRATE_PLACE_H

#include "calibrate/lens.h"

typedef struct fv_calibration {
    fv_board board;
    fv_camera *cameras;
    fv_lens_fit *lenses;
    const char **names;
    int32_t camera_count;
    fv_sightings sightings;
} fv_calibration;

/* From 0 where two poses of the board in a camera's frame agree, to 1 and more where they cannot be
 * the same. Takes the best of the board's turns, and puts that of `seen` in `turn`. */
double fv_poses_differ(const fv_board *board, const fv_rigid *expected, const fv_rigid *seen,
                       int *turn);

/* Every sighting has its pose. The first camera becomes the origin, the corners of one moment get
 * one order, and sightings that disagree are marked and taken out of the list.
 * Errors: FV_ERR_FORMAT if the pictures do not tell where a camera is. */
fv_status fv_place_cameras(fv_calibration *calibration, fv_error *err);

#endif
