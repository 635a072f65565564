#include "people/describe.h"

static json_t *describe_keypoints(const fv_keypoint *points, int32_t count)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        cli_json_append(&list, json_pack("[ooo]", cli_json_number(points[i].x, 3),
                                         cli_json_number(points[i].y, 3),
                                         cli_json_number(points[i].score, 6)));
    return list;
}

json_t *cli_describe_world(const fv_world_point *points, int32_t count)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < count; i++)
        cli_json_append(&list,
                        json_pack("[oooo]", cli_json_number(points[i].x, 5),
                                  cli_json_number(points[i].y, 5), cli_json_number(points[i].z, 5),
                                  cli_json_number(points[i].score, 6)));
    return list;
}

static void add_key(json_t **object, const char *key, json_t *value)
{
    *object = cli_json_merge(*object, json_pack("{so}", key, value));
}

static json_t *describe_person(const fv_people *people, size_t person, int32_t width,
                               int32_t height)
{
    const fv_skeleton_info *skeleton = fv_skeleton_describe(fv_people_skeleton(people));
    const int32_t parts = skeleton ? skeleton->part_count : 0;
    json_t *keys = json_object();
    if (fv_people_id(people, person) >= 0)
        add_key(&keys, "id", json_integer(fv_people_id(people, person)));
    add_key(&keys, "score", cli_json_number(fv_people_score(people, person), 6));
    add_key(&keys, "keypoints", describe_keypoints(fv_people_keypoints(people, person), parts));
    for (fv_part_set set = FV_SET_FACE; set <= FV_SET_RIGHT_HAND; set++) {
        const fv_keypoint *points = fv_people_parts(people, person, set);
        const fv_skeleton_info *info = fv_part_set_describe(set);
        if (points) add_key(&keys, info->name, describe_keypoints(points, info->part_count));
    }
    const fv_world_point *world = fv_people_world(people, person);
    if (world) add_key(&keys, "world", cli_describe_world(world, parts));
    size_t count;
    const uint32_t *runs = fv_people_mask(people, person, &count);
    if (runs) add_key(&keys, "mask", cli_json_mask(runs, count, width, height));
    return keys;
}

json_t *cli_describe_people(const fv_people *people, int32_t width, int32_t height)
{
    const fv_skeleton_info *skeleton = fv_skeleton_describe(fv_people_skeleton(people));
    json_t *list = json_array();
    for (size_t i = 0; i < fv_people_count(people); i++)
        cli_json_append(&list, describe_person(people, i, width, height));
    return json_pack("{ss so}", "skeleton", skeleton ? skeleton->name : "none", "people", list);
}
