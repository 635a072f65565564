/* Bundle adjustment: moves cameras and boards until the squared reprojection error is least. */
#ifndef FV_CALIBRATE_BUNDLE_H
#define FV_CALIBRATE_BUNDLE_H

#include "calibrate/terms.h"

#include <foveal/core.h>

typedef struct fv_bundle {
    const fv_board *board;
    fv_camera *cameras; /* a sighting's camera is at its number less `first_camera` */
    int32_t first_camera, camera_count;
    const fv_unknowns *unknowns; /* of each camera */
    fv_sightings sightings;
    int max_steps;
    double *focal_doubts; /* NULL, or gets each camera's standard error of fx or fy, as a share */
} fv_bundle;

/* Focal lengths and the first `coefficients` of distortion; with more than 2, the centre too. */
fv_unknowns fv_lens_unknowns(int coefficients);
void fv_add_pose_unknowns(fv_unknowns *unknowns);

/* Starts from the sightings' poses (of a moment, the first one's), and sets poses and errors. It
 * never ends worse than it began. The only error is FV_ERR_MEMORY. */
fv_status fv_adjust(const fv_bundle *bundle, fv_error *err);

#endif
