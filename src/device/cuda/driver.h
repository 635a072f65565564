/* The part of NVIDIA's driver API that we call, declared here so that no toolkit is needed to
 * build. Every handle is an opaque pointer; device addresses are pointers too. */
#ifndef FV_DEVICE_CUDA_DRIVER_H
#define FV_DEVICE_CUDA_DRIVER_H

#include <foveal/core.h>

typedef enum fv_cu_result {
    FV_CU_SUCCESS = 0,
    FV_CU_INVALID_VALUE = 1,
    FV_CU_OUT_OF_MEMORY = 2,
    FV_CU_NOT_INITIALIZED = 3,
    FV_CU_DEINITIALIZED = 4,
    FV_CU_STUB_LIBRARY = 34,
    FV_CU_DEVICE_UNAVAILABLE = 46,
    FV_CU_NO_DEVICE = 100,
    FV_CU_INVALID_DEVICE = 101,
    FV_CU_INVALID_IMAGE = 200,
    FV_CU_INVALID_CONTEXT = 201,
    FV_CU_NO_BINARY_FOR_GPU = 209,
    FV_CU_ECC_UNCORRECTABLE = 214,
    FV_CU_JIT_COMPILER_NOT_FOUND = 221,
    FV_CU_UNSUPPORTED_PTX_VERSION = 222,
    FV_CU_OPERATING_SYSTEM = 304,
    FV_CU_INVALID_HANDLE = 400,
    FV_CU_NOT_FOUND = 500,
    FV_CU_NOT_READY = 600,
    FV_CU_ILLEGAL_ADDRESS = 700,
    FV_CU_LAUNCH_TIMEOUT = 702,
    FV_CU_CONTEXT_IS_DESTROYED = 709,
    FV_CU_ILLEGAL_INSTRUCTION = 715,
    FV_CU_MISALIGNED_ADDRESS = 716,
    FV_CU_LAUNCH_FAILED = 719,
    FV_CU_NOT_SUPPORTED = 801,
    FV_CU_SYSTEM_NOT_READY = 802,
    FV_CU_SYSTEM_DRIVER_MISMATCH = 803,
    FV_CU_COMPAT_NOT_SUPPORTED = 804,
    FV_CU_UNKNOWN = 999
} fv_cu_result;

enum {
    FV_CU_DEVICE_MULTIPROCESSORS = 16,
    FV_CU_DEVICE_MAJOR = 75,
    FV_CU_DEVICE_MINOR = 76,
    FV_CU_DEVICE_MAX_SHARED_OPT_IN = 97,
    FV_CU_FUNCTION_PTX_VERSION = 5,
    FV_CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,
    FV_CU_FUNCTION_SHARED_PERCENT = 9,
    FV_CU_HOST_PORTABLE = 1,
    FV_CU_HOST_MAPPED = 2,
    FV_CU_STREAM_NON_BLOCKING = 1,
    FV_CU_EVENT_NO_TIMING = 2,
    FV_CU_LAUNCH_PROGRAMMATIC = 6,
    FV_CU_EDGE_PROGRAMMATIC = 1,
    FV_CU_PORT_PROGRAMMATIC = 1,
    FV_CU_MAP_FLOAT16 = 6,
    FV_CU_MAP_PROMOTE_128_BYTES = 2
};

typedef struct fv_cu_launch_attribute { /* CUlaunchAttribute */
    int32_t id, padding;
    union {
        int32_t number;
        uint64_t room[8];
    } value;
} fv_cu_launch_attribute;

typedef struct fv_cu_launch { /* CUlaunchConfig */
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    const fv_cu_launch_attribute *attributes;
    uint32_t attribute_count;
} fv_cu_launch;

typedef struct fv_cu_kernel_node { /* CUDA_KERNEL_NODE_PARAMS_v2 */
    void *function;
    uint32_t grid[3], block[3], shared_bytes;
    const void **parameters;
    void *extra, *kernel, *context;
} fv_cu_kernel_node;

typedef struct fv_cu_edge { /* CUgraphEdgeData */
    uint8_t from_port, to_port, type, reserved[5];
} fv_cu_edge;

/* X(symbol, parameters). All of these are in CUDA 12.0 (driver 525). */
#define FV_CU_FUNCTIONS(X)                                                                        \
    X(cuInit, (unsigned flags))                                                                   \
    X(cuGetErrorName, (fv_cu_result result, const char **name))                                   \
    X(cuDeviceGetCount, (int *count))                                                             \
    X(cuDeviceGet, (int *device, int index))                                                      \
    X(cuDeviceGetName, (char *name, int size, int device))                                        \
    X(cuDeviceGetAttribute, (int *value, int attribute, int device))                              \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                     \
    X(cuDevicePrimaryCtxRelease_v2, (int device))                                                 \
    X(cuCtxPushCurrent_v2, (void *context))                                                       \
    X(cuCtxPopCurrent_v2, (void **context))                                                       \
    X(cuMemGetInfo_v2, (size_t * available, size_t * total))                                      \
    X(cuMemAlloc_v2, (void **pointer, size_t bytes))                                              \
    X(cuMemFree_v2, (void *pointer))                                                              \
    X(cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags))                             \
    X(cuMemFreeHost, (void *pointer))                                                             \
    X(cuMemcpyAsync, (void *to, const void *from, size_t bytes, void *stream))                    \
    X(cuMemsetD8Async, (void *to, unsigned char value, size_t bytes, void *stream))               \
    X(cuStreamCreate, (void **stream, unsigned flags))                                            \
    X(cuStreamDestroy_v2, (void *stream))                                                         \
    X(cuStreamQuery, (void *stream))                                                              \
    X(cuStreamSynchronize, (void *stream))                                                        \
    X(cuStreamWaitEvent, (void *stream, void *event, unsigned flags))                             \
    X(cuEventCreate, (void **event, unsigned flags))                                              \
    X(cuEventDestroy_v2, (void *event))                                                           \
    X(cuEventRecord, (void *event, void *stream))                                                 \
    X(cuEventElapsedTime, (float *milliseconds, void *start, void *stop))                         \
    X(cuModuleLoadData, (void **module, const void *image))                                       \
    X(cuModuleUnload, (void *module))                                                             \
    X(cuModuleGetFunction, (void **function, void *module, const char *name))                     \
    X(cuFuncGetAttribute, (int *value, int attribute, void *function))                            \
    X(cuFuncSetAttribute, (void *function, int attribute, int value))                             \
    X(cuLaunchKernelEx,                                                                           \
      (const fv_cu_launch *launch, void *function, const void **parameters, void **extra))        \
    X(cuGraphCreate, (void **graph, unsigned flags))                                              \
    X(cuGraphDestroy, (void *graph))                                                              \
    X(cuGraphAddKernelNode_v2, (void **node, void *graph, void *const *after, size_t after_count, \
                                const fv_cu_kernel_node *kernel))                                 \
    X(cuGraphInstantiateWithFlags, (void **executable, void *graph, unsigned long long flags))    \
    X(cuGraphExecDestroy, (void *executable))                                                     \
    X(cuGraphLaunch, (void *executable, void *stream))                                            \
    X(cuTensorMapEncodeTiled,                                                                     \
      (void *map, int type, uint32_t rank, const void *base, const uint64_t *dims,                \
       const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,       \
       int swizzle, int promotion, int fill))

/* From CUDA 12.3 on, and NULL before. */
#define FV_CU_LATER_FUNCTIONS(X) \
    X(cuGraphAddDependencies_v2, \
      (void *graph, void *const *from, void *const *to, const fv_cu_edge *edges, size_t count))

typedef struct fv_cu_driver {
    int version; /* 12090 for CUDA 12.9 */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define FV_CU_POINTER(symbol, parameters) fv_cu_result(*symbol) parameters;
    FV_CU_FUNCTIONS(FV_CU_POINTER)
    FV_CU_LATER_FUNCTIONS(FV_CU_POINTER)
#undef FV_CU_POINTER
} fv_cu_driver;

/* Opens the driver, checks that it is new enough for this build, and starts it. It is never closed,
 * as it leaves threads running. */
fv_status fv_cu_driver_load(fv_cu_driver *driver, fv_error *err);

/* FV_OK, or "Could not <action>: <cause and remedy> (<the driver's name for it>)". */
fv_status fv_cu_check(const fv_cu_driver *driver, fv_cu_result result, const char *action,
                      fv_error *err);

#endif
