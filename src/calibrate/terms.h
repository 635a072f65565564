/* What one sighting adds to the normal equations of a bundle adjustment. */
#ifndef FV_CALIBRATE_TERMS_H
#define FV_CALIBRATE_TERMS_H

#include "calibrate/sighting.h"

/* The unknowns of a camera. A pose has a small turn, and then a shift. */
enum {
    FV_UNKNOWN_FOCAL = 0,
    FV_UNKNOWN_CENTRE = 2,
    FV_UNKNOWN_DISTORTION = 4,
    FV_UNKNOWN_POSE = FV_UNKNOWN_DISTORTION + FV_DISTORTION_COUNT,
    FV_POSE_UNKNOWNS = 6,
    FV_CAMERA_UNKNOWNS = FV_UNKNOWN_POSE + FV_POSE_UNKNOWNS,
    FV_MAX_TERMS = FV_POSE_UNKNOWNS + FV_CAMERA_UNKNOWNS
};

/* Those of a camera that may change. */
typedef struct fv_unknowns {
    int count;
    uint8_t which[FV_CAMERA_UNKNOWNS];
} fv_unknowns;

/* The board's pose comes first, then the camera's unknowns. */
typedef struct fv_terms {
    double normal[FV_MAX_TERMS][FV_MAX_TERMS], pull[FV_MAX_TERMS];
} fv_terms;

/* `place` takes the board to the world; for a board that no other camera saw, to the camera. */
void fv_terms_make(const fv_board *board, const fv_camera *camera, const fv_unknowns *unknowns,
                   const fv_rigid *place, bool is_shared, const fv_point *corners, fv_terms *terms);

void fv_step_camera(fv_camera *camera, const fv_unknowns *unknowns, const double *step);
void fv_step_place(fv_rigid *place, const double step[FV_POSE_UNKNOWNS]);

#endif
