/* Frames that several threads bring at once, such as those of several cameras, share a run of the
 * network: a GPU takes far less for each frame of a batch than for one alone.
 *
 * There is no thread of its own and no timer. A caller that finds the network idle runs its frame
 * at once. Those that come meanwhile wait, and one of them then runs the frames of all. */
#ifndef FV_POSE_OPENPOSE_GATHER_H
#define FV_POSE_OPENPOSE_GATHER_H

#include "pose/openpose/geometry.h"
#include "pose/openpose/maps.h"
#include "pose/openpose/network.h"

typedef struct fv_gatherer fv_gatherer;

/* A batch has at most `most` frames. `network` must outlive it. Free it after a failure too. */
fv_status fv_gatherer_create(fv_context *context, const fv_body_network *network, int32_t most,
                             fv_gatherer **out, fv_error *err);
void fv_gatherer_free(fv_gatherer *gatherer);

/* Fills `maps`, which are in the device's memory, for the call's frame. A batch fails as one. */
fv_status fv_gatherer_run(fv_gatherer *gatherer, const fv_pose_call *call, const fv_net_fit *fit,
                          const fv_maps *maps, fv_error *err);

#endif
