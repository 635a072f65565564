/* The driver itself, its one kind of GPU, and the failures that the environment asks for. */
#include "standin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PUSHED = 16 };

standin_counts standin_count;

static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
static char contexts[STANDIN_MAX_GPUS]; /* their addresses are the handles */
static _Thread_local int contexts_pushed, gpus_pushed[MOST_PUSHED];
static pid_t started_in;
static int calls; /* of the function that is to fail */

long standin_setting(const char *name, long otherwise)
{
    char variable[64];
    snprintf(variable, sizeof variable, "FOVEAL_STANDIN_%s", name);
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

int standin_capability(void)
{
    return (int)standin_setting("CAPABILITY", 61);
}

int standin_current_gpu(void)
{
    return contexts_pushed ? gpus_pushed[contexts_pushed - 1] : STANDIN_NO_GPU;
}

fv_cu_result standin_enter(const char *function, bool needs_context)
{
    pthread_mutex_lock(&big_lock);
    const char *fail = getenv("FOVEAL_STANDIN_FAIL");
    const size_t length = strlen(function);
    const bool is_lost = standin_count.refusals && standin_setting("FAIL_ALL", 0) &&
                         strncmp(function, "cuCtxPop", 8) != 0;
    const char *result = fail ? strchr(fail, ':') : NULL;
    if (result && (is_lost || (result == fail + length && strncmp(fail, function, length) == 0)) &&
        standin_setting("FAIL_GPU", standin_current_gpu()) == standin_current_gpu() &&
        calls++ >= standin_setting("FAIL_AFTER", 0)) {
        standin_count.refusals++;
        return (fv_cu_result)strtol(result + 1, NULL, 10);
    }
    return needs_context && !contexts_pushed ? FV_CU_INVALID_CONTEXT : FV_CU_SUCCESS;
}

void standin_leave(const fv_cu_result *entered)
{
    pthread_mutex_unlock(&big_lock);
}

standin_counts standin_read_counts(void)
{
    pthread_mutex_lock(&big_lock);
    standin_counts counts = standin_count;
    pthread_mutex_unlock(&big_lock);
    counts.live_objects += contexts_pushed;
    return counts;
}

void *standin_resize(void *memory, size_t bytes)
{
    void *resized = realloc(memory, bytes ? bytes : 1);
    if (!resized) abort();
    return resized;
}

void *standin_create(size_t bytes)
{
    standin_count.live_objects++;
    return memset(standin_resize(NULL, bytes), 0, bytes);
}

fv_cu_result standin_destroy(void *object)
{
    standin_count.live_objects--;
    free(object);
    return FV_CU_SUCCESS;
}

fv_cu_result cuDriverGetVersion(int *version)
{
    STANDIN_BEGIN(false);
    *version = (int)standin_setting("DRIVER", 13000);
    return FV_CU_SUCCESS;
}

fv_cu_result cuInit(unsigned flags)
{
    STANDIN_BEGIN(false);
    calls = standin_count.early_launches = standin_count.refusals = 0;
    if (started_in && started_in != getpid()) return FV_CU_NOT_INITIALIZED;
    started_in = getpid();
    return standin_setting("GPUS", 1) ? FV_CU_SUCCESS : FV_CU_NO_DEVICE;
}

fv_cu_result cuGetErrorName(fv_cu_result result, const char **name)
{
    *name = "STANDIN_ERROR";
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGetCount(int *count)
{
    STANDIN_BEGIN(false);
    *count = (int)standin_setting("GPUS", 1);
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGet(int *device, int index)
{
    STANDIN_BEGIN(false);
    *device = index;
    return index >= 0 && index < standin_setting("GPUS", 1) ? FV_CU_SUCCESS : FV_CU_INVALID_DEVICE;
}

fv_cu_result cuDeviceGetName(char *name, int size, int device)
{
    STANDIN_BEGIN(false);
    snprintf(name, (size_t)size, "Stand-in GPU");
    return FV_CU_SUCCESS;
}

fv_cu_result cuDeviceGetAttribute(int *value, int attribute, int device)
{
    STANDIN_BEGIN(false);
    switch (attribute) {
    case FV_CU_DEVICE_MAJOR: *value = standin_capability() / 10; break;
    case FV_CU_DEVICE_MINOR: *value = standin_capability() % 10; break;
    case FV_CU_DEVICE_MULTIPROCESSORS: *value = (int)standin_setting("MULTIPROCESSORS", 4); break;
    case FV_CU_DEVICE_MAX_SHARED_OPT_IN: *value = STANDIN_MAX_SHARED_BYTES; break;
    default: return FV_CU_INVALID_VALUE;
    }
    return FV_CU_SUCCESS;
}

fv_cu_result cuDevicePrimaryCtxRetain(void **context, int device)
{
    STANDIN_BEGIN(false);
    *context = &contexts[device];
    standin_count.live_objects++;
    return FV_CU_SUCCESS;
}

fv_cu_result cuDevicePrimaryCtxRelease_v2(int device)
{
    STANDIN_BEGIN(false);
    standin_count.live_objects--;
    return FV_CU_SUCCESS;
}

fv_cu_result cuCtxPushCurrent_v2(void *context)
{
    STANDIN_BEGIN(false);
    const uintptr_t gpu = (uintptr_t)context - (uintptr_t)contexts;
    if (gpu >= STANDIN_MAX_GPUS || contexts_pushed == MOST_PUSHED) return FV_CU_INVALID_CONTEXT;
    gpus_pushed[contexts_pushed++] = (int)gpu;
    return FV_CU_SUCCESS;
}

fv_cu_result cuCtxPopCurrent_v2(void **context)
{
    STANDIN_BEGIN(true);
    *context = &contexts[gpus_pushed[--contexts_pushed]];
    return FV_CU_SUCCESS;
}

fv_cu_result cuTensorMapEncodeTiled(void *map, int type, uint32_t rank, const void *base,
                                    const uint64_t *dims, const uint64_t *strides,
                                    const uint32_t *box, const uint32_t *steps, int interleave,
                                    int swizzle, int promotion, int fill)
{
    return FV_CU_NOT_SUPPORTED;
}
