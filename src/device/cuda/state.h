/* What the files of this folder share. */
#ifndef FV_DEVICE_CUDA_STATE_H
#define FV_DEVICE_CUDA_STATE_H

#include "core/error.h"
#include "device/cuda.h"
#include "device/cuda/driver.h"
#include "device/cuda/overlap.h"

#include <pthread.h>
#include <sys/types.h>

struct fv_cuda {
    fv_cu_driver driver;
    fv_cuda_info info;
    pid_t process;
    int device;
    void *context, *upload_stream;
    pthread_mutex_t lock; /* over the modules */
    struct fv_loaded_module *modules;
};

struct fv_cuda_queue {
    fv_cuda *cuda;
    void *stream;
    void *follow_event, *start_event, *stop_event; /* made on first use */
    void *graph, *last_node;                       /* while recording */
    fv_cuda_rows last_result;                      /* of last_node; no rows if unknown */
};

/* Makes the device's context current. After a success, and only then, call fv_cuda_leave. */
fv_status fv_cuda_enter(fv_cuda *cuda, fv_error *err);

/* Puts the thread's own context back, and gives fv_cu_check of `result`. */
fv_status fv_cuda_leave(fv_cuda *cuda, fv_cu_result result, const char *action, fv_error *err);

/* The rest need the context to be current. */

typedef struct fv_cuda_function {
    void *handle;
    bool can_start_early; /* its fv_wait_for_previous() was compiled to a real wait */
} fv_cuda_function;

fv_cu_result fv_cuda_find_function(fv_cuda *cuda, const fv_cuda_kernel *kernel,
                                   fv_cuda_function *function);
void fv_cuda_unload_modules(fv_cuda *cuda);

/* Appends to the queue's recording. */
fv_cu_result fv_cuda_record_launch(fv_cuda_queue *queue, const fv_cu_launch *launch, void *function,
                                   const void *args, bool early);

#endif
