/* The driver itself, its one kind of GPU, and the failures that the environment asks for. */
#include "standin.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unistd.h>

using namespace standin;

static thread_local int contexts_pushed;
static pid_t started_in;

long standin::setting(const char *name, long otherwise)
{
    const char *text = getenv((std::string("FOVEAL_STANDIN_") + name).c_str());
    return text ? strtol(text, nullptr, 10) : otherwise;
}

int standin::capability()
{
    return int(setting("CAPABILITY", 61));
}

fv_cu_result standin::refusal(const char *function, bool needs_context)
{
    const char *fail = getenv("FOVEAL_STANDIN_FAIL");
    const size_t length = strlen(function);
    if (fail && strncmp(fail, function, length) == 0 && fail[length] == ':')
        return fv_cu_result(strtol(fail + length + 1, nullptr, 10));
    return needs_context && !contexts_pushed ? FV_CU_INVALID_CONTEXT : FV_CU_SUCCESS;
}

int fv_standin_live_objects(void)
{
    const std::lock_guard<std::mutex> guard(big_lock);
    return live_objects + contexts_pushed;
}

int fv_standin_early_launches(void)
{
    const std::lock_guard<std::mutex> guard(big_lock);
    return early_launches;
}

fv_cu_result cuDriverGetVersion(int *version)
{
    FV_BEGIN(false);
    *version = int(setting("DRIVER", 13000));
    return FV_CU_SUCCESS;
}

fv_cu_result cuInit(unsigned)
{
    FV_BEGIN(false);
    if (started_in && started_in != getpid()) return FV_CU_NOT_INITIALIZED;
    started_in = getpid();
    return setting("GPUS", 1) ? FV_CU_SUCCESS : FV_CU_NO_DEVICE;
}

fv_cu_result cuGetErrorName(fv_cu_result, const char **name)
{
    *name = "STANDIN_ERROR";
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGetCount(int *count)
{
    FV_BEGIN(false);
    *count = int(setting("GPUS", 1));
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGet(int *device, int index)
{
    FV_BEGIN(false);
    *device = index;
    return index >= 0 && index < setting("GPUS", 1) ? FV_CU_SUCCESS : FV_CU_INVALID_DEVICE;
}

fv_cu_result cuDeviceGetName(char *name, int size, int)
{
    FV_BEGIN(false);
    snprintf(name, size_t(size), "Stand-in GPU");
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGetAttribute(int *value, int attribute, int)
{
    FV_BEGIN(false);
    switch (attribute) {
    case FV_CU_DEVICE_MAJOR: *value = capability() / 10; break;
    case FV_CU_DEVICE_MINOR: *value = capability() % 10; break;
    case FV_CU_DEVICE_MULTIPROCESSORS: *value = int(setting("MULTIPROCESSORS", 4)); break;
    case FV_CU_DEVICE_MAX_SHARED_OPT_IN: *value = MAX_SHARED_BYTES; break;
    default: return FV_CU_INVALID_VALUE;
    }
    return FV_CU_SUCCESS;
}

fv_cu_result cuDevicePrimaryCtxRetain(void **context, int)
{
    FV_BEGIN(false);
    *context = &started_in;
    live_objects++;
    return FV_CU_SUCCESS;
}

fv_cu_result cuDevicePrimaryCtxRelease_v2(int)
{
    FV_BEGIN(false);
    live_objects--;
    return FV_CU_SUCCESS;
}

fv_cu_result cuCtxPushCurrent_v2(void *context)
{
    FV_BEGIN(false);
    if (context != &started_in) return FV_CU_INVALID_CONTEXT;
    contexts_pushed++;
    return FV_CU_SUCCESS;
}

fv_cu_result cuCtxPopCurrent_v2(void **context)
{
    FV_BEGIN(true);
    *context = &started_in;
    contexts_pushed--;
    return FV_CU_SUCCESS;
}

fv_cu_result cuTensorMapEncodeTiled(void *, int, uint32_t, const void *, const uint64_t *,
                                    const uint64_t *, const uint32_t *, const uint32_t *, int, int,
                                    int, int)
{
    return FV_CU_NOT_SUPPORTED;
}
