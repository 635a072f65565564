#include "device/workspace.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

static const fv_memory slot_memory[FV_SLOT_COUNT] = {
    [FV_SLOT_ARENA] = FV_MEMORY_DEVICE,      [FV_SLOT_FLAGS] = FV_MEMORY_PINNED,
    [FV_SLOT_IMAGES] = FV_MEMORY_DEVICE,     [FV_SLOT_IMAGE_STAGING] = FV_MEMORY_PINNED,
    [FV_SLOT_JOB_DEVICE] = FV_MEMORY_DEVICE, [FV_SLOT_JOB_PINNED] = FV_MEMORY_PINNED,
    [FV_SLOT_JOB_HOST] = FV_MEMORY_HOST,
};

static void forget_replay(fv_workspace *workspace, struct fv_kept_replay *kept)
{
    if (kept->replay) fv_cuda_replay_free(workspace->context->cuda, kept->replay);
    *kept = (struct fv_kept_replay){0};
}

static void forget_replays(fv_workspace *workspace)
{
    for (int i = 0; i < FV_WORKSPACE_REPLAYS; i++) forget_replay(workspace, &workspace->replays[i]);
}

static void destroy(fv_workspace *workspace)
{
    forget_replays(workspace);
    for (int i = 0; i < FV_SLOT_COUNT; i++)
        fv_buffer_free(workspace->context, &workspace->slots[i]);
    if (workspace->queue) fv_cuda_queue_free(workspace->queue);
    free(workspace);
}

static fv_status create(fv_context *context, fv_workspace **out, fv_error *err)
{
    fv_workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace) return fv_fail_memory(err);
    workspace->context = context;
    const fv_status status =
        context->cuda ? fv_cuda_queue_create(context->cuda, &workspace->queue, err) : FV_OK;
    if (status == FV_OK)
        *out = workspace;
    else
        free(workspace);
    return status;
}

fv_status fv_workspace_borrow(fv_context *context, const atomic_bool *cancelled, fv_workspace **out,
                              fv_error *err)
{
    pthread_mutex_lock(&context->lock);
    *out = context->idle_workspaces;
    if (*out) context->idle_workspaces = (*out)->next_idle;
    pthread_mutex_unlock(&context->lock);
    if (!*out) FV_TRY(create(context, out, err));
    (*out)->cancelled = cancelled;
    return FV_OK;
}

void fv_workspace_give_back(fv_workspace *workspace)
{
    if (!workspace) return;
    fv_workspace_wait(workspace, NULL); /* a failed GPU fails the next call too, which reports it */
    fv_context *context = workspace->context;
    pthread_mutex_lock(&context->lock);
    workspace->next_idle = context->idle_workspaces;
    context->idle_workspaces = workspace;
    pthread_mutex_unlock(&context->lock);
}

bool fv_workspaces_trim(fv_context *context)
{
    pthread_mutex_lock(&context->lock);
    fv_workspace *idle = context->idle_workspaces;
    context->idle_workspaces = NULL;
    pthread_mutex_unlock(&context->lock);
    const bool any = idle;
    for (fv_workspace *next; idle; idle = next) {
        next = idle->next_idle;
        destroy(idle);
    }
    return any;
}

fv_status fv_workspace_reserve(fv_workspace *workspace, fv_slot slot, size_t bytes, void **out,
                               fv_error *err)
{
    fv_buffer *buffer = &workspace->slots[slot];
    if (!buffer->data || buffer->bytes < bytes) {
        FV_TRY(fv_workspace_wait(workspace, err));
        if (slot == FV_SLOT_ARENA) forget_replays(workspace);
        FV_TRY(fv_buffer_reserve(workspace->context, buffer, slot_memory[slot], bytes, err));
    }
    *out = buffer->data;
    return FV_OK;
}

fv_status fv_workspace_check(const fv_workspace *workspace, fv_error *err)
{
    if (workspace->cancelled && atomic_load(workspace->cancelled))
        return fv_fail(err, FV_ERR_CANCELLED, "The job was cancelled.");
    return FV_OK;
}

fv_status fv_workspace_wait(fv_workspace *workspace, fv_error *err)
{
    return workspace->queue ? fv_cuda_wait(workspace->queue, err) : FV_OK;
}

fv_status fv_workspace_copy(fv_workspace *workspace, void *to, const void *from, size_t bytes,
                            fv_error *err)
{
    if (!bytes) return FV_OK;
    if (workspace->queue) return fv_cuda_copy(workspace->queue, to, from, bytes, err);
    memcpy(to, from, bytes);
    return FV_OK;
}

static fv_status record_replay(fv_cuda_queue *queue, fv_record_fn *record, const void *work,
                               fv_cuda_replay **out, fv_error *err)
{
    FV_TRY(fv_cuda_record(queue, err));
    const fv_status status = record(work, queue, err);
    if (status == FV_OK) return fv_cuda_finish_recording(queue, out, err);
    fv_cuda_finish_recording(queue, NULL, NULL);
    return status;
}

fv_status fv_workspace_replay(fv_workspace *workspace, uint64_t key, fv_record_fn *record,
                              const void *work, fv_error *err)
{
    struct fv_kept_replay *kept = workspace->replays;
    for (int i = 1; i < FV_WORKSPACE_REPLAYS && kept->key != key; i++) {
        struct fv_kept_replay *other = &workspace->replays[i];
        if (other->key == key || other->last_use < kept->last_use) kept = other;
    }
    if (kept->key != key) {
        forget_replay(workspace, kept);
        FV_TRY(record_replay(workspace->queue, record, work, &kept->replay, err));
        kept->key = key;
    }
    kept->last_use = ++workspace->uses;
    return fv_cuda_replay_run(workspace->queue, kept->replay, err);
}
