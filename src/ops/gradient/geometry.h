/* The convolution or pool that a gradient belongs to. Both C and CUDA read this file. */
#ifndef FV_OPS_GRADIENT_GEOMETRY_H
#define FV_OPS_GRADIENT_GEOMETRY_H

#include "ops/window.h"

/* A filter is a matrix with a row for each tap and each of a group's input channels, and a column
 * for each output channel. */
typedef struct fv_gradient_geometry {
    fv_sweep down, across;
    int32_t batch, pixels; /* of dy, in all its images */
    int32_t groups, group_in, group_out;
    int32_t rows, columns;
} fv_gradient_geometry;

#endif
