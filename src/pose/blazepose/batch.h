/* Runs one of the two networks on a batch of views of a frame. */
#ifndef FV_POSE_BLAZEPOSE_BATCH_H
#define FV_POSE_BLAZEPOSE_BATCH_H

#include "graph/program.h"
#include "image/warp.h"
#include "pose/blazepose/networks.h"
#include "pose/blazepose/outputs.h"

enum { FV_BLAZE_MAX_BATCH = 32 };

typedef struct fv_blaze_network {
    fv_blaze_role role;
    fv_program *program; /* the owner frees it */
    size_t fetch_count;
    float least_logit; /* of the detector's hits; 0 at first, which is a score of 0.5 */
} fv_blaze_network;

/* `graph` must play the role. */
fv_status fv_blaze_prepare(fv_context *context, const fv_graph *graph, fv_blaze_role role,
                           fv_precision precision, fv_blaze_network *network, fv_error *err);

/* `maps` lead from the network's input to `frame`, which is on the device; there are 1 to
 * FV_BLAZE_MAX_BATCH. `results` gets an fv_blaze_hits or an fv_blaze_body for each, which last
 * until the workspace's next batch. */
fv_status fv_blaze_run(const fv_blaze_network *network, fv_workspace *workspace,
                       const fv_frame *frame, const fv_affine *maps, size_t count, void **results,
                       fv_error *err);

/* The last step of a run, for `count` images. On CUDA it queues. */
fv_status fv_blaze_read_outputs(fv_workspace *workspace, fv_blaze_role role,
                                const fv_blaze_outputs *outputs, size_t count, fv_error *err);

#endif
