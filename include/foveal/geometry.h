/* The geometry between two views, from matched points of which many may be wrong.
 *
 * from[i] and to[i] are a pair, in pixels; pairs that are not finite are ignored. Finding no model
 * is not an error: there are then no inliers, and the result is all zeros. `inliers` gets 1 or 0
 * for each pair, and may be NULL. Matrices are row-major. The same arguments give the same bytes,
 * and any number of threads may call these at once. */
#ifndef FOVEAL_GEOMETRY_H
#define FOVEAL_GEOMETRY_H

#include <foveal/core.h>

typedef struct fv_point {
    float x, y;
} fv_point;

typedef struct fv_fit_options {
    uint32_t size;
    /* An inlier's largest error in pixels. Default 0: 3 for a homography, 1 for a motion. */
    float threshold;
    float confidence;       /* stop once this sure to have seen the best model; default 0.999 */
    int32_t max_iterations; /* more copes with fewer inliers; default 10,000 */
    uint64_t seed;          /* default 0 */
} fv_fit_options;

FV_API void fv_fit_options_init(fv_fit_options *options, size_t size);

/* The homography that takes `from` to `to`, scaled so that its last element is 1 unless that is 0.
 * It needs 4 pairs. The error is the distance in the second image. */
FV_API fv_status fv_fit_homography(const fv_point *from, const fv_point *to, size_t count,
                                   const fv_fit_options *options, double matrix[9],
                                   uint8_t *inliers, size_t *inlier_count, fv_error *err);

/* A camera without distortion, in pixels. */
typedef struct fv_pinhole {
    double fx, fy, cx, cy;
} fv_pinhole;

/* A point X of the first camera's frame is rotation * X + translation in the second's. */
typedef struct fv_motion {
    double essential[9]; /* the translation's cross-product matrix times the rotation */
    double rotation[9];
    double translation[3]; /* of length 1, as two views do not show scale */
} fv_motion;

/* The motion between the cameras of `from` and `to`. It needs 5 pairs, and depth: for a plane or a
 * camera that only turns, fit a homography. The error is Sampson's distance. */
FV_API fv_status fv_fit_motion(const fv_point *from, const fv_point *to, size_t count,
                               const fv_pinhole cameras[2], const fv_fit_options *options,
                               fv_motion *motion, uint8_t *inliers, size_t *inlier_count,
                               fv_error *err);

#endif
