#include "openpose/models.h"

#include "claims.h"
#include "core/arith.h"
#include "media/store/store.h"
#include "model_path.h"
#include "openpose/path.h"
#include "pose/memory.h"
#include "terminal.h"

#include <string.h>
#include <unistd.h>

static const op_body_model bodies[] = {
    {"BODY_25", "body25", "pose/body_25/", "pose_deploy.prototxt", "pose_iter_584000.caffemodel",
     FV_SKELETON_BODY25},
    {"COCO", "coco", "pose/coco/", "pose_deploy_linevec.prototxt", "pose_iter_440000.caffemodel",
     FV_SKELETON_COCO18},
    {"MPI", "mpi", "pose/mpi/", "pose_deploy_linevec.prototxt", "pose_iter_160000.caffemodel",
     FV_SKELETON_MPI15},
    {"MPI_4_layers", "mpi4", "pose/mpi/", "pose_deploy_linevec_faster_4_stages.prototxt",
     "pose_iter_160000.caffemodel", FV_SKELETON_MPI15}};

typedef struct detail_model {
    op_body_model own;
    const char *open_name;
} detail_model;

static const detail_model face_model = {{"face", "openpose-face", "face/", "pose_deploy.prototxt",
                                         "pose_iter_116000.caffemodel", FV_SKELETON_NATIVE},
                                        "blazepose-face"};
static const detail_model hand_model = {{"hand", "openpose-hand", "hand/", "pose_deploy.prototxt",
                                         "pose_iter_102000.caffemodel", FV_SKELETON_NATIVE},
                                        "blazepose-hands"};

const op_body_model *op_body_model_named(const char *flag_value)
{
    for (size_t i = 0; i < FV_COUNT_OF(bodies); i++)
        if (!strcasecmp(flag_value, bodies[i].flag_value)) return &bodies[i];
    return NULL;
}

bool op_is_own_skeleton(fv_skeleton skeleton)
{
    return skeleton == FV_SKELETON_BODY25 || skeleton == FV_SKELETON_COCO18 ||
           skeleton == FV_SKELETON_MPI15;
}

typedef struct files {
    const char *network, *weights;
} files;

/* As OpenPose has it, a path of the user's is in the model folder; a full one is taken as it is. */
static const char *locate(cli_call *call, const op_settings *s, const char *given,
                          const char *folder, const char *name)
{
    if (given && *given == '/' && access(given, F_OK) == 0) return given;
    op_path path;
    op_path_in(&path, s->model_folder ? s->model_folder : ".", given ? "" : folder,
               given ? given : name, "");
    return fv_region_text(&call->memory, path.text, strlen(path.text));
}

static bool has_been_pulled(const char *name)
{
    fv_store store;
    const fv_model *model =
        fv_store_open(&store, NULL) == FV_OK ? fv_store_find(&store, name) : NULL;
    const bool is_there = model && fv_store_has(&store, model);
    fv_store_close(&store);
    return is_there;
}

static fv_status explain_absence(const op_body_model *model, files wanted, fv_error *err)
{
    const bool lacks_network = access(wanted.network, F_OK) != 0;
    const bool lacks_both = lacks_network && access(wanted.weights, F_OK) != 0;
    return fv_fail(err, FV_ERR_IO,
                   "OpenPose's %s model lacks %s%s%s. Do one of these:\n"
                   "  Put %s there, or name the folder that holds %s with --model_folder.\n"
                   "  For non-commercial research: foveal models pull %s --accept-licence\n"
                   "  For the same files from an open model: add --model blazepose, or\n"
                   "  export FOVEAL_OPENPOSE_MODEL=blazepose",
                   model->flag_value, lacks_network ? wanted.network : wanted.weights,
                   lacks_both ? " and " : "", lacks_both ? wanted.weights : "",
                   lacks_both ? "them" : "it", model->folder, model->name);
}

/* In the model folder, or else the same model in the cache. `given` holds the user's own paths. */
static fv_status find_own(cli_call *call, const op_settings *s, const op_body_model *model,
                          files given, files *found, fv_error *err)
{
    found->network = locate(call, s, given.network, model->folder, model->prototxt);
    found->weights = locate(call, s, given.weights, model->folder, model->caffemodel);
    if (!found->network || !found->weights) return fv_fail_memory(err);
    if (!access(found->network, F_OK) && !access(found->weights, F_OK)) return FV_OK;
    if (given.network || given.weights || !has_been_pulled(model->name))
        return explain_absence(model, *found, err);
    found->weights = NULL;
    return cli_model_path(call, model->name, true, &found->network, err);
}

static fv_status find_body(cli_call *call, const op_settings *s, files *found, fv_error *err)
{
    if (s->body != 1) return FV_OK;
    if (s->model) return cli_model_path(call, s->model, s->device.quiet, &found->network, err);
    return find_own(call, s, s->body_model, (files){s->prototxt_path, s->caffemodel_path}, found,
                    err);
}

/* OpenPose's networks cannot search a frame, and there is no cascade to do it for them. */
static bool takes_open_model(const op_settings *s, const op_detail *detail)
{
    const bool searches = detail->detector == FV_LOCATE_BY_SEARCH ||
                          (!s->body && detail->detector != FV_LOCATE_AS_GIVEN);
    return detail->wanted && !detail->model && (s->model || searches);
}

static fv_status find_detail(cli_call *call, const op_settings *s, const op_detail *detail,
                             const detail_model *model, const char **path, fv_error *err)
{
    if (!detail->wanted) return FV_OK;
    const char *name = takes_open_model(s, detail) ? model->open_name : detail->model;
    if (name && !detail->model && !s->model && !s->device.quiet)
        cli_note("OpenPose's %s model cannot search a frame, so %s takes its place.",
                 model->own.flag_value, name);
    if (name) return cli_model_path(call, name, s->device.quiet, path, err);
    files found;
    FV_TRY(find_own(call, s, &model->own, (files){0}, &found, err));
    *path = found.weights ? found.weights : found.network;
    return FV_OK;
}

static bool has_openposes_method(const fv_pose *pose)
{
    return op_is_own_skeleton(fv_pose_skeleton(pose));
}

static fv_status check_method(const op_settings *s, const fv_pose *pose, fv_error *err)
{
    const bool opens_face = takes_open_model(s, &s->face),
               opens_hand = takes_open_model(s, &s->hand);
    if (opens_face == s->face.wanted && opens_hand == s->hand.wanted &&
        (opens_face || opens_hand) && *s->crop_tuning && !s->device.quiet)
        cli_note("MediaPipe's hand and face models have no use for %s.", s->crop_tuning);
    if (has_openposes_method(pose)) return FV_OK;
    const char *flag = s->write_heatmaps             ? "write_heatmaps"
                       : s->output.part_to_show      ? "part_to_show"
                       : s->part_candidates          ? "part_candidates"
                       : op_gives_maps(s) && s->body ? "heatmaps_add_parts, _bkg or _PAFs"
                                                     : NULL;
    if (flag)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--%s needs the maps that only OpenPose's body models give. Use one of "
                       "those, or leave it out.",
                       flag);
    if (s->body && s->model && *s->body_tuning && !s->device.quiet)
        cli_note("%s has no use for %s.", s->model, s->body_tuning);
    return FV_OK;
}

/* Without a number of GPUs, the first that does not open is past the last. */
static fv_status add_gpus(const op_settings *s, op_models *models, const char *path,
                          const fv_pose_options *options, fv_error *err)
{
    cli_device device = s->device;
    device.kind = FV_DEVICE_CUDA;
    while (models->device_count < OP_MAX_DEVICES && models->device_count != s->num_gpu) {
        const int index = models->device_count;
        device.cuda_index = device.more_count ? device.more[index - 1] : device.cuda_index + 1;
        const fv_status status = cli_device_open(&device, &models->contexts[index], err);
        if (status != FV_OK) return s->num_gpu < 0 ? FV_OK : status;
        models->device_count++;
        FV_TRY(fv_pose_open(models->contexts[index], path, options, &models->poses[index], err));
    }
    return FV_OK;
}

static fv_status open_poses(const op_settings *s, op_models *models, const char *path,
                            const fv_pose_options *options, fv_error *err)
{
    fv_context *first = models->contexts[0];
    FV_TRY(fv_pose_open(first, path, options, &models->poses[0], err));
    if (!s->disable_multi_thread && !(op_is_sequence(s) && fv_pose_has_memory(models->poses[0]))) {
        const bool on_gpu = fv_context_device(first) == FV_DEVICE_CUDA;
        if (on_gpu) FV_TRY(add_gpus(s, models, path, options, err));
        /* A second frame on a device fills the gaps that one leaves. */
        if (on_gpu || fv_threads_count(first->threads) > 1)
            models->lane_count = 2 * models->device_count;
    }
    for (int view = 0; op_is_sequence(s) && view < op_most_views(s); view++)
        FV_TRY(cli_follower_create(&s->following, first, models->poses[0], op_is_live(s),
                                   &models->followers[view], err));
    return FV_OK;
}

fv_status op_models_open(cli_call *call, const op_settings *s, op_models *models, fv_error *err)
{
    files body = {0};
    fv_pose_options options = s->pose;
    options.keep_candidates = options.keep_candidates && s->body;
    FV_TRY(find_body(call, s, &body, err));
    FV_TRY(find_detail(call, s, &s->face, &face_model, &options.face_model, err));
    FV_TRY(find_detail(call, s, &s->hand, &hand_model, &options.hand_model, err));
    FV_TRY(cli_claim_input(call, body.network, err));
    FV_TRY(cli_claim_input(call, body.weights, err));
    options.weights = body.weights;
    if (s->body == 2) options.skeleton = s->body_model->skeleton;

    FV_TRY(cli_device_open(&s->device, &models->contexts[0], err));
    models->device_count = models->lane_count = 1;
    if (s->body || options.face_model || options.hand_model)
        FV_TRY(open_poses(s, models, body.network, &options, err));
    return check_method(s, models->poses[0], err);
}

void op_models_close(op_models *models)
{
    for (int i = 0; i < FV_RIG_MAX_CAMERAS; i++) cli_follower_free(models->followers[i]);
    for (int i = 0; i < models->device_count; i++) {
        fv_pose_free(models->poses[i]);
        fv_context_free(models->contexts[i]);
    }
}

fv_status op_models_search(const op_models *models, int lane, int view, const fv_image *image,
                           const fv_pose_given *given, fv_people *people, fv_error *err)
{
    const fv_pose *pose = models->poses[lane % models->device_count];
    if (models->followers[view])
        return cli_follower_search(models->followers[view], pose, image, given, people, err);
    return pose ? fv_pose_detect_given(pose, image, given, people, err) : FV_OK;
}
