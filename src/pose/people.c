#include "pose/people.h"

#include "core/region.h"
#include "pose/skeleton.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct fv_people {
    fv_skeleton skeleton;
    size_t count, parts;
    fv_keypoint *keypoints;
    float *scores, *maps;
    size_t keypoint_capacity, score_capacity, map_capacity;
    int32_t map_dims[3]; /* zeros without maps */
};

fv_people *fv_people_create(void)
{
    return calloc(1, sizeof(fv_people));
}

void fv_people_free(fv_people *people)
{
    if (!people) return;
    free(people->keypoints);
    free(people->scores);
    free(people->maps);
    free(people);
}

size_t fv_people_count(const fv_people *people)
{
    return people ? people->count : 0;
}

fv_skeleton fv_people_skeleton(const fv_people *people)
{
    return people ? people->skeleton : FV_SKELETON_NATIVE;
}

float fv_people_score(const fv_people *people, size_t person)
{
    return person < fv_people_count(people) ? people->scores[person] : 0;
}

const fv_keypoint *fv_people_keypoints(const fv_people *people, size_t person)
{
    return person < fv_people_count(people) ? people->keypoints + person * people->parts : NULL;
}

const float *fv_people_maps(const fv_people *people, int32_t dims[3])
{
    for (int axis = 0; dims && axis < 3; axis++) dims[axis] = people ? people->map_dims[axis] : 0;
    return people && people->map_dims[0] ? people->maps : NULL;
}

void fv_people_reset(fv_people *people, fv_skeleton skeleton)
{
    const fv_skeleton_info *info = fv_skeleton_describe(skeleton);
    people->skeleton = skeleton;
    people->parts = info ? (size_t)info->part_count : 0;
    people->count = 0;
    memset(people->map_dims, 0, sizeof people->map_dims);
}

static bool reserve_keypoints(fv_people *people, size_t count)
{
    return fv_grow(&people->keypoints, &people->keypoint_capacity, count, sizeof(fv_keypoint));
}

fv_keypoint *fv_people_add(fv_people *people, float score)
{
    const size_t person = people->count;
    if (!reserve_keypoints(people, (person + 1) * people->parts) ||
        !fv_grow(&people->scores, &people->score_capacity, person + 1, sizeof(float)))
        return NULL;
    people->scores[people->count++] = score;
    fv_keypoint *keypoints = people->keypoints + person * people->parts;
    return memset(keypoints, 0, people->parts * sizeof *keypoints);
}

float *fv_people_add_maps(fv_people *people, int32_t channels, int32_t height, int32_t width)
{
    const size_t count = (size_t)channels * (size_t)height * (size_t)width;
    if (!fv_grow(&people->maps, &people->map_capacity, count, sizeof(float))) return NULL;
    memcpy(people->map_dims, (int32_t[]){channels, height, width}, sizeof people->map_dims);
    return people->maps;
}

/* OpenPose's rank: the score times the root of the area of the box round the confident parts. */
static float prominence(const fv_people *people, size_t person)
{
    const fv_keypoint *keypoints = fv_people_keypoints(people, person);
    float left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (size_t part = 0; part < people->parts; part++) {
        if (!(keypoints[part].score > 0.05f)) continue;
        left = fminf(left, keypoints[part].x);
        right = fmaxf(right, keypoints[part].x);
        top = fminf(top, keypoints[part].y);
        bottom = fmaxf(bottom, keypoints[part].y);
    }
    return left <= right ? people->scores[person] * sqrtf((right - left) * (bottom - top)) : 0;
}

/* Of equals, the last. */
static size_t least_prominent(const fv_people *people)
{
    size_t least = 0;
    float lowest = INFINITY;
    for (size_t person = 0; person < people->count; person++) {
        const float value = prominence(people, person);
        if (value > lowest) continue;
        lowest = value;
        least = person;
    }
    return least;
}

void fv_people_keep_best(fv_people *people, size_t count)
{
    while (people->count > count) {
        const size_t gone = least_prominent(people), later = --people->count - gone;
        fv_keypoint *keypoints = people->keypoints + gone * people->parts;
        memmove(keypoints, keypoints + people->parts, later * people->parts * sizeof *keypoints);
        memmove(people->scores + gone, people->scores + gone + 1, later * sizeof(float));
    }
}

bool fv_people_convert(fv_people *people, fv_skeleton skeleton)
{
    if (skeleton == people->skeleton) return true;
    const size_t parts = (size_t)fv_skeleton_describe(skeleton)->part_count;
    if (!reserve_keypoints(people, people->count * parts)) return false;
    for (size_t i = 0; i < people->count; i++) {
        /* In place: people who grow move from the back, so that none is overwritten unread. */
        const size_t person = parts > people->parts ? people->count - 1 - i : i;
        fv_keypoint given[FV_POSE_MAX_PARTS];
        memcpy(given, fv_people_keypoints(people, person), people->parts * sizeof *given);
        fv_skeleton_convert(people->skeleton, given, skeleton, people->keypoints + person * parts);
    }
    people->skeleton = skeleton;
    people->parts = parts;
    return true;
}
