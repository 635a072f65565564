/* Finds the models' files, and opens them on each device. */
#ifndef CLI_OPENPOSE_MODELS_H
#define CLI_OPENPOSE_MODELS_H

#include "openpose/settings.h"

/* One of OpenPose's networks. */
typedef struct op_body_model {
    const char *flag_value;
    const char *name; /* in the list of models */
    const char *folder, *prototxt, *caffemodel;
    fv_skeleton skeleton;
} op_body_model;

/* By a value of --model_pose; NULL if there is none. */
const op_body_model *op_body_model_named(const char *flag_value);

/* Whether it is that of one of OpenPose's networks. */
bool op_is_own_skeleton(fv_skeleton skeleton);

enum { OP_MAX_DEVICES = CLI_MAX_DEVICES, OP_MAX_LANES = 2 * OP_MAX_DEVICES };

/* Zero at first. Frames that do not depend on each other are dealt to several lanes, each of
 * which searches one at a time. */
typedef struct op_models {
    fv_context *contexts[OP_MAX_DEVICES];
    fv_pose *poses[OP_MAX_DEVICES];              /* NULL if nothing is looked for */
    cli_follower *followers[FV_RIG_MAX_CAMERAS]; /* of each view; NULL for lone stills */
    int device_count, lane_count;
} op_models;

/* Close them after a failure too. */
fv_status op_models_open(cli_call *call, const op_settings *settings, op_models *models,
                         fv_error *err);
void op_models_close(op_models *models);

/* The people come in the model's own skeleton. */
fv_status op_models_search(const op_models *models, int lane, int view, const fv_image *image,
                           const fv_pose_given *given, fv_people *people, fv_error *err);

#endif
