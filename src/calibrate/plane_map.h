/* The homography that fits pairs of points best by linear least squares. Both sets should lie about
 * the origin, at distances near 1. */
#ifndef FV_CALIBRATE_PLANE_MAP_H
#define FV_CALIBRATE_PLANE_MAP_H

#include "geometry/algebra.h"

/* Zero at first. */
typedef struct fv_plane_sums {
    double at[8][9];
} fv_plane_sums;

void fv_plane_add(fv_plane_sums *sums, const double from[2], const double to[2]);

/* The last element is 1. Where the pairs leave perspective open, there is none. */
bool fv_plane_solve(fv_plane_sums *sums, fv_mat3 *map);

#endif
