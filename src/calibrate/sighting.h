/* A whole board in one picture of one camera. */
#ifndef FV_CALIBRATE_SIGHTING_H
#define FV_CALIBRATE_SIGHTING_H

#include "calibrate/board.h"

enum { FV_MAX_CALIBRATED_CAMERAS = 32, FV_NO_MOMENT = -1 };

typedef enum fv_verdict {
    FV_SIGHTING_USED,
    FV_SIGHTING_MISFIT,   /* its error is far above that of the camera's other pictures */
    FV_SIGHTING_ELSEWHERE /* the other cameras saw the board in another place */
} fv_verdict;

typedef struct fv_sighting {
    int32_t camera;
    int32_t moment; /* the same for pictures of the board in one place; or FV_NO_MOMENT */
    fv_point *corners;
    fv_rigid pose; /* from the board to the camera */
    double error;  /* root mean square of the distances to where the fit puts the corners, pixels */
    fv_verdict verdict;
} fv_sighting;

/* Those of one moment follow one another. */
typedef struct fv_sightings {
    fv_sighting **at;
    size_t count;
} fv_sightings;

/* Just past the last that shares the moment of the one at `first`. */
size_t fv_moment_end(fv_sightings list, size_t first);

/* Takes out of the list those that are no longer used. Gives how many. */
size_t fv_keep_used(fv_sightings *list);

/* The root mean square of their errors. */
double fv_sightings_error(fv_sightings list);

/* Where the fit puts a corner. False if that is behind the camera. */
bool fv_sighting_project(const fv_board *board, const fv_camera *camera, const fv_rigid *pose,
                         int corner, double pixel[2]);

/* In degrees, between the directions that two boards face. */
double fv_tilt_between(const fv_rigid *a, const fv_rigid *b);

#endif
