/* A context's memory: the caller's, and its own under the budget. */
#include "core/error.h"
#include "device/workspace.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static fv_status allocate(fv_context *context, fv_memory memory, size_t bytes, void **out,
                          fv_error *err)
{
    if (context->cuda && memory != FV_MEMORY_HOST)
        return fv_cuda_alloc(context->cuda, memory, bytes, out, err);
    const bool large = bytes >= HUGE_PAGE;
    if (posix_memalign(out, large ? HUGE_PAGE : 64, bytes))
        return fv_fail(
            err, FV_ERR_MEMORY,
            "Out of memory: %.1f MB more could not be had. Use a smaller input or batch.",
            (double)bytes / 1e6);
    /* Fewer page faults on the first frame, and fewer TLB misses on every one. */
    if (large) madvise(*out, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return FV_OK;
}

fv_status fv_context_alloc(fv_context *context, fv_memory memory, size_t bytes, void **out,
                           fv_error *err)
{
    if (!context || !out || (unsigned)memory > FV_MEMORY_DEVICE)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "fv_context_alloc needs a context, an fv_memory and a place for its result.");
    *out = NULL;
    if (memory == FV_MEMORY_DEVICE && !context->cuda)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Device memory needs a CUDA context, and this one is %s.",
                       context->description);
    return allocate(context, memory, bytes ? bytes : 1, out, err);
}

void fv_context_release(fv_context *context, fv_memory memory, void *pointer)
{
    if (!pointer) return;
    if (context->cuda && memory != FV_MEMORY_HOST)
        fv_cuda_free(context->cuda, memory, pointer);
    else
        free(pointer);
}

fv_status fv_context_copy(fv_context *context, void *to, const void *from, size_t bytes,
                          void *stream, fv_error *err)
{
    if (!context || (bytes && (!to || !from)))
        return fv_fail(err, FV_ERR_ARGUMENT, "fv_context_copy needs a context and two addresses.");
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(context, NULL, &workspace, err));
    fv_status status = workspace->queue ? fv_cuda_follow(workspace->queue, stream, err) : FV_OK;
    if (status == FV_OK) status = fv_workspace_copy(workspace, to, from, bytes, err);
    if (status == FV_OK) status = fv_workspace_wait(workspace, err);
    fv_workspace_give_back(workspace);
    return status;
}

static fv_status allocate_in_budget(fv_context *context, fv_memory memory, size_t bytes, void **out,
                                    fv_error *err)
{
    const uint64_t used = atomic_fetch_add(&context->memory_used, bytes);
    const fv_status status =
        context->memory_limit && used + bytes > context->memory_limit
            ? fv_fail(
                  err, FV_ERR_MEMORY,
                  "This needs %.1f MB beyond the %.1f MB in use, and the context's memory_limit "
                  "is %.1f MB. Raise it, or use a smaller input or batch.",
                  (double)bytes / 1e6, (double)used / 1e6, (double)context->memory_limit / 1e6)
            : allocate(context, memory, bytes, out, err);
    if (status != FV_OK) atomic_fetch_sub(&context->memory_used, bytes);
    return status;
}

fv_status fv_buffer_reserve(fv_context *context, fv_buffer *buffer, fv_memory memory, size_t bytes,
                            fv_error *err)
{
    if (buffer->data && buffer->bytes >= bytes && buffer->memory == memory) return FV_OK;
    fv_buffer_free(context, buffer);
    if (!bytes) bytes = 1;
    void *data = NULL;
    fv_status status = allocate_in_budget(context, memory, bytes, &data, err);
    if (status == FV_ERR_MEMORY && fv_workspaces_trim(context))
        status = allocate_in_budget(context, memory, bytes, &data, err);
    if (status == FV_OK) *buffer = (fv_buffer){data, bytes, memory};
    return status;
}

void fv_buffer_free(fv_context *context, fv_buffer *buffer)
{
    if (!buffer->data) return;
    fv_context_release(context, buffer->memory, buffer->data);
    atomic_fetch_sub(&context->memory_used, buffer->bytes);
    *buffer = (fv_buffer){0};
}
