/* The host's side of ORB's kernels. */
#ifndef FV_ORB_CUDA_LAUNCH_H
#define FV_ORB_CUDA_LAUNCH_H

#include "device/workspace.h"
#include "orb/cuda/plan.h"
#include "orb/orb.h"

/* For one frame like `request`. Without `finds` it only makes the levels and smooths them. */
void fv_orb_make_plan(const fv_orb *orb, const fv_orb_request *request, bool finds,
                      fv_orb_plan *plan);

/* fv_frames_to_device, for their greys alone. */
fv_status fv_orb_upload(fv_workspace *workspace, fv_frame *frames, size_t count, fv_error *err);

/* Queues the work for plan->frames frames, which the device can read. A mask follows its frame. */
fv_status fv_orb_queue_frames(fv_workspace *workspace, const fv_orb_plan *plan,
                              const fv_frame *frames, const fv_orb_delivery *deliveries,
                              fv_error *err);

/* `sites` and `descriptors` are memory that the device can reach. */
fv_status fv_orb_queue_sites(fv_workspace *workspace, const fv_orb_plan *plan,
                             const fv_frame *frame, const fv_orb_site *sites, size_t count,
                             uint8_t *descriptors, fv_error *err);

#endif
