/* What every kind of detector shares: opening, stills and jobs. */
#include "core/error.h"
#include "image/stills.h"
#include "segment/detr/detr.h"
#include "segment/labels.h"
#include "segment/options.h"
#include "segment/rcnn/rcnn.h"

#include <stdlib.h>

struct fv_segmenter {
    fv_context *context;
    const fv_segment_method *method;
    void *model;
    fv_segment_traits traits;
    fv_region memory;
};

/* The first that knows the checkpoint's tensors. */
static const fv_segment_method *method_for(const fv_checkpoint *checkpoint)
{
    return fv_is_detr(checkpoint) ? &fv_detr_method : &fv_rcnn_method;
}

enum { RANKS = 3 };

/* The lowest wins: transformers keeps a trainer's state, or a copy, beside its safetensors. */
static int rank_of(const char *path)
{
    static const char *const endings[] = {".pth", ".pkl", ".pt", ".ckpt"};
    if (fv_path_ends_with(path, ".safetensors")) return 0;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (fv_path_ends_with(path, endings[i])) return 1;
    return fv_path_ends_with(path, ".bin") ? 2 : RANKS;
}

static fv_status find_checkpoint(const char *folder, fv_region *memory, const char **found,
                                 fv_error *err)
{
    const char **paths;
    size_t count;
    FV_TRY(fv_folder_list(folder, memory, &paths, &count, err));
    *found = NULL;
    for (int rank = 0; rank < RANKS && !*found; rank++)
        for (size_t i = 0; i < count; i++) {
            if (rank_of(paths[i]) != rank) continue;
            if (*found)
                return fv_fail(err, FV_ERR_ARGUMENT,
                               "Either of %s and %s could be meant. Name the one that you want.",
                               *found, paths[i]);
            *found = paths[i];
        }
    if (*found) return FV_OK;
    return fv_fail(err, FV_ERR_IO,
                   "%s holds no checkpoint: no .pth, .pkl or .safetensors file. Name one, or the "
                   "folder that it is in.",
                   folder);
}

static fv_status open_model(fv_segmenter *segmenter, const char *path, fv_checkpoint *checkpoint,
                            const fv_segment_options *given, fv_error *err)
{
    fv_segment_setup setup = {.context = segmenter->context, .checkpoint = checkpoint};
    FV_TRY(fv_segment_options_read(given, &setup.options, err));
    FV_TRY(fv_context_precision(setup.context, setup.options.precision, FV_PRECISION_FLOAT16,
                                &setup.options.precision, err));
    if (fv_is_folder(path)) FV_TRY(find_checkpoint(path, &segmenter->memory, &path, err));
    FV_TRY(fv_checkpoint_open(path, checkpoint, err));
    const fv_segment_method *method = method_for(setup.checkpoint);
    FV_TRY(method->open(&setup, &segmenter->model, &segmenter->traits, err));
    segmenter->method = method;
    return fv_labels_name(&setup, &segmenter->traits, &segmenter->memory, err);
}

fv_status fv_segmenter_open(fv_context *context, const char *path,
                            const fv_segment_options *options, fv_segmenter **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !path || !out) return fv_fail_null(err);
    fv_segmenter *segmenter = calloc(1, sizeof *segmenter);
    if (!segmenter) return fv_fail_memory(err);
    segmenter->context = fv_context_retain(context);
    fv_checkpoint checkpoint = {0};
    const fv_status status = open_model(segmenter, path, &checkpoint, options, err);
    fv_checkpoint_close(&checkpoint);
    if (status)
        fv_segmenter_free(segmenter);
    else
        *out = segmenter;
    return status;
}

void fv_segmenter_free(fv_segmenter *segmenter)
{
    if (!segmenter) return;
    if (segmenter->method) segmenter->method->free(segmenter->model);
    fv_region_free(&segmenter->memory);
    fv_context_free(segmenter->context);
    free(segmenter);
}

const fv_segmenter_info *fv_segmenter_describe(const fv_segmenter *segmenter)
{
    return segmenter ? &segmenter->traits.info : NULL;
}

static void empty(const void *opaque, void *instances)
{
    const fv_segmenter_info *info = fv_segmenter_describe(opaque);
    fv_instances_reset(instances, info ? info->mask_side : 0, info ? info->keypoint_count : 0);
}

static fv_status find(const void *opaque, const fv_image *image, const atomic_bool *cancelled,
                      void *instances, fv_error *err)
{
    const fv_segmenter *segmenter = opaque;
    fv_frame frame;
    fv_workspace *workspace = NULL;
    fv_status status = fv_frame_from_image(image, &frame, err);
    if (!status) status = fv_workspace_borrow(segmenter->context, cancelled, &workspace, err);
    if (!status) status = fv_workspace_check(workspace, err);
    if (!status) status = fv_frames_to_device(workspace, &frame, 1, err);
    if (!status)
        status = segmenter->method->detect(segmenter->model, workspace, &frame, instances, err);
    fv_workspace_give_back(workspace);
    if (status) empty(segmenter, instances);
    return status;
}

fv_status fv_segmenter_detect(const fv_segmenter *segmenter, const fv_image *image,
                              fv_instances *instances, fv_error *err)
{
    if (instances) empty(segmenter, instances);
    if (!segmenter || !instances) return fv_fail_null(err);
    return find(segmenter, image, NULL, instances, err);
}

fv_status fv_segmenter_submit(const fv_segmenter *segmenter, const fv_image *images, size_t count,
                              fv_instances *const *instances, fv_job **job, fv_error *err)
{
    if (job) *job = NULL;
    if (!segmenter || !job || (count && (!images || !instances))) return fv_fail_null(err);
    const fv_stills stills = {segmenter, empty,       find, images, (void *const *)instances,
                              count,     .at_once = 1};
    return fv_stills_submit(segmenter->context, &stills, job, err);
}
