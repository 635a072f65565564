/* A thread pool that any number of callers share. Each caller works on its own loop, and idle pool
 * threads help whichever loops are open, so callers never take turns. */
#ifndef FV_DEVICE_THREADS_H
#define FV_DEVICE_THREADS_H

#include <foveal/core.h>

#include <pthread.h>
#include <stdbool.h>

#define FV_MAX_THREADS 1024

/* Starts a thread that takes no signals, as those are for the program's own threads. */
bool fv_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

typedef struct fv_threads fv_threads;

/* `count` includes the caller. The others start with the first loop that can use them. */
fv_status fv_threads_create(int count, fv_threads **out, fv_error *err);
void fv_threads_free(fv_threads *threads);
int fv_threads_count(const fv_threads *threads);

/* `worker` is below fv_threads_count, and no two tasks of one loop run with the same one at once:
 * use it to pick scratch memory, never to decide a result. */
typedef void fv_task_fn(const void *work, int64_t task, int worker);

/* Runs tasks 0 to count - 1, in any order, and returns when all are done. Neighbours tend to share
 * a thread. With NULL for `threads` the caller does them all. */
void fv_parallel_for(fv_threads *threads, int64_t count, fv_task_fn *task, const void *work);

#endif
