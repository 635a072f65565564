#include "device/cuda/state.h"

#include <assert.h>

enum { MAX_ARGS_BYTES = 4096 };

static fv_cu_result submit(fv_cuda_queue *queue, const fv_cuda_kernel *kernel, const void *args)
{
    fv_cuda_function function;
    const fv_cu_result result = fv_cuda_find_function(queue->cuda, kernel, &function);
    if (result) return result;

    const bool early = kernel->starts_early && function.can_start_early;
    const fv_cu_launch_attribute overlap = {.id = FV_CU_LAUNCH_PROGRAMMATIC, .value.number = 1};
    fv_cu_launch launch = {.shared_bytes = kernel->shared_bytes,
                           .stream = queue->stream,
                           .attributes = &overlap,
                           .attribute_count = early};
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = kernel->grid[axis] ? kernel->grid[axis] : 1;
        launch.block[axis] = kernel->block[axis] ? kernel->block[axis] : 1;
    }
    if (queue->graph) return fv_cuda_record_launch(queue, &launch, function.handle, args, early);
    return queue->cuda->driver.cuLaunchKernelEx(&launch, function.handle, &args, NULL);
}

fv_status fv_cuda_launch(fv_cuda_queue *queue, const fv_cuda_kernel *kernel, const void *args,
                         size_t args_bytes, fv_error *err)
{
    assert(args_bytes <= MAX_ARGS_BYTES);
    (void)args_bytes;
    FV_TRY(fv_cuda_enter(queue->cuda, err));
    const fv_status status =
        fv_cuda_leave(queue->cuda, submit(queue, kernel, args), "launch a GPU kernel", err);
    if (status != FV_OK) fv_error_prefix(err, "%s", kernel->name);
    return status;
}
