/* A way of finding people. pose.c loads the files, checks options and images, borrows workspaces,
 * and applies `max_people` and `skeleton` afterwards; a method does the rest. */
#ifndef FV_POSE_METHOD_H
#define FV_POSE_METHOD_H

#include "device/workspace.h"
#include "graph/graph.h"
#include "pose/people.h"

enum { FV_POSE_MAX_GRAPHS = 2 };

/* The context and the graphs outlive the model; this struct does not. */
typedef struct fv_pose_setup {
    fv_context *context;
    fv_graph *graphs[FV_POSE_MAX_GRAPHS]; /* BlazePose: detector, landmarks. Others have one. */
    fv_pose_options options;              /* checked; `precision` is float32 or float16 */
} fv_pose_setup;

typedef struct fv_pose_method {
    /* Refuses, naming the graph's path, a network that is not the method's. `skeleton` gets the
     * order of the model's parts. A failure leaves nothing to free. */
    fv_status (*open)(const fv_pose_setup *setup, void **model, fv_skeleton *skeleton,
                      fv_error *err);
    void (*free)(void *model);

    /* What one video carries from frame to frame: plain data, all zeros at first. May be 0. */
    size_t video_bytes;

    /* Adds to `people`, which is empty and has the model's skeleton. `video` is NULL for a still
     * and never for a frame of a video. Any number of threads call this at once. */
    fv_status (*detect)(const void *model, fv_workspace *workspace, const fv_image *image,
                        void *video, fv_people *people, fv_error *err);
} fv_pose_method;

const fv_pose_method *fv_blazepose_method(void);
const fv_pose_method *fv_openpose_method(void);

#endif
