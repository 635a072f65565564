/* What the files of the stand-in driver share. See README.md. */
#ifndef FV_STANDIN_STANDIN_H
#define FV_STANDIN_STANDIN_H

#include "device/cuda/driver.h"

#include <stdbool.h>

/* Declared from the library's own table, so that the two cannot drift apart. */
#pragma GCC visibility push(default)
#define FV_DECLARE(symbol, parameters) fv_cu_result symbol parameters;
FV_CU_FUNCTIONS(FV_DECLARE)
FV_CU_LATER_FUNCTIONS(FV_DECLARE)
fv_cu_result cuDriverGetVersion(int *version);

/* For tests: handles and allocations not yet freed; launches that were allowed to overlap, and
 * calls that were failed on request, since cuInit. */
typedef struct standin_counts {
    int live_objects, early_launches, refusals;
} standin_counts;
standin_counts standin_read_counts(void);
#pragma GCC visibility pop

extern standin_counts standin_count;

/* The number in $FOVEAL_STANDIN_<name>. */
long standin_setting(const char *name, long otherwise);
int standin_capability(void);
enum { STANDIN_MAX_SHARED_BYTES = 96 * 1024, STANDIN_MAX_GPUS = 64, STANDIN_NO_GPU = -1 };

/* That of the calling thread's context. */
int standin_current_gpu(void);

/* Every call holds one lock throughout, kernels included. Entering gives the failure that
 * $FOVEAL_STANDIN_FAIL asks of this function, or that of a missing context. */
fv_cu_result standin_enter(const char *function, bool needs_context);
void standin_leave(const fv_cu_result *entered);

#define STANDIN_BEGIN(needs_context)                                     \
    __attribute__((cleanup(standin_leave))) const fv_cu_result refused = \
        standin_enter(__func__, needs_context);                          \
    if (refused) return refused

/* Zeroed memory that counts as a live object. */
void *standin_create(size_t bytes);
fv_cu_result standin_destroy(void *object);

/* realloc, which ends the program if it fails. */
void *standin_resize(void *memory, size_t bytes);

/* For a stream's handle. Work runs only when something waits for it, so that a missing wait shows.
 * `job` is copied. */
typedef fv_cu_result standin_work_fn(const void *job);
fv_cu_result standin_enqueue(void *handle, standin_work_fn *work, const void *job, size_t bytes);
fv_cu_result standin_finish(void *handle);
void standin_finish_all(void);

/* Device memory is unmapped except while the device works, so that neither the host nor another
 * GPU can touch it. STANDIN_NO_GPU closes all. */
void standin_open_device_memory(int gpu);

/* The end of STANDIN_MAX_SHARED_BYTES that are followed by an unmapped page. */
char *standin_shared_memory_end(void);

#endif
