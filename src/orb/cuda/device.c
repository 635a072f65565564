/* ORB's calls on a GPU. Neighbouring frames of a batch that are alike share their launches. */
#include "core/arith.h"
#include "core/error.h"
#include "orb/cuda/launch.h"

#include <string.h>

enum { MAX_GROUP = 16, MAX_GROUP_BYTES = 256 << 20, RESULT_HEAD_BYTES = 64 };

typedef struct frame_group {
    fv_orb_plan plan;
    fv_frame frames[2 * MAX_GROUP];
    fv_orb_delivery deliveries[MAX_GROUP];
} frame_group;

static bool are_alike(const fv_orb_request *a, const fv_orb_request *b)
{
    return a->frame.width == b->frame.width && a->frame.height == b->frame.height &&
           a->masked == b->masked && a->describes == b->describes;
}

/* Plans and uploads the first of `count` requests, with those that can join it. */
static fv_status start_group(fv_workspace *workspace, const fv_orb *orb,
                             const fv_orb_request *requests, size_t count, frame_group *group,
                             fv_error *err)
{
    fv_orb_plan *plan = &group->plan;
    fv_orb_make_plan(orb, requests, true, plan);
    const int64_t most = fv_min(fv_min(count, MAX_GROUP), MAX_GROUP_BYTES / plan->frame_bytes);
    while (plan->frames < most && are_alike(requests, &requests[plan->frames])) plan->frames++;
    size_t planes = 0;
    for (int32_t i = 0; i < plan->frames; i++) {
        group->frames[planes++] = requests[i].frame;
        if (plan->masked) group->frames[planes++] = requests[i].mask;
    }
    return fv_orb_upload(workspace, group->frames, planes, err);
}

/* The kernels write straight to pinned memory. All that the workspace has of it is offered, so a
 * video that is full of ties is only done twice when it sets a record. */
static fv_status deliver_to_host(fv_workspace *workspace, frame_group *group, size_t capacity,
                                 fv_error *err)
{
    const size_t each = sizeof(fv_feature) + FV_ORB_DESCRIPTOR_BYTES, frames = group->plan.frames;
    const size_t share = fv_workspace_reserved(workspace, FV_SLOT_JOB_PINNED) / frames;
    const size_t bytes =
        fv_max(share / RESULT_HEAD_BYTES * RESULT_HEAD_BYTES,
               fv_round_up(RESULT_HEAD_BYTES + capacity * each, RESULT_HEAD_BYTES));
    capacity = (bytes - RESULT_HEAD_BYTES) / each;
    void *pinned;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED, frames * bytes, &pinned, err));
    for (size_t i = 0; i < frames; i++) {
        uint8_t *head = (uint8_t *)pinned + i * bytes, *descriptors = head + RESULT_HEAD_BYTES;
        fv_feature *keypoints = (void *)(descriptors + capacity * FV_ORB_DESCRIPTOR_BYTES);
        group->deliveries[i] =
            (fv_orb_delivery){{keypoints, descriptors, NULL, capacity}, (void *)head};
    }
    FV_TRY(fv_orb_queue_frames(workspace, &group->plan, group->frames, group->deliveries, err));
    return fv_workspace_wait(workspace, err);
}

static fv_status copy_result(const fv_orb_delivery *from, bool described, fv_features *features,
                             fv_error *err)
{
    const size_t count = *from->found;
    fv_feature_buffers to;
    FV_TRY(fv_features_resize(features, count, described, &to, err));
    if (count) memcpy(to.keypoints, from->buffers.keypoints, count * sizeof *to.keypoints);
    if (count && described)
        memcpy(to.descriptors, from->buffers.descriptors, count * FV_ORB_DESCRIPTOR_BYTES);
    return FV_OK;
}

static fv_status finish_group(fv_workspace *workspace, frame_group *group,
                              fv_features *const *features, fv_error *err)
{
    const fv_orb_plan *plan = &group->plan;
    FV_TRY(deliver_to_host(workspace, group, plan->usual_count, err));
    size_t most = 0;
    for (int32_t i = 0; i < plan->frames; i++) most = fv_max(most, *group->deliveries[i].found);
    if (most > group->deliveries->buffers.capacity)
        FV_TRY(deliver_to_host(workspace, group, most + most / 4, err));
    for (int32_t i = 0; i < plan->frames; i++)
        FV_TRY(copy_result(&group->deliveries[i], plan->describes, features[i], err));
    return FV_OK;
}

static fv_status find_in(fv_workspace *workspace, const fv_orb *orb, const fv_orb_request *requests,
                         size_t count, fv_features *const *features, fv_error *err)
{
    frame_group group;
    for (size_t done = 0; done < count; done += group.plan.frames) {
        FV_TRY(fv_workspace_check(workspace, err));
        FV_TRY(start_group(workspace, orb, requests + done, count - done, &group, err));
        FV_TRY(finish_group(workspace, &group, features + done, err));
    }
    return FV_OK;
}

static fv_status find(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                      const atomic_bool *cancelled, fv_features *const *features, fv_error *err)
{
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(orb->context, cancelled, &workspace, err));
    const fv_status status = find_in(workspace, orb, requests, count, features, err);
    fv_workspace_give_back(workspace);
    return status;
}

static fv_status enqueue_group(fv_workspace *workspace, const fv_orb *orb,
                               const fv_orb_request *requests, size_t count,
                               const fv_feature_buffers *buffers, frame_group *group, fv_error *err)
{
    FV_TRY(start_group(workspace, orb, requests, count, group, err));
    for (int32_t i = 0; i < group->plan.frames; i++)
        group->deliveries[i] = (fv_orb_delivery){buffers[i], NULL};
    return fv_orb_queue_frames(workspace, &group->plan, group->frames, group->deliveries, err);
}

/* Each group joins the stream by itself, as the one before may still need its staging. */
static fv_status enqueue(const fv_orb *orb, const fv_orb_request *requests, size_t count,
                         const fv_feature_buffers *buffers, void *stream, fv_error *err)
{
    frame_group group;
    for (size_t done = 0; done < count; done += group.plan.frames) {
        fv_workspace *workspace;
        FV_TRY(fv_workspace_join_stream(orb->context, stream, &workspace, err));
        const fv_status status = enqueue_group(workspace, orb, requests + done, count - done,
                                               buffers + done, &group, err);
        if (status != FV_OK) {
            fv_workspace_give_back(workspace);
            return status;
        }
        FV_TRY(fv_workspace_leave_stream(workspace, err));
    }
    return FV_OK;
}

static fv_status describe_in(fv_workspace *workspace, const fv_orb *orb,
                             const fv_orb_request *request, const fv_orb_site *sites, size_t count,
                             uint8_t *descriptors, fv_error *err)
{
    fv_orb_plan plan;
    fv_orb_make_plan(orb, request, false, &plan);
    fv_frame frame = request->frame;
    FV_TRY(fv_orb_upload(workspace, &frame, 1, err));

    /* Rounded up, as a tracker's count changes with every frame. */
    const size_t room = fv_round_up(count, 4096), site_bytes = room * sizeof *sites;
    void *pinned;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED,
                                site_bytes + room * FV_ORB_DESCRIPTOR_BYTES, &pinned, err));
    uint8_t *results = (uint8_t *)pinned + site_bytes;
    memcpy(pinned, sites, count * sizeof *sites);
    FV_TRY(fv_orb_queue_sites(workspace, &plan, &frame, pinned, count, results, err));
    FV_TRY(fv_workspace_wait(workspace, err));
    memcpy(descriptors, results, count * FV_ORB_DESCRIPTOR_BYTES);
    return FV_OK;
}

static fv_status describe(const fv_orb *orb, const fv_orb_request *request,
                          const fv_orb_site *sites, size_t count, uint8_t *descriptors,
                          fv_error *err)
{
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(orb->context, NULL, &workspace, err));
    const fv_status status = describe_in(workspace, orb, request, sites, count, descriptors, err);
    fv_workspace_give_back(workspace);
    return status;
}

const fv_orb_device fv_orb_cuda = {find, enqueue, describe};
