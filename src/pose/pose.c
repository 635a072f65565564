/* What every pose method shares: opening, stills, jobs and videos. */
#include "core/error.h"
#include "image/stills.h"
#include "pose/details.h"
#include "pose/files.h"
#include "pose/memory.h"
#include "pose/options.h"
#include "pose/rtmo/rtmo.h"

#include <stdlib.h>

struct fv_pose {
    fv_context *context;
    fv_graph *graphs[FV_POSE_MAX_GRAPHS];
    const fv_pose_method *method; /* NULL without a body model */
    void *model;
    fv_skeleton native;
    fv_details details;
    fv_pose_options options; /* its paths are not kept alive */
};

struct fv_pose_tracker {
    const fv_pose *pose;
    max_align_t video[]; /* the details', then the method's */
};

static fv_status refuse_null(const char *function, fv_error *err)
{
    return fv_fail(err, FV_ERR_ARGUMENT, "%s was given NULL for an argument that it needs.",
                   function);
}

static const fv_pose_method *method_for(fv_graph *const graphs[FV_POSE_MAX_GRAPHS])
{
    if (graphs[1]) return fv_blazepose_method();
    return fv_is_rtmo(graphs[0]) ? fv_rtmo_method() : fv_openpose_method();
}

static fv_status check_wishes(const fv_pose_method *method, const fv_pose_options *options,
                              const char *path, fv_error *err)
{
    const char *lack = NULL;
    if (options->keep_masks && !method->has_masks) lack = "gives no masks";
    if (options->keep_world && !method->has_world) lack = "gives no points in metres";
    if (options->detector && !method->takes_detector) lack = "takes no detector";
    if (lack)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s %s. Use the model blazepose for that.", path,
                       lack);
    if (options->batch > 1 && !method->takes_batches)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s runs each frame by itself. Leave out the batch, or use one of "
                       "OpenPose's models.",
                       path);
    if (options->keep_candidates && !method->has_candidates)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "%s has no part candidates. Use one of OpenPose's models for them.", path);
    return FV_OK;
}

static fv_status open_body(fv_pose *pose, const char *path, fv_error *err)
{
    fv_pose_setup setup = {.context = pose->context, .options = pose->options};
    FV_TRY(fv_pose_load(path, setup.options.weights, pose->graphs, err));
    for (int i = 0; i < FV_POSE_MAX_GRAPHS; i++) setup.graphs[i] = pose->graphs[i];
    const fv_pose_method *method = method_for(pose->graphs);
    FV_TRY(
        fv_context_precision(pose->context, setup.options.precision,
                             method->prefers_float32 ? FV_PRECISION_FLOAT32 : FV_PRECISION_FLOAT16,
                             &setup.options.precision, err));
    if (method->takes_over_graph) pose->graphs[0] = NULL;
    FV_TRY(method->open(&setup, &pose->model, &pose->native, err));
    pose->method = method;
    return check_wishes(method, &setup.options, path, err);
}

static fv_status open_model(fv_pose *pose, const char *path, const fv_pose_options *given,
                            fv_error *err)
{
    fv_pose_options *options = &pose->options;
    FV_TRY(fv_pose_options_read(given, options, err));
    if (!path && !options->hand_model && !options->face_model && !options->skeleton)
        return refuse_null("fv_pose_open", err);
    FV_TRY(path ? open_body(pose, path, err)
                : check_wishes(&(const fv_pose_method){.has_candidates = true}, options,
                               "A model with no body network", err));
    FV_TRY(fv_context_precision(pose->context, options->precision, FV_PRECISION_FLOAT16,
                                &options->precision, err));
    return fv_details_open(pose->context, options, path || options->skeleton, &pose->details, err);
}

fv_status fv_pose_open(fv_context *context, const char *path, const fv_pose_options *options,
                       fv_pose **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !out) return refuse_null(__func__, err);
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
    fv_details_close(&pose->details);
    if (pose->method) pose->method->free(pose->model);
    for (int i = 0; i < FV_POSE_MAX_GRAPHS; i++) fv_graph_free(pose->graphs[i]);
    fv_context_free(pose->context);
    free(pose);
}

fv_skeleton fv_pose_skeleton(const fv_pose *pose)
{
    if (!pose) return FV_SKELETON_NATIVE;
    return pose->options.skeleton ? pose->options.skeleton : pose->native;
}

fv_status fv_pose_call_begin(fv_workspace *workspace, const fv_image *image, fv_pose_call *call,
                             fv_error *err)
{
    call->workspace = workspace;
    call->image = image;
    FV_TRY(fv_frame_from_image(image, &call->frame, err));
    FV_TRY(fv_workspace_check(workspace, err));
    return fv_frames_to_device(workspace, &call->frame, 1, err);
}

static fv_status copy_bodies(const fv_people *bodies, fv_people *people, fv_error *err)
{
    fv_people_reset(people, fv_people_skeleton(bodies));
    for (size_t i = 0; i < fv_people_count(bodies); i++)
        FV_TRY(fv_people_append(people, bodies, i, err));
    return FV_OK;
}

static fv_status find_bodies(const fv_pose *pose, const fv_pose_call *call, void *video,
                             fv_people *people, fv_error *err)
{
    if (call->given.bodies) return copy_bodies(call->given.bodies, people, err);
    if (call->given.maps) return fv_openpose_group_given(&pose->options, call, people, err);
    fv_people_reset(people, pose->native);
    if (pose->method) return pose->method->detect(pose->model, call, video, people, err);
    if (fv_details_work_alone(&pose->details)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "There is no body model, and neither maps nor bodies were given. Give one of "
                   "them, or open a body model.");
}

static fv_status find_on(const fv_pose *pose, const fv_pose_call *call, char *video,
                         fv_people *people, fv_error *err)
{
    FV_TRY(find_bodies(pose, call, video ? video + pose->details.video_bytes : NULL, people, err));
    if (pose->options.max_people) fv_people_keep_best(people, (size_t)pose->options.max_people);
    FV_TRY(fv_details_find(&pose->details, call, video, people, err));
    fv_people_convert(people, fv_pose_skeleton(pose));
    return FV_OK;
}

/* A failure leaves `people` empty. */
static fv_status find(const fv_pose *pose, const fv_image *image, const fv_pose_given *given,
                      void *video, const atomic_bool *cancelled, fv_people *people, fv_error *err)
{
    fv_pose_call call = {0};
    fv_status status = fv_pose_given_read(given, &call.given, err);
    if (call.given.threshold == 0) call.given.threshold = pose->options.threshold;
    if (!status && call.given.bodies == people)
        status = fv_fail(err, FV_ERR_ARGUMENT,
                         "The bodies that are given cannot take the result. Use two fv_people.");
    if (!status) status = fv_workspace_borrow(pose->context, cancelled, &call.workspace, err);
    if (!status) status = fv_pose_call_begin(call.workspace, image, &call, err);
    if (!status) status = find_on(pose, &call, video, people, err);
    fv_workspace_give_back(call.workspace);
    if (status) fv_people_reset(people, fv_pose_skeleton(pose));
    return status;
}

fv_status fv_pose_detect_given(const fv_pose *pose, const fv_image *image,
                               const fv_pose_given *given, fv_people *people, fv_error *err)
{
    fv_people_reset(people, fv_pose_skeleton(pose));
    if (!pose || !people) return refuse_null("fv_pose_detect", err);
    return find(pose, image, given, NULL, NULL, people, err);
}

fv_status fv_pose_detect(const fv_pose *pose, const fv_image *image, fv_people *people,
                         fv_error *err)
{
    return fv_pose_detect_given(pose, image, NULL, people, err);
}

static void empty_result(const void *pose, void *people)
{
    fv_people_reset(people, fv_pose_skeleton(pose));
}

static fv_status find_in_still(const void *pose, const fv_image *image,
                               const atomic_bool *cancelled, void *people, fv_error *err)
{
    return find(pose, image, NULL, NULL, cancelled, people, err);
}

fv_status fv_pose_submit(const fv_pose *pose, const fv_image *images, size_t count,
                         fv_people *const *people, fv_job **job, fv_error *err)
{
    if (job) *job = NULL;
    if (!pose || !job || (count && (!images || !people))) return refuse_null(__func__, err);
    _Static_assert(2 * FV_POSE_MAX_BATCH <= FV_STILLS_AT_ONCE, "two batches are in flight");
    const int32_t batch = pose->options.batch;
    const fv_stills stills = {pose,
                              empty_result,
                              find_in_still,
                              images,
                              (void *const *)people,
                              count,
                              .at_once = batch > 1 ? 2 * batch : 1};
    return fv_stills_submit(pose->context, &stills, job, err);
}

bool fv_pose_has_memory(const fv_pose *pose)
{
    return pose->details.video_bytes || (pose->method && pose->method->video_bytes);
}

fv_status fv_pose_tracker_create(const fv_pose *pose, fv_pose_tracker **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!pose || !out) return refuse_null(__func__, err);
    *out = calloc(1, sizeof **out + pose->details.video_bytes +
                         (pose->method ? pose->method->video_bytes : 0));
    if (!*out) return fv_fail_memory(err);
    (*out)->pose = pose;
    return FV_OK;
}

fv_status fv_pose_tracker_next_given(fv_pose_tracker *tracker, const fv_image *frame,
                                     const fv_pose_given *given, fv_people *people, fv_error *err)
{
    fv_people_reset(people, fv_pose_skeleton(tracker ? tracker->pose : NULL));
    if (!tracker || !people) return refuse_null("fv_pose_tracker_next", err);
    return find(tracker->pose, frame, given, tracker->video, NULL, people, err);
}

fv_status fv_pose_tracker_next(fv_pose_tracker *tracker, const fv_image *frame, fv_people *people,
                               fv_error *err)
{
    return fv_pose_tracker_next_given(tracker, frame, NULL, people, err);
}

void fv_pose_tracker_free(fv_pose_tracker *tracker)
{
    free(tracker);
}
