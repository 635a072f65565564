/* An instant goes from each view's outlines (outline.h) to groups that are one person (group.h),
 * who is recognised (ids.h) and then triangulated (body.h). */
#include "rig/rig.h"

#include "core/error.h"
#include "core/options.h"
#include "core/region.h"
#include "rig/body.h"
#include "rig/group.h"
#include "track/timeline.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_BASELINE 0.001 /* metres */
#define FURTHEST_CAMERA 1e4  /* metres from the origin, where floats still hold millimetres */

struct fv_rig {
    fv_rig_options options;
    fv_camera cameras[FV_RIG_MAX_CAMERAS];
    fv_view_outlines views[FV_RIG_MAX_CAMERAS];
    int count;
    fv_timeline timeline;
    fv_skeleton skeleton; /* of those who are known */
    fv_ids ids;
    fv_grouping grouping;
    fv_arrival arrivals[FV_RIG_MAX_PEOPLE];
    fv_body_views body;
};

static const fv_rig_options defaults = {
    .size = sizeof defaults, .min_score = 0.3f, .min_views = 2, .patience = 1.5f};

void fv_rig_options_init(fv_rig_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

fv_status fv_rig_create(const fv_rig_options *options, fv_rig **out, fv_error *err)
{
    if (!out) return fv_fail_null(err);
    *out = NULL;
    fv_rig_options full = defaults;
    FV_TRY(fv_options_read(&full, sizeof full, options, "fv_rig_options", err));
    if (!(full.min_score >= 0 && full.min_score <= 1))
        return fv_fail(err, FV_ERR_ARGUMENT, "The least score is %g. Give 0 to 1.", full.min_score);
    if (full.min_views < 2)
        return fv_fail(err, FV_ERR_ARGUMENT, "The least count of views is %d. Give 2 or more.",
                       full.min_views);
    if (!(full.patience >= 0))
        return fv_fail(err, FV_ERR_ARGUMENT, "The patience is %g seconds. Give 0 or more.",
                       full.patience);
    *out = calloc(1, sizeof **out);
    if (!*out) return fv_fail_memory(err);
    (*out)->options = full;
    return FV_OK;
}

void fv_rig_free(fv_rig *rig)
{
    if (!rig) return;
    for (int view = 0; view < rig->count; view++) free(rig->views[view].outlines);
    fv_grouping_free(&rig->grouping);
    free(rig);
}

static double distance_between(fv_vec3 a, fv_vec3 b)
{
    return hypot(hypot(a.at[0] - b.at[0], a.at[1] - b.at[1]), a.at[2] - b.at[2]);
}

static bool is_rotation(fv_mat3 m)
{
    const fv_mat3 cofactors = fv_mat3_cofactors(m);
    for (int i = 0; i < 9; i++)
        if (!(fabs(cofactors.at[i] - m.at[i]) < 0.03)) return false;
    return fv_dot(m.at, m.at, 3) > 0.5;
}

static fv_status check_camera(const fv_rig *rig, const fv_camera *c, fv_error *err)
{
    const double lens = fv_dot(c->distortion, c->distortion, FV_DISTORTION_COUNT);
    if (!(c->fx > 0 && c->fy > 0 && c->fx + c->fy < 1e9) ||
        !isfinite(c->cx + c->cy + c->skew + lens))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The intrinsics and distortion must be finite, and the focal lengths (%g "
                       "and %g) above 0.",
                       c->fx, c->fy);
    if (!is_rotation(c->pose.rotation))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The extrinsics do not start with a rotation. Give [R|t], without the "
                       "intrinsics.");
    const fv_vec3 centre = fv_camera_centre(c);
    if (!(distance_between(centre, (fv_vec3){{0}}) < FURTHEST_CAMERA))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The camera is not within 10 km of the origin. Give its place in metres.");
    for (int other = 0; other < rig->count; other++)
        if (distance_between(centre, fv_camera_centre(&rig->cameras[other])) < LEAST_BASELINE)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "The camera stands at the same place as an earlier one. Calibrate where "
                           "the cameras stand, not only their lenses.");
    return FV_OK;
}

fv_status fv_rig_add(fv_rig *rig, const fv_camera *camera, fv_error *err)
{
    if (rig->count == FV_RIG_MAX_CAMERAS)
        return fv_fail(err, FV_ERR_LIMIT, "A rig can have %d cameras. Leave some out.",
                       FV_RIG_MAX_CAMERAS);
    FV_TRY(check_camera(rig, camera, err));
    rig->views[rig->count].outlines = malloc(FV_RIG_MAX_PEOPLE * sizeof(fv_outline));
    if (!rig->views[rig->count].outlines) return fv_fail_memory(err);
    rig->cameras[rig->count++] = *camera;
    return FV_OK;
}

fv_status fv_rig_add_camera(fv_rig *rig, const double intrinsics[9], const double extrinsics[12],
                            const double *distortion, size_t distortion_count, fv_error *err)
{
    if (!rig || !intrinsics || !extrinsics || (distortion_count && !distortion))
        return fv_fail_null(err);
    const double *k = intrinsics;
    if (k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The intrinsics must have the rows (fx, skew, cx), (0, fy, cy), (0, 0, 1).");
    fv_camera camera = {.fx = k[0], .skew = k[1], .cx = k[2], .fy = k[4], .cy = k[5]};
    for (size_t i = 0; i < distortion_count; i++)
        if (i < FV_DISTORTION_COUNT)
            camera.distortion[i] = distortion[i];
        else if (distortion[i] != 0)
            return fv_fail(err, FV_ERR_UNSUPPORTED,
                           "The lens has %zu coefficients of distortion. Calibrate it with up to "
                           "8.",
                           distortion_count);
    for (int row = 0; row < 3; row++) {
        memcpy(camera.pose.rotation.at + 3 * row, extrinsics + 4 * row, 3 * sizeof(double));
        camera.pose.translation.at[row] = extrinsics[4 * row + 3];
    }
    return fv_rig_add(rig, &camera, err);
}

/* Also tells the scene its skeleton and its sets. */
static fv_status check_views(const fv_rig *rig, const fv_people *const *views, size_t count,
                             fv_scene *scene, fv_error *err)
{
    if (count != (size_t)rig->count)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The rig has %d cameras, but was given %zu views. Give one for each.",
                       rig->count, count);
    if (rig->count < rig->options.min_views)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "A point needs %d views, but the rig has %d. Add cameras.",
                       rig->options.min_views, rig->count);
    for (size_t view = 0; view < count; view++) {
        const fv_skeleton skeleton = views[view] ? fv_people_skeleton(views[view]) : 0;
        if (!fv_skeleton_describe(skeleton)) {
            if (!fv_people_count(views[view])) continue;
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "People are matched across views by their bodies. Use a body model.");
        }
        if (scene->skeleton && skeleton != scene->skeleton)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "One view has the skeleton %s, and another %s. Ask all for the same.",
                           fv_skeleton_describe(scene->skeleton)->name,
                           fv_skeleton_describe(skeleton)->name);
        scene->skeleton = skeleton;
        for (fv_part_set set = FV_SET_BODY; set <= FV_SET_RIGHT_HAND; set++)
            scene->has_set[set] |= fv_people_parts(views[view], 0, set) != NULL;
    }
    return FV_OK;
}

static void add_person(fv_rig *rig, const fv_group *group, fv_arrival *arrival, fv_scene *scene)
{
    const double now = rig->timeline.now;
    fv_scene_person *person = &scene->people[scene->count];
    memset(person, 0, sizeof *person);
    for (int view = 0; view < FV_RIG_MAX_CAMERAS; view++) {
        const int32_t member = view < rig->count ? group->members[view] : -1;
        person->matches[view] = member < 0 ? -1 : rig->views[view].outlines[member].person;
    }
    fv_spot body[FV_POSE_MAX_PARTS];
    fv_body_triangulate(&rig->body, fv_ids_last_body(&rig->ids, arrival, now), person, body);

    const fv_outline_places places = fv_outline_places_in(scene->skeleton);
    for (int part = 0; part < FV_OUTLINE_PARTS; part++)
        arrival->outline[part] = places.parts[part] < 0 ? (fv_spot){0} : body[places.parts[part]];
    if (fv_spots_middle(arrival->outline, FV_OUTLINE_PARTS).score < FV_OUTLINE_LEAST_SHARED) return;
    person->id = fv_ids_note(&rig->ids, arrival, body, now);
    scene->count++;
}

static int compare_ids(const void *a, const void *b)
{
    return ((const fv_scene_person *)a)->id < ((const fv_scene_person *)b)->id ? -1 : 1;
}

fv_status fv_rig_triangulate(fv_rig *rig, const fv_people *const *views, size_t count, double time,
                             fv_scene *scene, fv_error *err)
{
    if (scene) *scene = (fv_scene){.people = scene->people, .capacity = scene->capacity};
    if (!rig || !views || !scene) return fv_fail_null(err);
    FV_TRY(check_views(rig, views, count, scene, err));
    const double last = rig->timeline.now;
    fv_timeline_advance(&rig->timeline, isfinite(time) ? time : rig->timeline.given);
    if (!scene->skeleton) return FV_OK;
    const double now = rig->timeline.now;
    if (scene->skeleton != rig->skeleton) {
        rig->skeleton = scene->skeleton;
        rig->body.skeleton = fv_skeleton_describe(scene->skeleton);
        rig->body.sides = fv_sides_of(scene->skeleton);
        rig->ids.count = 0;
    }
    fv_ids_forget(&rig->ids, fmin(now - rig->options.patience, last));

    for (int view = 0; view < rig->count; view++)
        rig->views[view].count =
            fv_outlines_of(views[view], &rig->cameras[view], rig->options.min_score,
                           FV_RIG_MAX_PEOPLE, rig->views[view].outlines);
    FV_TRY(fv_group_people(&rig->grouping, rig->views, rig->count, &rig->ids, now, err));
    const int found = rig->grouping.count;
    if (!fv_grow(&scene->people, &scene->capacity, (size_t)found + 1, sizeof *scene->people))
        return fv_fail_memory(err);

    for (int i = 0; i < found; i++)
        memcpy(rig->arrivals[i].outline, rig->grouping.groups[i].spots,
               sizeof rig->arrivals[i].outline);
    fv_ids_recognise(&rig->ids, rig->arrivals, found, now);
    rig->body.cameras = rig->cameras;
    rig->body.people = views;
    rig->body.count = rig->count;
    rig->body.options = &rig->options;
    for (int i = 0; i < found; i++)
        add_person(rig, &rig->grouping.groups[i], &rig->arrivals[i], scene);
    qsort(scene->people, scene->count, sizeof *scene->people, compare_ids);
    return FV_OK;
}
