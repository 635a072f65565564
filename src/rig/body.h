/* One person's points, from the views that show them. */
#ifndef FV_RIG_BODY_H
#define FV_RIG_BODY_H

#include "rig/point.h"
#include "rig/scene.h"
#include "track/sides.h"

typedef struct fv_body_views {
    const fv_camera *cameras;
    const fv_people *const *people;
    int count;
    const fv_rig_options *options;
    const fv_skeleton_info *skeleton;
    fv_sides sides;
    fv_sight sights[FV_RIG_MAX_CAMERAS][FV_FACE_PARTS]; /* scratch */
} fv_body_views;

/* Fills the rest of a `person` who has only their matches, and `body` with the same points.
 * `before` is their body a moment ago, or NULL. */
void fv_body_triangulate(fv_body_views *views, const fv_spot *before, fv_scene_person *person,
                         fv_spot body[FV_POSE_MAX_PARTS]);

#endif
