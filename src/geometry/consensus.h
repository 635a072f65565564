/* The robust fit of a 3x3 matrix to pairs of points, whatever the matrix means. */
#ifndef FV_GEOMETRY_CONSENSUS_H
#define FV_GEOMETRY_CONSENSUS_H

#include "geometry/algebra.h"

#include <foveal/geometry.h>

enum { FV_MAX_SAMPLE = 5, FV_MAX_SOLUTIONS = 10, FV_MAX_FREEDOM = 9 };

/* In the model's own coordinates, which are of the order of 1. */
typedef struct fv_pair {
    double x, y, to_x, to_y;
} fv_pair;

/* A pair's one or two residuals, and their slopes along the elements of the matrix. */
typedef struct fv_residuals {
    int count;
    double values[2], slopes[2][9];
} fv_residuals;

typedef struct fv_model {
    int sample_size, freedom;
    float default_threshold;
    /* The matrices that fit a sample exactly; gives their count. */
    int (*solve)(const fv_pair *sample, fv_mat3 solutions[FV_MAX_SOLUTIONS]);
    void (*squared_errors)(const fv_mat3 *matrix, const fv_pair *pairs, size_t count,
                           double *errors);
    fv_residuals (*residuals)(const fv_mat3 *matrix, const fv_pair *pair);
    /* The ways in which the matrix can change, and the valid matrix after a step along them. */
    void (*directions)(const fv_mat3 *matrix, fv_mat3 directions[FV_MAX_FREEDOM]);
    fv_mat3 (*stepped)(const fv_mat3 *matrix, const double *step);
} fv_model;

typedef struct fv_fit {
    const fv_model *model;
    fv_fit_options options;
    fv_pair *pairs; /* the finite ones: in pixels at first, for the caller to convert */
    size_t *indices, count;
    double *errors;
    double threshold; /* in the model's coordinates */
} fv_fit;

/* Checks the arguments that all fits share, and clears the inliers. */
fv_status fv_fit_begin(fv_fit *fit, const fv_model *model, const fv_point *from, const fv_point *to,
                       size_t count, const fv_fit_options *options, uint8_t *inliers,
                       size_t *inlier_count, fv_error *err);

/* Finds the best matrix, and leaves only its inliers in the fit. False if there is none. */
bool fv_fit_search(fv_fit *fit, double units_per_pixel, fv_mat3 *best);

/* Reports the pairs that are left as the inliers, and frees the fit. */
void fv_fit_end(fv_fit *fit, uint8_t *inliers, size_t *inlier_count);

/* Moves `matrix` towards the least robust cost. Errors past `reach` have no say. */
void fv_fit_refine(const fv_fit *fit, double reach, int steps, fv_mat3 *matrix);

#endif
