/* What an fv_scene is inside. */
#ifndef FV_RIG_SCENE_H
#define FV_RIG_SCENE_H

#include "pose/people.h"

#include <foveal/rig.h>

typedef struct fv_scene_person {
    int64_t id;
    int32_t matches[FV_RIG_MAX_CAMERAS];
    int32_t used; /* how many keypoints made the body */
    float error;
    fv_world_point parts[FV_SET_COUNT][FV_FACE_PARTS];
} fv_scene_person;

struct fv_scene {
    fv_skeleton skeleton;
    bool has_set[FV_SET_COUNT];
    fv_scene_person *people;
    size_t count, capacity;
};

/* The parts of a set, or NULL if no view has it. */
const fv_skeleton_info *fv_scene_set(const fv_scene *scene, fv_part_set set);

#endif
