/* A camera's focal lengths, centre and distortion, from its own pictures of a board. */
#ifndef FV_CALIBRATE_LENS_H
#define FV_CALIBRATE_LENS_H

#include "calibrate/sighting.h"

#include <foveal/core.h>

enum { FV_MIN_LENS_VIEWS = 3 };

typedef struct fv_lens_fit {
    int32_t coefficients; /* 4, 5 or 8. Before the fit, 0 leaves the choice to it; after, a lens
                             with 0 is one that was given, and stays as it is. */
    double focal_doubt;   /* the standard error of the focal length, as a share of it */
} fv_lens_fit;

/* `camera` comes with its size. Sets the poses and errors of the sightings, all of which are its
 * own, and takes misfits out of the list.
 * Errors: FV_ERR_FORMAT if the pictures do not tell the lens. */
fv_status fv_fit_lens(const fv_board *board, fv_sightings *sightings, fv_camera *camera,
                      fv_lens_fit *fit, fv_error *err);

/* Whether the model spreads rays evenly out to the picture's corners, without a fold or a pole. */
bool fv_lens_reaches_corners(const fv_camera *camera);

/* The error above which a picture is a misfit, where `usual` is the median. */
double fv_misfit_limit(const fv_camera *camera, double usual);

#endif
