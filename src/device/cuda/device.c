/* Opening a GPU, and making its primary context current. */
#include "core/arith.h"
#include "device/cuda/state.h"

#include <stdlib.h>
#include <unistd.h>

extern const fv_cuda_module fv_module_probe;

static bool was_forked(const fv_cuda *cuda)
{
    return cuda->process != getpid();
}

fv_status fv_cuda_enter(fv_cuda *cuda, fv_error *err)
{
    /* After a fork the driver's locks may be held for ever, so it must not be called at all. */
    if (was_forked(cuda))
        return fv_cu_check(&(fv_cu_driver){0}, FV_CU_NOT_INITIALIZED, "use the GPU", err);
    return fv_cu_check(&cuda->driver, cuda->driver.cuCtxPushCurrent_v2(cuda->context),
                       "use the GPU", err);
}

fv_status fv_cuda_leave(fv_cuda *cuda, fv_cu_result result, const char *action, fv_error *err)
{
    void *ours;
    cuda->driver.cuCtxPopCurrent_v2(&ours);
    return fv_cu_check(&cuda->driver, result, action, err);
}

static fv_cu_result read_info(fv_cuda *cuda)
{
    const fv_cu_driver *driver = &cuda->driver;
    fv_cuda_info *info = &cuda->info;
    int major = 0, minor = 0;
    const struct {
        int attribute, *value;
    } wanted[] = {{FV_CU_DEVICE_MAJOR, &major},
                  {FV_CU_DEVICE_MINOR, &minor},
                  {FV_CU_DEVICE_MULTIPROCESSORS, &info->multiprocessors},
                  {FV_CU_DEVICE_MAX_SHARED_OPT_IN, &info->max_shared_bytes}};
    fv_cu_result result = driver->cuDeviceGet(&cuda->device, info->index);
    if (!result) result = driver->cuDeviceGetName(info->name, sizeof info->name, cuda->device);
    for (size_t i = 0; !result && i < FV_COUNT_OF(wanted); i++)
        result = driver->cuDeviceGetAttribute(wanted[i].value, wanted[i].attribute, cuda->device);
    info->capability = major * 10 + minor;
    info->driver_version = driver->version;
    return result;
}

static fv_status choose_device(fv_cuda *cuda, fv_error *err)
{
    const fv_cu_driver *driver = &cuda->driver;
    const fv_cuda_info *info = &cuda->info;
    int count = 0;
    FV_TRY(fv_cu_check(driver, driver->cuDeviceGetCount(&count), "count the GPUs", err));
    if (count == 0) return fv_cu_check(driver, FV_CU_NO_DEVICE, "start CUDA", err);
    if (info->index < 0 || info->index >= count)
        return fv_fail(err, FV_ERR_DEVICE,
                       "There is no GPU cuda:%d: the driver shows %d, counted from cuda:0. Choose "
                       "another, or check CUDA_VISIBLE_DEVICES.",
                       info->index, count);
    cuda->info.gpu_count = count;
    return fv_cu_check(driver, read_info(cuda), "query the GPU", err);
}

static fv_status refuse_gpu(const fv_cuda_info *info, fv_error *err)
{
    const char *remedy = "Build foveal again with FOVEAL_CUDA_TARGETS left empty.";
    if (info->capability < 75) remedy = "Build foveal with nvcc 12.9, which goes back to 6.0.";
    if (info->capability < 60) remedy = "No build goes back beyond 6.0: use the CPU.";
    return fv_fail(err, FV_ERR_DEVICE,
                   "This build of foveal has no code for %s, whose compute capability is %d.%d. %s",
                   info->name, info->capability / 10, info->capability % 10, remedy);
}

static fv_status start(fv_cuda *cuda, fv_error *err)
{
    const fv_cu_driver *driver = &cuda->driver;
    FV_TRY(fv_cu_driver_load(&cuda->driver, err));
    FV_TRY(choose_device(cuda, err));

    void *context;
    FV_TRY(fv_cu_check(driver, driver->cuDevicePrimaryCtxRetain(&context, cuda->device),
                       "open the GPU", err));
    cuda->context = context;

    FV_TRY(fv_cuda_enter(cuda, err));
    const fv_cuda_kernel probe = {.module = &fv_module_probe, .name = "fv_probe"};
    fv_cuda_function function;
    fv_cu_result result = fv_cuda_find_function(cuda, &probe, &function);
    if (!result) result = driver->cuStreamCreate(&cuda->upload_stream, FV_CU_STREAM_NON_BLOCKING);
    const fv_status status = fv_cuda_leave(cuda, result, "open the GPU", err);
    if (result == FV_CU_NO_BINARY_FOR_GPU) return refuse_gpu(&cuda->info, err);
    return status;
}

fv_status fv_cuda_open(int32_t index, fv_cuda **out, fv_error *err)
{
    *out = NULL;
    if (!fv_module_probe.image)
        return fv_fail(err, FV_ERR_DEVICE,
                       "This build of foveal has no GPU code. Build it again with nvcc 12 or later "
                       "on PATH, and without FOVEAL_CUDA=OFF.");
    fv_cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda) return fv_fail_memory(err);
    cuda->info.index = index;
    cuda->process = getpid();
    pthread_mutex_init(&cuda->lock, NULL);
    const fv_status status = start(cuda, err);
    if (status == FV_OK)
        *out = cuda;
    else
        fv_cuda_close(cuda);
    return status;
}

void fv_cuda_close(fv_cuda *cuda)
{
    if (!cuda || was_forked(cuda)) return;
    if (cuda->context) {
        const bool entered = fv_cuda_enter(cuda, NULL) == FV_OK;
        if (cuda->upload_stream) cuda->driver.cuStreamDestroy_v2(cuda->upload_stream);
        fv_cuda_unload_modules(cuda);
        if (entered) fv_cuda_leave(cuda, FV_CU_SUCCESS, "", NULL);
        cuda->driver.cuDevicePrimaryCtxRelease_v2(cuda->device);
    }
    pthread_mutex_destroy(&cuda->lock);
    free(cuda);
}

const fv_cuda_info *fv_cuda_describe(const fv_cuda *cuda)
{
    return &cuda->info;
}
