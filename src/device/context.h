/* The inside of a context: its device, and memory under its budget. */
#ifndef FV_DEVICE_CONTEXT_H
#define FV_DEVICE_CONTEXT_H

#include "device/cuda.h"
#include "device/threads.h"

#include <foveal/context.h>

#include <pthread.h>
#include <stdatomic.h>

struct fv_context {
    /* Fixed once made; anyone may read these. */
    fv_cuda *cuda; /* NULL on the CPU */
    fv_threads *threads;
    fv_cpu_level cpu_level; /* never FV_CPU_BEST */
    uint64_t memory_limit;
    char description[192];
    fv_error fallback;

    /* For device/ alone. */
    atomic_int references;
    atomic_ullong memory_used, serial;
    pthread_mutex_t lock;
    struct fv_workspace *idle_workspaces;
    struct fv_runners *runners;
};

/* Another owner; fv_context_free drops it. */
fv_context *fv_context_retain(fv_context *context);

/* A number that this context has not given before, and never 0. */
uint64_t fv_context_serial(fv_context *context);

/* Where the context's kernels work: FV_MEMORY_DEVICE or FV_MEMORY_HOST. */
fv_memory fv_context_memory(const fv_context *context);

/* Turns FV_PRECISION_AUTO into `preferred` where the device has it, and refuses float16 and bf16
 * where it has not. */
fv_status fv_context_precision(const fv_context *context, fv_precision asked,
                               fv_precision preferred, fv_precision *chosen, fv_error *err);

/* Memory that counts towards the budget; aligned to 64 bytes on the host and 256 on the device.
 * On the CPU every kind is ordinary memory. Zero is an empty buffer. */
typedef struct fv_buffer {
    void *data;
    size_t bytes;
    fv_memory memory;
} fv_buffer;

/* Makes `buffer` hold at least `bytes`. When it has to grow, its content is lost. */
fv_status fv_buffer_reserve(fv_context *context, fv_buffer *buffer, fv_memory memory, size_t bytes,
                            fv_error *err);
void fv_buffer_free(fv_context *context, fv_buffer *buffer);

#endif
