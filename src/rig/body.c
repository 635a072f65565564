/* How far a sight may miss follows from how well this person's sights cross, so a view that is a
 * little wrong is dropped from precise keypoints, and kept among rough ones. Swaps of left and
 * right are undone first, for each region of the body by itself. */
#include "rig/body.h"

#include "rig/limbs.h"
#include "rig/outline.h"

#include <stdlib.h>

#define LEAST_REACH 0.015f /* metres */
#define MOST_REACH 0.12f
/* For normal noise, the first quartile of the gaps is 0.45 deviations. It stays near that with one
 * view of four wrong, which spoils half of the pairs. */
#define REACH_IN_QUARTILES 10
#define COST_OF_A_SWAP 0.08f /* for each part, where a sight that misses costs up to 1 */
/* Enough to undo one view's swap where the sights cannot tell, but never to swap all views. */
#define COST_OF_A_JUMP (1.5f * COST_OF_A_SWAP)
#define JUMP 0.15f    /* metres */
#define FURTHEST 1.7f /* metres from the body's middle */
enum { MOST_GAPS = 1024, MOST_IN_DOUBT = 4 /* of views that agree on a region */ };

typedef struct work {
    fv_body_views *views;
    const fv_spot *before;
    fv_scene_person *person;
    unsigned swaps[FV_RIG_MAX_CAMERAS]; /* a bit for each region */
    float reach;
} work;

static const fv_keypoint *keypoints_in(const work *w, int view, fv_part_set set)
{
    const int32_t match = w->person->matches[view];
    if (set >= FV_SET_LEFT_HAND && w->swaps[view] >> FV_REGION_ARMS & 1)
        set = set == FV_SET_LEFT_HAND ? FV_SET_RIGHT_HAND : FV_SET_LEFT_HAND;
    return match < 0 ? NULL : fv_people_parts(w->views->people[view], (size_t)match, set);
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static int32_t part_in(const work *w, int view, fv_part_set set, int32_t part)
{
    return set == FV_SET_BODY ? fv_sides_part(&w->views->sides, w->swaps[view], part) : part;
}

static void gather(const work *w, fv_part_set set, int32_t part, fv_sight *sights)
{
    for (int view = 0; view < w->views->count; view++)
        sights[view] = w->views->sights[view][part_in(w, view, set, part)];
}

static float reach_of(const work *w, fv_part_set set, int32_t part_count)
{
    const int views = w->views->count, pairs = views * (views - 1) / 2;
    const int stride = pairs * part_count / MOST_GAPS + 1;
    float gaps[MOST_GAPS];
    size_t count = 0;
    for (int32_t part = 0, turn = 0; part < part_count; part++) {
        /* A head has many parts, and they are far more precise than those of limbs. */
        if (set == FV_SET_BODY && w->views->sides.regions[part] == FV_REGION_HEAD) continue;
        fv_sight sights[FV_RIG_MAX_CAMERAS];
        gather(w, set, part, sights);
        for (int a = 0; a < views; a++)
            for (int b = a + 1; b < views; b++)
                if (sights[a].score && sights[b].score && turn++ % stride == 0)
                    gaps[count++] = fv_sights_gap(&sights[a], &sights[b], NULL);
    }
    if (!count) return MOST_REACH;
    qsort(gaps, count, sizeof *gaps, compare_floats);
    return fminf(fmaxf(REACH_IN_QUARTILES * gaps[count / 4], LEAST_REACH), MOST_REACH);
}

static void look_at(work *w, fv_part_set set, int32_t part_count)
{
    fv_body_views *views = w->views;
    for (int view = 0; view < views->count; view++) {
        const fv_keypoint *keypoints = keypoints_in(w, view, set);
        for (int32_t part = 0; part < part_count; part++)
            views->sights[view][part] =
                keypoints
                    ? fv_sight_of(&views->cameras[view], keypoints[part], views->options->min_score)
                    : (fv_sight){0};
    }
    w->reach = reach_of(w, set, part_count);
}

static fv_crossing cross(const work *w, fv_part_set set, int32_t part)
{
    fv_sight sights[FV_RIG_MAX_CAMERAS];
    gather(w, set, part, sights);
    return fv_triangulate(sights, w->views->count, w->reach,
                          set == FV_SET_BODY && w->before ? &w->before[part] : NULL);
}

/* Clears in `agreeing` the views that miss any of its parts. */
static float cost_of_region(const work *w, int region, uint32_t *agreeing)
{
    const fv_sides *sides = &w->views->sides;
    float swapped = 0, cost = 0;
    for (int view = 0; view < w->views->count; view++)
        swapped += (float)(w->swaps[view] >> region & 1);
    for (int32_t part = 0; part < sides->part_count; part++) {
        if (sides->regions[part] != region || sides->twins[part] == part) continue;
        const fv_crossing crossing = cross(w, FV_SET_BODY, part);
        if (crossing.spot.score) *agreeing &= crossing.used;
        cost += crossing.cost + COST_OF_A_SWAP * swapped;
        if (!w->before || !w->before[part].score) continue;
        const float step = fv_distance(crossing.spot.at, w->before[part].at);
        cost += COST_OF_A_JUMP * (crossing.spot.score ? fminf(step / JUMP, 1) : 1);
    }
    return cost;
}

static void toggle(work *w, int region, uint32_t views)
{
    for (int view = 0; view < w->views->count; view++)
        if (views >> view & 1 && w->person->matches[view] >= 0) w->swaps[view] ^= 1u << region;
}

/* Swaps one view at a time, or all, while that helps. */
static void mend_region(work *w, int region)
{
    const int count = w->views->count;
    uint32_t agreeing = ~0u >> (32 - count);
    float least = cost_of_region(w, region, &agreeing);
    const uint32_t trusted = __builtin_popcount(agreeing) > MOST_IN_DOUBT ? agreeing : 0;
    for (int round = 0; round < count; round++) {
        uint32_t best = 0;
        for (int view = 0; view < count + (round > 0); view++) {
            if (view < count && (w->person->matches[view] < 0 || trusted >> view & 1)) continue;
            const uint32_t trial = view < count ? 1u << view : ~0u;
            toggle(w, region, trial);
            const float cost = cost_of_region(w, region, &agreeing);
            toggle(w, region, trial);
            if (cost < least) best = trial;
            least = fminf(least, cost);
        }
        if (!best) return;
        toggle(w, region, best);
    }
}

static fv_crossing settle(const work *w, fv_part_set set, int32_t part)
{
    const fv_crossing crossing = cross(w, set, part);
    const bool is_sure =
        crossing.spot.score && __builtin_popcount(crossing.used) >= w->views->options->min_views;
    return is_sure ? crossing : (fv_crossing){0};
}

/* Whether a body with that middle can reach the spot, which then is kept. */
static bool keep(const work *w, fv_part_set set, int32_t part, fv_spot spot, fv_spot middle)
{
    if (!spot.score || fv_distance(spot.at, middle.at) > FURTHEST) return false;
    w->person->parts[set][part] = (fv_world_point){spot.at[0], spot.at[1], spot.at[2], spot.score};
    return true;
}

static void add_errors(const work *w, int32_t part, const fv_crossing *crossing)
{
    const float *at = crossing->spot.at;
    fv_scene_person *person = w->person;
    for (int view = 0; view < w->views->count; view++) {
        double pixel[2];
        if (!(crossing->used >> view & 1) ||
            !fv_camera_project(&w->views->cameras[view], (double[]){at[0], at[1], at[2]}, pixel))
            continue;
        const fv_keypoint seen =
            keypoints_in(w, view, FV_SET_BODY)[part_in(w, view, FV_SET_BODY, part)];
        const float error = (float)hypot(pixel[0] - seen.x, pixel[1] - seen.y);
        person->error += (error - person->error) / (float)++person->used;
    }
}

void fv_body_triangulate(fv_body_views *views, const fv_spot *before, fv_scene_person *person,
                         fv_spot body[FV_POSE_MAX_PARTS])
{
    work w = {views, before, person, {0}, 0};
    const int32_t part_count = views->sides.part_count;
    look_at(&w, FV_SET_BODY, part_count);
    for (int region = 0; region < FV_REGION_COUNT; region++) mend_region(&w, region);
    w.reach = reach_of(&w, FV_SET_BODY, part_count);

    fv_crossing crossings[FV_POSE_MAX_PARTS] = {0};
    for (int32_t part = 0; part < FV_POSE_MAX_PARTS; part++) {
        if (part < part_count) crossings[part] = settle(&w, FV_SET_BODY, part);
        body[part] = crossings[part].spot;
    }
    fv_drop_stray_limbs(views->skeleton, body);
    const fv_spot middle = fv_spots_middle(body, part_count);
    for (int32_t part = 0; part < part_count; part++)
        if (keep(&w, FV_SET_BODY, part, body[part], middle))
            add_errors(&w, part, &crossings[part]);
        else
            body[part].score = 0;

    for (fv_part_set set = FV_SET_FACE; set <= FV_SET_RIGHT_HAND; set++) {
        const int32_t count = fv_part_set_describe(set)->part_count;
        look_at(&w, set, count);
        for (int32_t part = 0; part < count; part++)
            keep(&w, set, part, settle(&w, set, part).spot, middle);
    }
}
