/* Cutting a CPU kernel's work into tasks for fv_parallel_for. */
#ifndef FV_OPS_CPU_TASKS_H
#define FV_OPS_CPU_TASKS_H

#include "core/arith.h"
#include "device/threads.h"

typedef struct fv_span {
    int64_t first, end;
} fv_span;

/* Part `index` of 0 to items - 1, cut into `parts` whose sizes differ by one at most. */
static inline fv_span fv_span_of(int64_t items, int64_t parts, int64_t index)
{
    return (fv_span){items * index / parts, items * (index + 1) / parts};
}

/* A few tasks for each thread, so that a slow one holds nobody up, but none so short that handing
 * it over costs more than it saves. `cycles` is a rough guess for all the items together. */
static inline int64_t fv_task_count(const fv_threads *threads, int64_t items, double cycles)
{
    enum { TASKS_PER_THREAD = 4, LEAST_CYCLES = 8000 };
    const int count = fv_threads_count(threads);
    const int64_t most = fv_min(items, count > 1 ? count * TASKS_PER_THREAD : 1);
    return cycles >= (double)most * LEAST_CYCLES ? most : fv_max(1, (int64_t)cycles / LEAST_CYCLES);
}

#endif
