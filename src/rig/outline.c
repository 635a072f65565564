#include "rig/outline.h"

#include <string.h>

#define COST_OF_A_SWAP 0.03f /* metres for each part, or a stride would equal half of one */

fv_outline_places fv_outline_places_in(fv_skeleton skeleton)
{
    static const char *const names[FV_OUTLINE_PARTS / 2] = {"Eye", "Shoulder", "Elbow", "Wrist",
                                                            "Hip", "Knee",     "Ankle"};
    const fv_skeleton_info *info = fv_skeleton_describe(skeleton);
    fv_outline_places places;
    memset(&places, -1, sizeof places);
    for (int8_t part = 0; info && part < info->part_count; part++)
        for (int i = 0; i < FV_OUTLINE_PARTS; i++) {
            const char *name = info->part_names[part];
            if (name[0] == "LR"[i % 2] && !strcmp(name + 1, names[i / 2])) places.parts[i] = part;
        }
    return places;
}

int fv_outline_look(fv_outline *outline, const fv_camera *camera, float min_score)
{
    int seen = 0;
    for (int i = 0; i < FV_OUTLINE_PARTS; i++) {
        outline->parts[i] = fv_sight_of(camera, outline->keypoints[i], min_score);
        seen += outline->parts[i].score > 0;
    }
    return seen;
}

int fv_outlines_of(const fv_people *people, const fv_camera *camera, float min_score, int most,
                   fv_outline *outlines)
{
    if (!people) return 0;
    const fv_outline_places places = fv_outline_places_in(fv_people_skeleton(people));
    int count = 0;
    for (size_t person = 0; person < fv_people_count(people) && count < most; person++) {
        const fv_keypoint *body = fv_people_keypoints(people, person);
        fv_outline *outline = &outlines[count];
        *outline = (fv_outline){.person = (int32_t)person};
        for (int i = 0; i < FV_OUTLINE_PARTS; i++)
            if (places.parts[i] >= 0) outline->keypoints[i] = body[places.parts[i]];
        count += fv_outline_look(outline, camera, min_score) >= FV_OUTLINE_LEAST_SHARED;
    }
    return count;
}

/* A pair of twins in two views. */
typedef struct pairing {
    float gaps, weight;
    int count;
    fv_spot spots[2];
} pairing;

static pairing pair_twins(const fv_sight a[2], const fv_sight b[2], int swap)
{
    pairing p = {0};
    for (int side = 0; side < 2; side++) {
        const float weight = a[side].score * b[side ^ swap].score;
        if (!weight) continue;
        const float gap =
            fv_sights_gap(&a[side], &b[side ^ swap], p.spots[side].at) + COST_OF_A_SWAP * swap;
        p.spots[side].score = gap < FV_OUTLINE_FAR ? weight : 0;
        p.gaps += weight * (gap < FV_OUTLINE_FAR ? gap : FV_OUTLINE_FAR);
        p.weight += weight;
        p.count++;
    }
    return p;
}

float fv_outlines_gap(const fv_outline *a, const fv_outline *b, fv_spot spots[FV_OUTLINE_PARTS])
{
    float gaps = 0, weight = 0;
    int count = 0;
    for (int part = 0; part < FV_OUTLINE_PARTS; part += 2) {
        pairing best = pair_twins(a->parts + part, b->parts + part, 0);
        if (best.gaps > COST_OF_A_SWAP * best.weight) {
            const pairing crossed = pair_twins(a->parts + part, b->parts + part, 1);
            if (crossed.gaps * best.weight < best.gaps * crossed.weight) best = crossed;
        }
        if (spots) memcpy(spots + part, best.spots, sizeof best.spots);
        gaps += best.gaps;
        weight += best.weight;
        count += best.count;
    }
    return count < FV_OUTLINE_LEAST_SHARED ? FV_OUTLINE_FAR : gaps / weight;
}

float fv_spots_distance(const fv_spot a[FV_OUTLINE_PARTS], const fv_spot b[FV_OUTLINE_PARTS])
{
    float sum = 0, count = 0;
    for (int part = 0; part < FV_OUTLINE_PARTS; part++) {
        if (!a[part].score || !b[part].score) continue;
        const fv_spot *twin = &b[part ^ 1];
        sum += fminf(fv_distance(a[part].at, b[part].at),
                     twin->score ? fv_distance(a[part].at, twin->at) : INFINITY);
        count++;
    }
    return count ? sum / count : INFINITY;
}

fv_spot fv_spots_middle(const fv_spot *spots, int count)
{
    fv_spot middle = {0};
    for (const fv_spot *spot = spots; spot < spots + count; spot++) {
        if (!spot->score) continue;
        middle.score++;
        for (int axis = 0; axis < 3; axis++)
            middle.at[axis] += (spot->at[axis] - middle.at[axis]) / middle.score;
    }
    return middle;
}
