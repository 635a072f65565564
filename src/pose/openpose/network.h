/* Telling which of OpenPose's body models a graph is, and preparing it. */
#ifndef FV_POSE_OPENPOSE_NETWORK_H
#define FV_POSE_OPENPOSE_NETWORK_H

#include "graph/program.h"
#include "pose/method.h"
#include "pose/openpose/rules.h"

typedef struct fv_body_network {
    const fv_graph *graph;
    fv_program *program; /* from N, H, W, 3 to N, H / 8, W / 8, C */
    fv_body_rules rules;
    bool raw_input;        /* takes 0 to 255 */
    int32_t width, height; /* of the input; one may be -1 */
} fv_body_network;

/* `network` starts as zeros. Free its program, after a failure too. */
fv_status fv_body_network_open(const fv_pose_setup *setup, fv_body_network *network, fv_error *err);

/* Refuses maps that are not those of so many inputs of this size. */
fv_status fv_body_network_check(const fv_body_network *network, int32_t count, int32_t width,
                                int32_t height, const fv_view *maps, fv_error *err);

#endif
