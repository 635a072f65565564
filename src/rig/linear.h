/* One person's points by OpenPose's rules, for its --3d. docs/openpose.md gives them. */
#ifndef FV_RIG_LINEAR_H
#define FV_RIG_LINEAR_H

#include <foveal/rig.h>

typedef struct fv_linear_view {
    double projection[12]; /* the intrinsics times [R|t] */
    int32_t width, height;
    const fv_keypoint *keypoints; /* NULL if nobody was found */
} fv_linear_view;

/* For up to FV_RIG_MAX_CAMERAS views of up to FV_FACE_PARTS parts. A point scores 1, or is all
 * zeros. */
void fv_triangulate_linearly(const fv_linear_view *views, int count, int min_views,
                             int32_t part_count, fv_world_point *points);

#endif
