/* A way of finding people. pose.c loads the files, checks options and images, borrows workspaces,
 * and applies `max_people` and `skeleton` afterwards; a method does the rest. */
#ifndef FV_POSE_METHOD_H
#define FV_POSE_METHOD_H

#include "device/workspace.h"
#include "graph/graph.h"
#include "image/frame.h"
#include "pose/people.h"

enum { FV_POSE_MAX_GRAPHS = 2 };

/* The context and the graphs outlive the model; this struct does not. */
typedef struct fv_pose_setup {
    fv_context *context;
    fv_graph *graphs[FV_POSE_MAX_GRAPHS]; /* BlazePose: detector, landmarks. Others have one. */
    fv_pose_options options;              /* checked; `precision` is float32 or float16 */
} fv_pose_setup;

/* One image. Any number of threads make calls at once. */
typedef struct fv_pose_call {
    fv_workspace *workspace;
    const fv_image *image;
    fv_frame frame;      /* the image, through fv_frames_to_device */
    fv_pose_given given; /* checked; its threshold is the option's unless the caller gave one */
} fv_pose_call;

/* Checks the image, sends it to the workspace's device, and sets all but `given`. */
fv_status fv_pose_call_begin(fv_workspace *workspace, const fv_image *image, fv_pose_call *call,
                             fv_error *err);

typedef struct fv_pose_method {
    /* Refuses, naming the graph's path, a network that is not the method's. `skeleton` gets the
     * order of the model's parts. A failure leaves nothing to free. */
    fv_status (*open)(const fv_pose_setup *setup, void **model, fv_skeleton *skeleton,
                      fv_error *err);
    void (*free)(void *model);

    /* What one video carries from frame to frame: plain data, all zeros at first. May be 0. */
    size_t video_bytes;

    /* Adds to `people`, which is empty and has the model's skeleton. `video` is NULL for a still
     * and never for a frame of a video. */
    fv_status (*detect)(const void *model, const fv_pose_call *call, void *video, fv_people *people,
                        fv_error *err);

    /* The options that it honours. pose.c refuses the others. */
    bool has_masks, has_world, takes_detector, has_candidates, takes_batches;

    bool takes_over_graph; /* from the call of `open` on, even if that fails */
    bool prefers_float32;  /* where the caller leaves the precision open */
} fv_pose_method;

const fv_pose_method *fv_blazepose_method(void);
const fv_pose_method *fv_openpose_method(void);

/* The people in the maps of `call->given`, in the skeleton that those maps have. */
fv_status fv_openpose_group_given(const fv_pose_options *options, const fv_pose_call *call,
                                  fv_people *people, fv_error *err);

#endif
