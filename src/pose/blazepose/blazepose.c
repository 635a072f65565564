/* BlazePose (Bazarevsky et al., 2020) for several people.
 *
 * A detector finds faces and guesses a circle round each body; a second network finds 33 parts in
 * an upright crop of that circle, and a better circle. MediaPipe stops there, with one person, and
 * so does the "plain" mode of 0 levels of tiles, with all that the detector finds in the whole
 * frame.
 *
 * Otherwise we search tiles too (search.h), look at each candidate again in a mirror, and a third
 * time if the two looks differ (person.h), and keep those who convince (choose.h). In a video a
 * person's circle places their crop in the next frame, and the detector runs only now and then.
 *
 * Pixel centres are at integers. As in MediaPipe, no map shifts by half a pixel. */
#include "core/arith.h"
#include "core/error.h"
#include "pose/blazepose/boxes.h"
#include "pose/blazepose/mask.h"
#include "pose/blazepose/search.h"
#include "pose/method.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEARCH_FRAMES = 10, /* a video is searched again after so many frames, or SEARCH_SECONDS */
    MAX_DOUBTS = 2,
    USUAL_MASK_RUNS = 4096 /* a mask with more is encoded twice */
};
#define SEARCH_SECONDS 0.5

typedef struct model {
    fv_blaze_network detector, landmarker;
    fv_blaze_boxes boxes;
    int levels;
    size_t max_people;
    bool keeps_metres, keeps_masks;
} model;

typedef struct video {
    int32_t width, height;
    int32_t frames_since_search;
    double search_time;
    size_t count;
    fv_blaze_lead leads[FV_BLAZE_MAX_PEOPLE];
} video;

/* One call's state, which lives in its workspace. */
typedef struct scene {
    const model *model;
    fv_workspace *workspace;
    const fv_image *image;
    fv_frame frame;
    fv_blaze_group group;
    fv_blaze_hit faces[FV_BLAZE_MAX_FACES];
    fv_blaze_mask masks[]; /* none, or one for each of a full group */
} scene;

static void free_model(void *opaque)
{
    model *blaze = opaque;
    fv_program_free(blaze->detector.program);
    fv_program_free(blaze->landmarker.program);
    free(blaze);
}

/* The plain mode is to give MediaPipe's points, which follow every shift of the detector's crop.
 * With tiles the detector runs a dozen times, and float32 would make a still 40% slower. */
static fv_precision detector_precision(const fv_pose_options *options)
{
    const bool is_too_coarse = !options->tiles && options->precision == FV_PRECISION_FLOAT16;
    return is_too_coarse ? FV_PRECISION_FLOAT32 : options->precision;
}

static fv_status open_model(const fv_pose_setup *setup, void **out, fv_skeleton *skeleton,
                            fv_error *err)
{
    model *blaze = calloc(1, sizeof *blaze);
    if (!blaze) return fv_fail_memory(err);
    const fv_pose_options *options = &setup->options;
    blaze->keeps_metres = options->keep_world;
    blaze->keeps_masks = options->keep_masks;
    const size_t extras = blaze->keeps_masks ? 2 : blaze->keeps_metres;
    fv_status status = fv_blaze_boxes_open(options->detector, &blaze->boxes, err);
    if (!status && !options->detector)
        status =
            fv_blaze_prepare(setup->context, setup->graphs[FV_BLAZE_DETECTOR], FV_BLAZE_DETECTOR, 0,
                             detector_precision(options), &blaze->detector, err);
    if (!status)
        status = fv_blaze_prepare(setup->context, setup->graphs[FV_BLAZE_LANDMARKER],
                                  FV_BLAZE_LANDMARKER, extras, options->precision,
                                  &blaze->landmarker, err);
    if (status) {
        free_model(blaze);
        return status;
    }
    blaze->levels = options->detector ? 1 : options->tiles; /* boxes are never plain */
    blaze->max_people = options->max_people ? (size_t)options->max_people : FV_BLAZE_MAX_PEOPLE;
    /* A score of 0.4, as later tests weed out what that lets through. */
    if (blaze->levels) blaze->detector.least_logit = logf(0.4f / 0.6f);
    *out = blaze;
    *skeleton = FV_SKELETON_BLAZEPOSE33;
    return FV_OK;
}

static fv_blaze_mask *unused_mask(scene *s)
{
    bool used[FV_BLAZE_MAX_PEOPLE] = {0};
    for (size_t i = 0; i < s->group.count; i++)
        if (s->group.people[i].mask) used[s->group.people[i].mask - s->masks] = true;
    size_t first = 0;
    while (used[first]) first++;
    return &s->masks[first];
}

/* Gives the mask that this look is to replace, or NULL. */
static fv_blaze_mask *add_look(scene *s, fv_blaze_person *person, const fv_affine *crop,
                               const fv_blaze_results *results, size_t view)
{
    const fv_blaze_network *network = &s->model->landmarker;
    if (!fv_blaze_add_look(person, (const fv_blaze_body *)results->digests + view, &s->frame))
        return NULL;
    if (s->model->keeps_metres)
        fv_blaze_set_metres(person, crop,
                            fv_blaze_fetched(network, results, FV_BLAZE_METRES, view));
    if (!s->model->keeps_masks) return NULL;
    if (!person->mask) person->mask = unused_mask(s);
    return person->mask;
}

typedef struct new_masks {
    const fv_blaze_network *network;
    const fv_blaze_results *results;
    const fv_affine *crops;
    fv_blaze_mask *masks[FV_BLAZE_MAX_BATCH];
} new_masks;

static void keep_mask(const void *work, int64_t view, int worker)
{
    (void)worker;
    const new_masks *n = work;
    if (!n->masks[view]) return;
    fv_blaze_keep_mask(n->masks[view], &n->crops[view],
                       fv_blaze_fetched(n->network, n->results, FV_BLAZE_MASK, (size_t)view));
}

/* Runs the landmark network on everyone for whom it is `due`. */
static fv_status look(scene *s, fv_blaze_test *due, fv_error *err)
{
    for (size_t next = 0; next < s->group.count;) {
        fv_blaze_person *batch[FV_BLAZE_MAX_BATCH];
        fv_affine crops[FV_BLAZE_MAX_BATCH];
        size_t count = 0;
        for (; next < s->group.count && count < FV_BLAZE_MAX_BATCH; next++) {
            fv_blaze_person *person = &s->group.people[next];
            if (!due(person)) continue;
            if (s->model->levels && !person->followed) fv_blaze_snap(person);
            batch[count] = person;
            crops[count++] = fv_blaze_next_crop(person);
        }
        if (!count) break;
        fv_blaze_results results;
        FV_TRY(fv_blaze_run(&s->model->landmarker, s->workspace, &s->frame, crops, count, &results,
                            err));
        new_masks fresh = {&s->model->landmarker, &results, .crops = crops};
        for (size_t i = 0; i < count; i++)
            fresh.masks[i] = add_look(s, batch[i], &crops[i], &results, i);
        if (s->model->keeps_masks)
            fv_parallel_for(s->workspace->context->threads, (int64_t)count, keep_mask, &fresh);
    }
    return FV_OK;
}

static bool is_unseen(const fv_blaze_person *person)
{
    return person->looks == 0;
}

static bool is_new(const fv_blaze_person *person)
{
    return !person->followed;
}

static bool is_unsettled(const fv_blaze_person *person)
{
    return is_new(person) && person->movement > 0.06f;
}

static bool may_stay(const fv_blaze_person *person)
{
    return person->followed ? person->lead.doubts <= MAX_DOUBTS : fv_blaze_is_convincing(person);
}

/* Someone who is followed with doubt may have drifted, and gets a rival from the detector. */
static bool is_accounted_for(const scene *s, size_t followed, const fv_blaze_hit *face)
{
    for (size_t i = 0; i < followed; i++) {
        const fv_blaze_person *person = &s->group.people[i];
        if (fv_blaze_is_beyond_doubt(person) &&
            fv_blaze_faces_meet(face->face, person->parts[0].at, fv_blaze_radius(person)))
            return true;
    }
    return false;
}

static void settle_rivals(scene *s)
{
    /* Plainly, the detector's order stands, so that MediaPipe's person is never the one dropped. */
    if (s->model->levels) fv_blaze_sort(&s->group, fv_blaze_score);
    fv_blaze_drop_repeats(&s->group);
}

static fv_status add_faces(scene *s, int levels, fv_error *err)
{
    fv_blaze_group *group = &s->group;
    const size_t followed = group->count;
    size_t count;
    FV_TRY(fv_blaze_search(&s->model->detector, s->workspace, &s->frame, levels, s->faces, &count,
                           err));
    for (size_t i = 0; i < count && group->count < FV_BLAZE_MAX_PEOPLE; i++) {
        const fv_blaze_hit *face = &s->faces[i];
        if (is_accounted_for(s, followed, face)) continue;
        group->people[group->count++] = (fv_blaze_person){
            .lead = {.hips = face->hips, .top = face->top, .detector_score = face->score},
            .face = face->face};
    }
    return look(s, is_unseen, err);
}

static fv_status add_boxes(scene *s, fv_error *err)
{
    const fv_blaze_boxes *boxes = &s->model->boxes;
    fv_instances *found = fv_instances_create();
    if (!found) return fv_fail_memory(err);
    fv_status status = fv_segmenter_detect(boxes->segmenter, s->image, found, err);
    const size_t count = fv_instances_count(found);
    for (size_t i = 0; i < count && status == FV_OK; i++) {
        fv_blaze_add_guesses(boxes, fv_instances_get(found, i), &s->group);
        if (i + 1 < count && s->group.count + FV_BLAZE_MAX_GUESSES <= FV_BLAZE_MAX_PEOPLE) continue;
        status = look(s, is_unseen, err);
        fv_blaze_choose_guesses(&s->group);
    }
    fv_instances_free(found);
    return status;
}

/* Adds to the group whoever a search with so many levels finds, or the model's boxes show. */
static fv_status search(scene *s, int levels, fv_error *err)
{
    fv_blaze_group *group = &s->group;
    const bool has_boxes = s->model->boxes.segmenter;
    FV_TRY(has_boxes ? add_boxes(s, err) : add_faces(s, levels, err));
    if (!s->model->levels) {
        fv_blaze_keep(group, fv_blaze_is_present);
        return FV_OK;
    }
    fv_blaze_keep(group, fv_blaze_is_possible);
    settle_rivals(s);
    FV_TRY(look(s, is_new, err));
    FV_TRY(look(s, is_unsettled, err));
    if (has_boxes) fv_blaze_weigh_by_boxes(group);
    fv_blaze_keep(group, may_stay);
    return FV_OK;
}

/* Starts the group with those of the last frame who are still there. */
static fv_status follow(scene *s, const video *past, fv_error *err)
{
    fv_blaze_group *group = &s->group;
    for (; group->count < past->count; group->count++)
        group->people[group->count] =
            (fv_blaze_person){.lead = past->leads[group->count], .followed = true};
    FV_TRY(look(s, is_unseen, err));
    for (size_t i = 0; i < group->count && s->model->levels; i++) {
        fv_blaze_person *person = &group->people[i];
        person->lead.doubts = fv_blaze_is_convincing(person) ? 0 : person->lead.doubts + 1;
    }
    fv_blaze_keep(group, s->model->levels ? fv_blaze_is_still_there : fv_blaze_is_present);
    fv_blaze_keep(group, may_stay);
    return FV_OK;
}

static fv_status advance(scene *s, video *past, double time, fv_error *err)
{
    const bool is_first = past->width != s->frame.width || past->height != s->frame.height;
    if (!is_first) FV_TRY(follow(s, past, err));
    const size_t followed = s->group.count;
    if (followed >= s->model->max_people) return FV_OK;

    const bool is_cut = past->count && 2 * followed <= past->count;
    if (is_first || is_cut || ++past->frames_since_search >= SEARCH_FRAMES ||
        fabs(time - past->search_time) >= SEARCH_SECONDS) {
        FV_TRY(search(s, s->model->levels, err));
        past->width = s->frame.width;
        past->height = s->frame.height;
        past->frames_since_search = 0;
        past->search_time = time;
        return FV_OK;
    }
    /* An empty scene gets a glance at every frame, where that is cheap. */
    return followed || s->model->boxes.segmenter ? FV_OK : search(s, 0, err);
}

static float prominence(const fv_blaze_person *person)
{
    return fv_blaze_score(person) * fv_blaze_radius(person);
}

/* Only those who will be reported are worth following. */
static void remember(scene *s, video *past)
{
    if (s->group.count > s->model->max_people) {
        fv_blaze_sort(&s->group, prominence);
        s->group.count = s->model->max_people;
    }
    past->count = s->group.count;
    for (size_t i = 0; i < past->count; i++) {
        past->leads[i] = s->group.people[i].lead;
        past->leads[i].last_clarity = s->group.people[i].clarity;
    }
}

static bool report_metres(const fv_blaze_person *person, size_t index, fv_people *people)
{
    fv_world_point *points = fv_people_edit_world(people, index);
    for (int part = 0; points && part < FV_BLAZE_PARTS; part++) {
        const float *at = person->metres[part];
        points[part] = (fv_world_point){at[0], at[1], at[2], person->parts[part].visibility};
    }
    return points;
}

static bool report_mask(const scene *s, size_t index, fv_people *people)
{
    const fv_blaze_mask *mask = s->group.people[index].mask;
    const fv_frame *frame = &s->frame;
    fv_threads *threads = s->workspace->context->threads;
    uint32_t few[USUAL_MASK_RUNS];
    const size_t count =
        fv_blaze_mask_runs(mask, frame->width, frame->height, threads, few, USUAL_MASK_RUNS);
    uint32_t *runs = fv_people_add_mask(people, index, count);
    if (!runs) return false;
    if (count <= USUAL_MASK_RUNS)
        memcpy(runs, few, count * sizeof *runs);
    else
        fv_blaze_mask_runs(mask, frame->width, frame->height, threads, runs, count);
    return true;
}

static fv_status report(const scene *s, fv_people *people, fv_error *err)
{
    const fv_blaze_group *group = &s->group;
    for (size_t i = 0; i < group->count; i++) {
        const fv_blaze_landmark *parts = group->people[i].parts;
        fv_keypoint *keypoints = fv_people_add(people, fv_blaze_score(&group->people[i]));
        if (!keypoints) return fv_fail_memory(err);
        for (int part = 0; part < FV_BLAZE_PARTS; part++)
            keypoints[part] =
                (fv_keypoint){parts[part].at.x, parts[part].at.y, parts[part].visibility};
        if ((s->model->keeps_metres && !report_metres(&group->people[i], i, people)) ||
            (s->model->keeps_masks && !report_mask(s, i, people)))
            return fv_fail_memory(err);
    }
    return FV_OK;
}

static fv_status detect(const void *opaque, const fv_pose_call *call, void *past, fv_people *people,
                        fv_error *err)
{
    fv_workspace *workspace = call->workspace;
    const model *blaze = opaque;
    const size_t mask_bytes = blaze->keeps_masks ? FV_BLAZE_MAX_PEOPLE * sizeof(fv_blaze_mask) : 0;
    void *memory;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, sizeof(scene) + mask_bytes, &memory,
                                err));
    scene *s = memory;
    s->model = blaze;
    s->workspace = workspace;
    s->group.count = 0;
    s->image = call->image;
    s->frame = call->frame;
    FV_TRY(past ? advance(s, past, call->image->time, err) : search(s, s->model->levels, err));
    settle_rivals(s);
    if (s->model->levels) fv_blaze_drop_fragments(&s->group);
    if (past) remember(s, past);
    fv_blaze_sort(&s->group, fv_blaze_score);
    return report(s, people, err);
}

const fv_pose_method *fv_blazepose_method(void)
{
    static const fv_pose_method method = {.open = open_model,
                                          .free = free_model,
                                          .video_bytes = sizeof(video),
                                          .detect = detect,
                                          .has_masks = true,
                                          .has_world = true,
                                          .takes_detector = true};
    return &method;
}
