/* What every pose method shares: opening, stills, jobs and videos. */
#include "core/error.h"
#include "device/job.h"
#include "image/frame.h"
#include "pose/files.h"
#include "pose/options.h"

#include <stdlib.h>

struct fv_pose {
    fv_context *context;
    fv_graph *graphs[FV_POSE_MAX_GRAPHS];
    const fv_pose_method *method;
    void *model;
    fv_skeleton native, skeleton;
    size_t max_people;
};

struct fv_pose_tracker {
    const fv_pose *pose;
    max_align_t video[]; /* the method's */
};

static fv_status refuse_null(const char *function, fv_error *err)
{
    return fv_fail(err, FV_ERR_ARGUMENT, "%s was given NULL for an argument that it needs.",
                   function);
}

static fv_status open_model(fv_pose *pose, const char *path, const fv_pose_options *given,
                            fv_error *err)
{
    fv_pose_setup setup = {.context = pose->context};
    fv_pose_options *options = &setup.options;
    FV_TRY(fv_pose_options_read(given, options, err));
    FV_TRY(fv_context_precision(pose->context, options->precision, FV_PRECISION_FLOAT16,
                                &options->precision, err));
    FV_TRY(fv_pose_load(path, options->weights, pose->graphs, err));
    for (int i = 0; i < FV_POSE_MAX_GRAPHS; i++) setup.graphs[i] = pose->graphs[i];
    const fv_pose_method *method = pose->graphs[1] ? fv_blazepose_method() : fv_openpose_method();
    FV_TRY(method->open(&setup, &pose->model, &pose->native, err));
    pose->method = method;
    pose->skeleton = options->skeleton ? options->skeleton : pose->native;
    pose->max_people = options->max_people ? (size_t)options->max_people : SIZE_MAX;
    return FV_OK;
}

fv_status fv_pose_open(fv_context *context, const char *path, const fv_pose_options *options,
                       fv_pose **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !path || !out) return refuse_null(__func__, err);
    fv_pose *pose = calloc(1, sizeof *pose);
    if (!pose) return fv_fail_memory(err);
    pose->context = fv_context_retain(context);
    const fv_status status = open_model(pose, path, options, err);
    if (status)
        fv_pose_free(pose);
    else
        *out = pose;
    return status;
}

void fv_pose_free(fv_pose *pose)
{
    if (!pose) return;
    if (pose->method) pose->method->free(pose->model);
    for (int i = 0; i < FV_POSE_MAX_GRAPHS; i++) fv_graph_free(pose->graphs[i]);
    fv_context_free(pose->context);
    free(pose);
}

fv_skeleton fv_pose_skeleton(const fv_pose *pose)
{
    return pose ? pose->skeleton : FV_SKELETON_NATIVE;
}

static fv_status find_on(const fv_pose *pose, fv_workspace *workspace, const fv_image *image,
                         void *video, fv_people *people, fv_error *err)
{
    FV_TRY(fv_workspace_check(workspace, err));
    fv_people_reset(people, pose->native);
    FV_TRY(pose->method->detect(pose->model, workspace, image, video, people, err));
    fv_people_keep_best(people, pose->max_people);
    return fv_people_convert(people, pose->skeleton) ? FV_OK : fv_fail_memory(err);
}

/* A failure leaves `people` empty. */
static fv_status find(const fv_pose *pose, const fv_image *image, void *video,
                      const atomic_bool *cancelled, fv_people *people, fv_error *err)
{
    fv_frame frame;
    fv_workspace *workspace = NULL;
    fv_status status = fv_frame_from_image(image, &frame, err);
    if (!status) status = fv_workspace_borrow(pose->context, cancelled, &workspace, err);
    if (!status) status = find_on(pose, workspace, image, video, people, err);
    fv_workspace_give_back(workspace);
    if (status) fv_people_reset(people, pose->skeleton);
    return status;
}

fv_status fv_pose_detect(const fv_pose *pose, const fv_image *image, fv_people *people,
                         fv_error *err)
{
    if (people) fv_people_reset(people, fv_pose_skeleton(pose));
    if (!pose || !people) return refuse_null(__func__, err);
    return find(pose, image, NULL, NULL, people, err);
}

typedef struct stills {
    const fv_pose *pose;
    size_t count;
    const fv_image *images;
    fv_people *const *people;
} stills;

static fv_status find_in_stills(void *work, const atomic_bool *cancelled, fv_error *err)
{
    const stills *job = work;
    for (size_t i = 0; i < job->count; i++)
        FV_TRY(find(job->pose, &job->images[i], NULL, cancelled, job->people[i], err));
    return FV_OK;
}

static fv_status check_stills(const stills *job, fv_error *err)
{
    for (size_t i = 0; i < job->count; i++) {
        if (!job->people[i]) return refuse_null("fv_pose_submit", err);
        fv_people_reset(job->people[i], job->pose->skeleton);
    }
    for (size_t i = 0; i < job->count; i++) {
        fv_frame frame;
        const fv_status status = fv_frame_from_image(&job->images[i], &frame, err);
        if (!status) continue;
        fv_error_prefix(err, "Image %zu", i);
        return status;
    }
    return FV_OK;
}

fv_status fv_pose_submit(const fv_pose *pose, const fv_image *images, size_t count,
                         fv_people *const *people, fv_job **job, fv_error *err)
{
    if (job) *job = NULL;
    if (!pose || !job || (count && (!images || !people))) return refuse_null(__func__, err);
    stills given = {pose, count, images, people};
    FV_TRY(check_stills(&given, err));
    fv_region memory = {0};
    if (count) {
        given.images = fv_region_copy(&memory, images, count * sizeof *images);
        given.people = fv_region_copy(&memory, people, count * sizeof *people);
    }
    stills *work = fv_region_copy(&memory, &given, sizeof given);
    if (work && (!count || (given.images && given.people)))
        return fv_job_start(pose->context, find_in_stills, work, &memory, job, err);
    fv_region_free(&memory);
    return fv_fail_memory(err);
}

fv_status fv_pose_tracker_create(const fv_pose *pose, fv_pose_tracker **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!pose || !out) return refuse_null(__func__, err);
    *out = calloc(1, sizeof **out + pose->method->video_bytes);
    if (!*out) return fv_fail_memory(err);
    (*out)->pose = pose;
    return FV_OK;
}

fv_status fv_pose_tracker_next(fv_pose_tracker *tracker, const fv_image *frame, fv_people *people,
                               fv_error *err)
{
    if (people) fv_people_reset(people, fv_pose_skeleton(tracker ? tracker->pose : NULL));
    if (!tracker || !people) return refuse_null(__func__, err);
    return find(tracker->pose, frame, tracker->video, NULL, people, err);
}

void fv_pose_tracker_free(fv_pose_tracker *tracker)
{
    free(tracker);
}
