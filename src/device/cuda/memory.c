#include "device/cuda/state.h"

static size_t mebibytes(size_t bytes)
{
    return (bytes >> 20) + (bytes % (1 << 20) != 0);
}

static fv_status alloc_device(fv_cuda *cuda, size_t bytes, void **out, fv_error *err)
{
    FV_TRY(fv_cuda_enter(cuda, err));
    size_t available = 0, total = 0;
    const fv_cu_result result = cuda->driver.cuMemAlloc_v2(out, bytes);
    if (result == FV_CU_OUT_OF_MEMORY) cuda->driver.cuMemGetInfo_v2(&available, &total);
    const fv_status status = fv_cuda_leave(cuda, result, "allocate GPU memory", err);
    if (status != FV_ERR_MEMORY) return status;
    return fv_fail(err, FV_ERR_MEMORY,
                   "The GPU is out of memory: %zu MiB were asked for, and %s has %zu of %zu MiB "
                   "free. Stop other programs that use it (`nvidia-smi` lists them), or use "
                   "smaller inputs or batches.",
                   mebibytes(bytes), cuda->info.name, available >> 20, total >> 20);
}

static fv_status alloc_pinned(fv_cuda *cuda, size_t bytes, void **out, fv_error *err)
{
    FV_TRY(fv_cuda_enter(cuda, err));
    const fv_cu_result result =
        cuda->driver.cuMemHostAlloc(out, bytes, FV_CU_HOST_PORTABLE | FV_CU_HOST_MAPPED);
    const fv_status status = fv_cuda_leave(cuda, result, "allocate pinned memory", err);
    if (status != FV_ERR_MEMORY) return status;
    return fv_fail(err, FV_ERR_MEMORY,
                   "The host is out of memory that can be pinned: %zu MiB were asked for. Free "
                   "some, or use smaller inputs or batches.",
                   mebibytes(bytes));
}

fv_status fv_cuda_alloc(fv_cuda *cuda, fv_memory memory, size_t bytes, void **out, fv_error *err)
{
    if (bytes == 0) bytes = 1; /* the driver refuses 0 */
    const fv_status status = memory == FV_MEMORY_DEVICE ? alloc_device(cuda, bytes, out, err)
                                                        : alloc_pinned(cuda, bytes, out, err);
    if (status != FV_OK) *out = NULL;
    return status;
}

void fv_cuda_free(fv_cuda *cuda, fv_memory memory, void *pointer)
{
    if (!pointer || fv_cuda_enter(cuda, NULL) != FV_OK) return;
    const fv_cu_result result = memory == FV_MEMORY_DEVICE ? cuda->driver.cuMemFree_v2(pointer)
                                                           : cuda->driver.cuMemFreeHost(pointer);
    fv_cuda_leave(cuda, result, "free memory", NULL);
}

fv_status fv_cuda_upload(fv_cuda *cuda, void *to, const void *from, size_t bytes, fv_error *err)
{
    if (bytes == 0) return FV_OK;
    FV_TRY(fv_cuda_enter(cuda, err));
    /* The driver's blocking copy returns once the bytes are staged, before they have arrived. */
    fv_cu_result result = cuda->driver.cuMemcpyAsync(to, from, bytes, cuda->upload_stream);
    if (!result) result = cuda->driver.cuStreamSynchronize(cuda->upload_stream);
    return fv_cuda_leave(cuda, result, "copy to the GPU", err);
}
