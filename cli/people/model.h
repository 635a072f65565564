/* The models of `foveal pose`, and the flags that choose them. */
#ifndef CLI_PEOPLE_MODEL_H
#define CLI_PEOPLE_MODEL_H

#include "device.h"
#include "pose/options.h"

#include <foveal/segment.h>

typedef struct cli_pose_model {
    const char *name, *hand_name, *face_name, *detector_name;
    cli_device device;
    int32_t skeleton;
    bool maximize_positives, hands, face, search, masks, world;
    fv_pose_options options;
    cli_devices devices;
    fv_segmenter *detectors[CLI_MAX_DEVICES];
    fv_pose *poses[CLI_MAX_DEVICES];
    fv_context *context; /* these two are the first device's */
    fv_pose *pose;
} cli_pose_model;

extern const cli_choice cli_skeletons[];
bool cli_read_net_resolution(const char *text, void *options);

/* clang-format off */
#define CLI_POSE_MODEL_FLAGS(model)                                                                \
    {"model", "NAME|PATH", "a name from 'foveal models', a file or a folder (default blazepose); " \
     "'none' for hands or faces alone", .text = &(model)->name},                                   \
    {"weights", "FILE", "the model's second file, if it does not lie beside the first",            \
     .text = &(model)->options.weights},                                                           \
    {"skeleton", "body25|coco17", "give the parts in this order (default: the model's own)",       \
     .number = &(model)->skeleton, .choices = cli_skeletons},                                      \
    {"max-people", "N", "keep only the best N of each frame (default 0: all)",                     \
     .number = &(model)->options.max_people, .max = INT32_MAX},                                    \
    {"hands", NULL, "add 21 points of each hand", .on = &(model)->hands},                          \
    {"hand", NULL, NULL, .on = &(model)->hands},                                                   \
    {"face", NULL, "add 70 points of each face", .on = &(model)->face},                            \
    {"hand-model", "NAME|PATH", "--hands with this model (default blazepose-hands)",               \
     .text = &(model)->hand_name},                                                                 \
    {"face-model", "NAME|PATH", "--face with this model (default blazepose-face)",                 \
     .text = &(model)->face_name},                                                                 \
    {"search", NULL, "look for hands and faces all over the picture, also where no body is found", \
     .on = &(model)->search},                                                                      \
    {"masks", NULL, "blazepose: add each person's mask", .on = &(model)->masks},                   \
    {"world", NULL, "blazepose: add each part's place in metres from the hips",                    \
     .on = &(model)->world},                                                                       \
    {"tiles", "LEVELS", "blazepose: levels of tiles to search; more find smaller people, and "     \
     "take longer (default 2)", .number = &(model)->options.tiles, .max = FV_POSE_MAX_TILE_LEVELS},\
    {"detector", "NAME|PATH", "blazepose: start from the boxes of this model of 'foveal segment', "\
     "such as detr, in place of tiles; for crowds", .text = &(model)->detector_name},              \
    {"threshold", "T", "RTMO's least score of a person, or OpenPose's of a part (default: the "    \
     "model's own)", .real = &(model)->options.threshold},                                         \
    {"net-resolution", "WxH", "OpenPose's models: the network's input, in multiples of 16; -1 "    \
     "follows the picture (default -1x368)", .read = cli_read_net_resolution,                      \
     .target = &(model)->options},                                                                 \
    {"scales", "N", "OpenPose's models: average the maps of N ever smaller inputs (default 1)",    \
     .number = &(model)->options.scales, .min = 1, .max = FV_POSE_MAX_SCALES},                     \
    {"scale-gap", "SHARE", "how much smaller each of those is (default 0.25)",                     \
     .real = &(model)->options.scale_gap},                                                         \
    {"hand-scales", "N", "OpenPose's hands: keep the best of N sizes of each crop (default 1)",    \
     .number = &(model)->options.hand_scales, .min = 1, .max = FV_POSE_MAX_HAND_SCALES},           \
    {"maximize-positives", NULL, "OpenPose's models: looser thresholds, for more people and more " \
     "false ones", .on = &(model)->maximize_positives},                                            \
    CLI_DEVICE_FLAGS(&(model)->device)
/* clang-format on */

cli_pose_model cli_pose_model_defaults(void);

/* Keeps any output from overwriting the models' files. */
fv_status cli_pose_model_claim(cli_call *call, const cli_pose_model *model, fv_error *err);

/* Close it after a failure too. */
fv_status cli_pose_model_open(cli_call *call, cli_pose_model *model, fv_error *err);
void cli_pose_model_close(cli_pose_model *model);

#endif
