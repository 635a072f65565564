#include "rig/scene.h"

#include <stdlib.h>

fv_scene *fv_scene_create(void)
{
    return calloc(1, sizeof(fv_scene));
}

void fv_scene_free(fv_scene *scene)
{
    if (scene) free(scene->people);
    free(scene);
}

size_t fv_scene_count(const fv_scene *scene)
{
    return scene ? scene->count : 0;
}

fv_skeleton fv_scene_skeleton(const fv_scene *scene)
{
    return scene ? scene->skeleton : FV_SKELETON_NATIVE;
}

const fv_skeleton_info *fv_scene_set(const fv_scene *scene, fv_part_set set)
{
    if ((unsigned)set >= FV_SET_COUNT || !scene->has_set[set]) return NULL;
    return set == FV_SET_BODY ? fv_skeleton_describe(scene->skeleton) : fv_part_set_describe(set);
}

int64_t fv_scene_id(const fv_scene *scene, size_t person)
{
    return person < fv_scene_count(scene) ? scene->people[person].id : -1;
}

const fv_world_point *fv_scene_parts(const fv_scene *scene, size_t person, fv_part_set set)
{
    if (person >= fv_scene_count(scene) || !fv_scene_set(scene, set)) return NULL;
    return scene->people[person].parts[set];
}

int32_t fv_scene_match(const fv_scene *scene, size_t person, size_t view)
{
    if (person >= fv_scene_count(scene) || view >= FV_RIG_MAX_CAMERAS) return -1;
    return scene->people[person].matches[view];
}

float fv_scene_error(const fv_scene *scene, size_t person)
{
    return person < fv_scene_count(scene) ? scene->people[person].error : 0;
}
