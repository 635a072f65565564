/* One corner of a chessboard, looked at with knowledge of where its neighbours should be. */
#ifndef FV_CALIBRATE_CORNER_H
#define FV_CALIBRATE_CORNER_H

#include "calibrate/levels.h"

/* In pixels of the picture. */
typedef struct fv_corner {
    double at[2];
    double steps[2][2]; /* to the next corner along each of the grid's axes */
} fv_corner;

/* Moves a guess onto the corner near it. Gives 0 if there is none; otherwise 1 if the square
 * between its two steps is bright, and -1 if that is dark. */
int fv_corner_probe(const fv_grey_levels *levels, fv_corner *corner);

/* The same from the nearest part of its squares, for a good guess where glare or the picture's
 * border spoils the rest. */
int fv_corner_probe_closely(const fv_grey_levels *levels, fv_corner *corner);

/* The blur of the edge that leaves the corner along `axis`, as a Gaussian's sigma in pixels. */
double fv_corner_blur(const fv_grey_levels *levels, const fv_corner *corner, int axis);

/* Finds a probed corner's place as exactly as the picture allows. */
void fv_corner_refine(const fv_grey_levels *levels, fv_corner *corner, double blur);

/* The least distance between opposite sides of its squares. */
double fv_corner_spacing(const fv_corner *corner);

#endif
