/* People in 3-D, from what several calibrated cameras see at one instant. See docs/rig.md.
 *
 * A rig remembers whom it has seen, so make one for each recording, and use it from one thread at a
 * time. */
#ifndef FOVEAL_RIG_H
#define FOVEAL_RIG_H

#include <foveal/pose.h>

#define FV_RIG_MAX_CAMERAS 32

typedef struct fv_rig fv_rig;
typedef struct fv_scene fv_scene;

typedef struct fv_rig_options {
    uint32_t size;
    float min_score;   /* keypoints that score less are not used; default 0.3 */
    int32_t min_views; /* that must agree on a point; more is safer, and leaves gaps; default 2 */
    float patience;    /* the seconds for which someone unseen keeps their id; default 1.5 */
} fv_rig_options;

FV_API void fv_rig_options_init(fv_rig_options *options, size_t size);
FV_API fv_status fv_rig_create(const fv_rig_options *options, fv_rig **out, fv_error *err);
FV_API void fv_rig_free(fv_rig *rig);

/* Adds the next view, in OpenCV's terms and row by row: the 3x3 camera matrix, the 3x4 [R|t] from
 * the world to the camera in metres, and up to 8 of k1, k2, p1, p2, k3, k4, k5 and k6. */
FV_API fv_status fv_rig_add_camera(fv_rig *rig, const double intrinsics[9],
                                   const double extrinsics[12], const double *distortion,
                                   size_t distortion_count, fv_error *err);

/* views[i] holds the people that camera i saw at `time`, in pixels of its own picture, or is NULL.
 * All have one skeleton. BlazePose also guesses parts outside the picture: set those to zeros.
 * Times are in seconds; one that is not after the last counts as 1/30 s after it. After a failure
 * `scene` is empty. */
FV_API fv_status fv_rig_triangulate(fv_rig *rig, const fv_people *const *views, size_t count,
                                    double time, fv_scene *scene, fv_error *err);

/* Holds one instant's people, in the order of their ids. Passing it to another call reuses its
 * memory. NULL if memory ran out. */
FV_API fv_scene *fv_scene_create(void);
FV_API void fv_scene_free(fv_scene *scene);
FV_API size_t fv_scene_count(const fv_scene *scene);
FV_API fv_skeleton fv_scene_skeleton(const fv_scene *scene);

/* Ids count from 0. -1 past the last person. */
FV_API int64_t fv_scene_id(const fv_scene *scene, size_t person);

/* One person's points, in metres in the cameras' world, each with the mean score of the keypoints
 * that made it. One that was not found is all zeros. NULL past the last person, and for a set that
 * no view has. Valid until the scene is reused or freed. */
FV_API const fv_world_point *fv_scene_parts(const fv_scene *scene, size_t person, fv_part_set set);

/* Which of a view's people this is, or -1. */
FV_API int32_t fv_scene_match(const fv_scene *scene, size_t person, size_t view);

/* The mean distance in pixels from the body's points to the keypoints that made them. */
FV_API float fv_scene_error(const fv_scene *scene, size_t person);

#endif
