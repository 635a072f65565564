#include "device/cuda/state.h"

#include <assert.h>
#include <stdlib.h>

fv_status fv_cuda_queue_create(fv_cuda *cuda, fv_cuda_queue **out, fv_error *err)
{
    *out = NULL;
    FV_TRY(fv_cuda_enter(cuda, err));
    fv_cuda_queue *queue = calloc(1, sizeof *queue);
    const fv_cu_result result =
        queue ? cuda->driver.cuStreamCreate(&queue->stream, FV_CU_STREAM_NON_BLOCKING)
              : FV_CU_SUCCESS;
    const fv_status status = fv_cuda_leave(cuda, result, "create a GPU stream", err);
    if (!queue) return fv_fail_memory(err);
    if (status != FV_OK) {
        free(queue);
        return status;
    }
    queue->cuda = cuda;
    *out = queue;
    return FV_OK;
}

void fv_cuda_queue_free(fv_cuda_queue *queue)
{
    if (!queue) return;
    const fv_cu_driver *driver = &queue->cuda->driver;
    if (fv_cuda_enter(queue->cuda, NULL) == FV_OK) {
        if (queue->graph) driver->cuGraphDestroy(queue->graph);
        if (queue->follow_event) driver->cuEventDestroy_v2(queue->follow_event);
        if (queue->start_event) driver->cuEventDestroy_v2(queue->start_event);
        if (queue->stop_event) driver->cuEventDestroy_v2(queue->stop_event);
        fv_cuda_leave(queue->cuda, driver->cuStreamDestroy_v2(queue->stream), "", NULL);
    }
    free(queue);
}

fv_cuda *fv_cuda_queue_device(const fv_cuda_queue *queue)
{
    return queue->cuda;
}

/* For all that a recording cannot hold. */
static fv_status enter_stream(fv_cuda_queue *queue, fv_error *err)
{
    assert(!queue->graph);
    return fv_cuda_enter(queue->cuda, err);
}

fv_status fv_cuda_wait(fv_cuda_queue *queue, fv_error *err)
{
    FV_TRY(enter_stream(queue, err));
    const fv_cu_result result = queue->cuda->driver.cuStreamSynchronize(queue->stream);
    return fv_cuda_leave(queue->cuda, result, "finish the GPU's work", err);
}

bool fv_cuda_is_busy(fv_cuda_queue *queue)
{
    if (enter_stream(queue, NULL) != FV_OK) return false;
    const fv_cu_result result = queue->cuda->driver.cuStreamQuery(queue->stream);
    fv_cuda_leave(queue->cuda, FV_CU_SUCCESS, "", NULL);
    return result == FV_CU_NOT_READY;
}

static fv_cu_result mark(const fv_cu_driver *driver, void **event, unsigned flags, void *stream)
{
    const fv_cu_result result = *event ? FV_CU_SUCCESS : driver->cuEventCreate(event, flags);
    return result ? result : driver->cuEventRecord(*event, stream);
}

static fv_status order_streams(fv_cuda_queue *queue, void *first, void *second, fv_error *err)
{
    const fv_cu_driver *driver = &queue->cuda->driver;
    FV_TRY(enter_stream(queue, err));
    fv_cu_result result = mark(driver, &queue->follow_event, FV_CU_EVENT_NO_TIMING, first);
    if (!result) result = driver->cuStreamWaitEvent(second, queue->follow_event, 0);
    return fv_cuda_leave(queue->cuda, result, "wait for the caller's CUDA stream", err);
}

fv_status fv_cuda_follow(fv_cuda_queue *queue, void *stream, fv_error *err)
{
    return order_streams(queue, stream, queue->stream, err);
}

fv_status fv_cuda_lead(fv_cuda_queue *queue, void *stream, fv_error *err)
{
    return order_streams(queue, queue->stream, stream, err);
}

fv_status fv_cuda_copy(fv_cuda_queue *queue, void *to, const void *from, size_t bytes,
                       fv_error *err)
{
    if (bytes == 0) return FV_OK;
    FV_TRY(enter_stream(queue, err));
    const fv_cu_result result = queue->cuda->driver.cuMemcpyAsync(to, from, bytes, queue->stream);
    const fv_status status = fv_cuda_leave(queue->cuda, result, "copy to or from the GPU", err);
    if (result != FV_CU_INVALID_VALUE) return status;
    return fv_fail(err, FV_ERR_DEVICE,
                   "Could not copy %zu bytes to or from the GPU: they do not lie within one "
                   "allocation. Check the pointers and sizes that you passed in.",
                   bytes);
}

fv_status fv_cuda_clear(fv_cuda_queue *queue, void *device, size_t bytes, fv_error *err)
{
    if (bytes == 0) return FV_OK;
    FV_TRY(enter_stream(queue, err));
    const fv_cu_result result =
        queue->cuda->driver.cuMemsetD8Async(device, 0, bytes, queue->stream);
    return fv_cuda_leave(queue->cuda, result, "clear GPU memory", err);
}

fv_status fv_cuda_timer_start(fv_cuda_queue *queue, fv_error *err)
{
    FV_TRY(enter_stream(queue, err));
    const fv_cu_result result = mark(&queue->cuda->driver, &queue->start_event, 0, queue->stream);
    return fv_cuda_leave(queue->cuda, result, "time the GPU", err);
}

fv_status fv_cuda_timer_stop(fv_cuda_queue *queue, double *seconds, fv_error *err)
{
    const fv_cu_driver *driver = &queue->cuda->driver;
    FV_TRY(enter_stream(queue, err));
    float milliseconds = 0;
    fv_cu_result result = mark(driver, &queue->stop_event, 0, queue->stream);
    if (!result) result = driver->cuStreamSynchronize(queue->stream);
    if (!result)
        result = driver->cuEventElapsedTime(&milliseconds, queue->start_event, queue->stop_event);
    *seconds = milliseconds * 1e-3;
    return fv_cuda_leave(queue->cuda, result, "finish the GPU's work", err);
}
