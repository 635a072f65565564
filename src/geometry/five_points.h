#ifndef FV_GEOMETRY_FIVE_POINTS_H
#define FV_GEOMETRY_FIVE_POINTS_H

#include "geometry/consensus.h"

/* The essential matrices, at any scale, that five pairs of rays fit exactly. Gives their count. */
int fv_five_points(const fv_pair *sample, fv_mat3 solutions[FV_MAX_SOLUTIONS]);

#endif
