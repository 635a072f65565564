/* One NVIDIA GPU, through the driver alone (libcuda.so.1, opened at run time).
 *
 * Any thread may call any function: each makes the device's primary context current for as long as
 * it needs to, and leaves the thread's own as it found it. Device addresses are plain pointers. */
#ifndef FV_DEVICE_CUDA_H
#define FV_DEVICE_CUDA_H

#include <foveal/core.h>

#include <stdbool.h>

typedef struct fv_cuda fv_cuda;

typedef struct fv_cuda_info {
    char name[128];
    int32_t index, gpu_count; /* of those that the driver shows */
    int32_t capability;       /* 90 for 9.0 */
    int32_t driver_version;   /* 13000 for CUDA 13.0 */
    int32_t multiprocessors;
    int32_t max_shared_bytes; /* for one block, opted in */
} fv_cuda_info;

/* Errors: FV_ERR_DEVICE with the cause and the remedy: a build without GPU code, no driver, one too
 * old for this build, no GPU, no such index, a GPU older than every target. */
fv_status fv_cuda_open(int32_t index, fv_cuda **out, fv_error *err);
void fv_cuda_close(fv_cuda *cuda);
const fv_cuda_info *fv_cuda_describe(const fv_cuda *cuda);

/* `memory` is FV_MEMORY_DEVICE or FV_MEMORY_PINNED. Kernels can read and write pinned memory at the
 * same address. Errors: FV_ERR_MEMORY says how much was asked for and how much is free. */
fv_status fv_cuda_alloc(fv_cuda *cuda, fv_memory memory, size_t bytes, void **out, fv_error *err);
void fv_cuda_free(fv_cuda *cuda, fv_memory memory, void *pointer);

/* From ordinary host memory, for weights. Every queue sees the bytes once this returns. */
fv_status fv_cuda_upload(fv_cuda *cuda, void *to, const void *from, size_t bytes, fv_error *err);

/* A queue is a non-blocking stream; one thread uses it at a time. */
typedef struct fv_cuda_queue fv_cuda_queue;

fv_status fv_cuda_queue_create(fv_cuda *cuda, fv_cuda_queue **out, fv_error *err);
void fv_cuda_queue_free(fv_cuda_queue *queue);
fv_cuda *fv_cuda_queue_device(const fv_cuda_queue *queue);

/* Blocks until all that was queued has run. */
fv_status fv_cuda_wait(fv_cuda_queue *queue, fv_error *err);

/* Whether fv_cuda_wait would block. */
bool fv_cuda_is_busy(fv_cuda_queue *queue);

/* What is queued from now on waits for what is in the caller's CUstream now; and the reverse. */
fv_status fv_cuda_follow(fv_cuda_queue *queue, void *stream, fv_error *err);
fv_status fv_cuda_lead(fv_cuda_queue *queue, void *stream, fv_error *err);

/* In any direction. Ordinary host memory works, but only pinned memory is asynchronous. */
fv_status fv_cuda_copy(fv_cuda_queue *queue, void *to, const void *from, size_t bytes,
                       fv_error *err);
fv_status fv_cuda_clear(fv_cuda_queue *queue, void *device, size_t bytes, fv_error *err);

/* The fatbin of one .cu file. The build defines fv_module_NAME for every NAME.cu, with no image
 * where there is no nvcc or the file's target was left out. It is loaded on first use. */
typedef struct fv_cuda_module {
    const char *name;
    const void *image;
} fv_cuda_module;

typedef struct fv_cuda_kernel {
    const fv_cuda_module *module;
    const char *name;           /* an extern "C" kernel whose one parameter is a struct */
    uint32_t grid[3], block[3]; /* 0 counts as 1 */
    uint32_t shared_bytes;      /* dynamic; the opt-in past 48 KiB is seen to */
    /* The kernel calls fv_wait_for_previous() (device/kernel.cuh) before it touches anything but
     * constants, so it may start while the kernel before it is finishing. */
    bool starts_early;
} fv_cuda_kernel;

/* `args` is copied. */
fv_status fv_cuda_launch(fv_cuda_queue *queue, const fv_cuda_kernel *kernel, const void *args,
                         size_t args_bytes, fv_error *err);

/* Between fv_cuda_record and fv_cuda_finish_recording, launches (and nothing else) are not run but
 * chained into a CUDA graph. It is built node by node, not by stream capture, which another
 * thread's device-wide wait would break. Finishing with NULL for `out` drops the recording. */
typedef struct fv_cuda_replay fv_cuda_replay;

fv_status fv_cuda_record(fv_cuda_queue *queue, fv_error *err);
fv_status fv_cuda_finish_recording(fv_cuda_queue *queue, fv_cuda_replay **out, fv_error *err);
fv_status fv_cuda_replay_run(fv_cuda_queue *queue, const fv_cuda_replay *replay, fv_error *err);
void fv_cuda_replay_free(fv_cuda *cuda, fv_cuda_replay *replay);

/* Device time, by events, from fv_cuda_timer_start to this call, which waits for the queue. */
fv_status fv_cuda_timer_start(fv_cuda_queue *queue, fv_error *err);
fv_status fv_cuda_timer_stop(fv_cuda_queue *queue, double *seconds, fv_error *err);

/* Hopper's tensor maps (CUtensorMap) over float16 data. Axis 0 is the innermost. What lies outside
 * `dims` reads as zero. */
typedef struct fv_cuda_tensor_map {
    __attribute__((aligned(64))) uint64_t opaque[16];
} fv_cuda_tensor_map;

typedef struct fv_cuda_tiling {
    const void *base;
    uint32_t rank;
    uint64_t dims[5];
    uint64_t strides[4]; /* in bytes, of axes 1 and up */
    uint32_t box[5];
    uint32_t steps[5];      /* take every n-th element; 0 counts as 1 */
    uint32_t swizzle_bytes; /* 0, 32, 64 or 128 */
} fv_cuda_tiling;

fv_status fv_cuda_map_tiles(fv_cuda *cuda, const fv_cuda_tiling *tiling, fv_cuda_tensor_map *map,
                            fv_error *err);

#endif
