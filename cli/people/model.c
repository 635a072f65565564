#include "people/model.h"

#include "claims.h"
#include "model_path.h"

#include <stdlib.h>
#include <string.h>

const cli_choice cli_skeletons[] = {
    {"body25", FV_SKELETON_BODY25}, {"coco17", FV_SKELETON_COCO17}, {0}};

bool cli_read_net_resolution(const char *text, void *target)
{
    fv_pose_options *options = target;
    char *cross;
    const long width = strtol(text, &cross, 10);
    options->net_width = (int32_t)width;
    return options->net_width == width && cross != text && (*cross == 'x' || *cross == 'X') &&
           cli_read_number(cross + 1, INT32_MIN, INT32_MAX, &options->net_height);
}

cli_pose_model cli_pose_model_defaults(void)
{
    cli_pose_model model = {.name = "blazepose"};
    fv_pose_options_init(&model.options, sizeof model.options);
    return model;
}

fv_status cli_pose_model_claim(cli_call *call, const cli_pose_model *model, fv_error *err)
{
    FV_TRY(cli_claim_input(call, model->name, err));
    FV_TRY(cli_claim_input(call, model->hand_name, err));
    FV_TRY(cli_claim_input(call, model->face_name, err));
    FV_TRY(cli_claim_input(call, model->detector_name, err));
    return cli_claim_input(call, model->options.weights, err);
}

/* `name` may be NULL, for none. */
static fv_status locate(cli_call *call, const cli_pose_model *model, const char *name,
                        const char **path, fv_error *err)
{
    *path = NULL;
    return name ? cli_model_path(call, name, model->device.quiet, path, err) : FV_OK;
}

static fv_status open_detector(cli_call *call, cli_pose_model *model, int device, fv_error *err)
{
    const char *path;
    FV_TRY(locate(call, model, model->detector_name, &path, err));
    if (!path) return FV_OK;
    fv_segment_options options;
    fv_segment_options_init(&options, sizeof options);
    options.precision = model->options.precision;
    options.boxes_only = true;
    FV_TRY(fv_segmenter_open(model->devices.contexts[device], path, &options,
                             &model->detectors[device], err));
    model->options.detector = model->detectors[device];
    return FV_OK;
}

fv_status cli_pose_model_open(cli_call *call, cli_pose_model *model, fv_error *err)
{
    const bool has_body = strcmp(model->name, "none") != 0;
    if (model->hands && !model->hand_name) model->hand_name = "blazepose-hands";
    if (model->face && !model->face_name) model->face_name = "blazepose-face";
    if ((!has_body || model->search) && !model->hand_name && !model->face_name)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s needs --hands or --face.",
                       has_body ? "--search" : "--model none");

    fv_pose_options *options = &model->options;
    options->skeleton = (fv_skeleton)model->skeleton;
    options->precision = (fv_precision)model->device.precision;
    options->maximize_positives = model->maximize_positives;
    options->keep_masks = model->masks;
    options->keep_world = model->world;
    if (model->search || !has_body)
        options->hand_locator = options->face_locator = FV_LOCATE_BY_SEARCH;
    const char *path;
    FV_TRY(cli_devices_open(&model->device, &model->devices, err));
    FV_TRY(locate(call, model, has_body ? model->name : NULL, &path, err));
    FV_TRY(locate(call, model, model->hand_name, &options->hand_model, err));
    FV_TRY(locate(call, model, model->face_name, &options->face_model, err));
    for (int i = 0; i < model->devices.count; i++) {
        FV_TRY(open_detector(call, model, i, err));
        FV_TRY(fv_pose_open(model->devices.contexts[i], path, options, &model->poses[i], err));
    }
    model->context = model->devices.contexts[0];
    model->pose = model->poses[0];
    return FV_OK;
}

void cli_pose_model_close(cli_pose_model *model)
{
    for (int i = 0; i < model->devices.count; i++) {
        fv_pose_free(model->poses[i]);
        fv_segmenter_free(model->detectors[i]);
    }
    cli_devices_close(&model->devices);
}
