/* The time offsets between videos that were started by hand, from how a board moves in them. */
#ifndef FV_CALIBRATE_CLOCKS_H
#define FV_CALIBRATE_CLOCKS_H

#include "calibrate/place.h"
#include "calibrate/track.h"

/* `tracks` has one for each camera, which may be empty; the lenses are known. Sets each `start`.
 * Errors: FV_ERR_FORMAT if a video has no movement in common with the others. */
fv_status fv_align_tracks(const fv_calibration *calibration, fv_board_track *tracks, fv_error *err);

#endif
