#include "device/cuda/state.h"

void fv_cuda_note_result(fv_cuda_queue *queue, const fv_cuda_rows *rows)
{
    if (queue->graph) queue->last_result = *rows;
}

static uintptr_t end_of(const fv_cuda_rows *rows)
{
    return rows->first + (rows->count - 1) * rows->pitch + rows->bytes;
}

size_t fv_cuda_settled_bytes(const fv_cuda_queue *queue, const fv_cuda_rows *rows)
{
    const fv_cuda_rows *written = &queue->last_result;
    if (!queue->last_node || !written->count) return 0;
    if (end_of(written) <= rows->first || end_of(rows) <= written->first) return rows->bytes;
    const size_t pitch = rows->pitch;
    if (written->pitch != pitch) return 0;
    const size_t offset = (written->first % pitch + pitch - rows->first % pitch) % pitch;
    if (offset + written->bytes > pitch) return 0;
    return offset < rows->bytes ? offset : rows->bytes;
}
