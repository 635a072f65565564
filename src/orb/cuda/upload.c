/* A frame in ordinary memory has to be copied to pinned memory anyway, so it is made grey on the
 * way: for colour, a third of the bytes to write, and to send. Pinned frames are copied too: having
 * the first kernel read them across the bus was no faster for one thread, and a fifth slower for
 * eight. */
#include "core/arith.h"
#include "core/error.h"
#include "image/grey.h"
#include "orb/cuda/launch.h"

enum { ALIGNMENT = 256, TASK_PIXELS = 1 << 16, MOST_PIXELS_ALONE = 1 << 19 };

typedef struct greying {
    const fv_frame *frame;
    fv_grey_row_fn *grey_row;
    uint8_t *greys;
    int32_t task_rows;
} greying;

static void grey_rows(const void *work, int64_t task, int worker)
{
    (void)worker;
    const greying *g = work;
    const int64_t end = fv_min((task + 1) * g->task_rows, g->frame->height);
    for (int64_t y = task * g->task_rows; y < end; y++)
        g->grey_row(g->frame, y, g->greys + y * g->frame->width);
}

static void make_grey(const fv_context *context, fv_frame *frame, uint8_t *greys)
{
    const greying work = {frame, FV_SIMD_PICK(context->cpu_level, fv_grey_row), greys,
                          fv_ceil_div(TASK_PIXELS, frame->width)};
    fv_parallel_for(frame->width * frame->height > MOST_PIXELS_ALONE ? context->threads : NULL,
                    fv_ceil_div(frame->height, work.task_rows), grey_rows, &work);
    const fv_channel grey = {.data = greys, .stride = 1, .row_stride = frame->width};
    *frame =
        (fv_frame){frame->width, frame->height, {grey, grey, grey}, .memory = FV_MEMORY_PINNED};
}

static size_t staged_bytes(const fv_frame *frame)
{
    if (frame->memory != FV_MEMORY_HOST) return 0;
    return fv_round_up((int64_t)frame->width * frame->height, ALIGNMENT);
}

fv_status fv_orb_upload(fv_workspace *workspace, fv_frame *frames, size_t count, fv_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += staged_bytes(&frames[i]);
    void *staging = NULL;
    if (bytes) FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_GREY_STAGING, bytes, &staging, err));
    size_t at = 0;
    for (fv_frame *frame = frames; frame < frames + count; frame++) {
        const size_t own = staged_bytes(frame);
        if (own) make_grey(workspace->context, frame, (uint8_t *)staging + at);
        if (frame->is_yuv) frame->channels[1] = frame->channels[2] = frame->channels[0];
        at += own;
    }
    FV_TRY(fv_frames_to_device(workspace, frames, count, err));
    workspace->staging_in_use |= bytes > 0;
    return FV_OK;
}
