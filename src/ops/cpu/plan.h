/* What every CPU kernel's planning does. */
#ifndef FV_OPS_CPU_PLAN_H
#define FV_OPS_CPU_PLAN_H

#include "core/arith.h"
#include "core/error.h"
#include "ops/op.h"

/* The planner's level, or a narrower one where rows of `channels` would leave many lanes idle. */
static inline fv_cpu_level fv_level_for_rows(const fv_planner *planner, int64_t channels)
{
    const fv_cpu_level level = planner->context->cpu_level;
    const bool wasteful = fv_round_up(channels, 16) * 5 >= fv_round_up(channels, 8) * 6;
    return level == FV_CPU_AVX512 && wasteful ? FV_CPU_AVX2 : level;
}

/* Makes `chosen` the kernel, with a copy of its state that lasts as long as the plan. */
static inline fv_status fv_kernel_keep(const fv_planner *planner, fv_kernel chosen,
                                       size_t state_bytes, fv_kernel *kernel, fv_error *err)
{
    chosen.state = fv_region_copy(planner->memory, chosen.state, state_bytes);
    if (!chosen.state) return fv_fail_memory(err);
    *kernel = chosen;
    return FV_OK;
}

/* A worker's own part of scratch memory that was asked for as whole cache lines for each thread.
 * It is at the same place in every step of a plan, and so stays in that worker's cache. */
static inline float *fv_thread_scratch(const fv_step *step, int worker)
{
    const size_t lines = step->scratch_bytes / 64 / (size_t)fv_threads_count(step->threads);
    return (float *)((char *)step->scratch + (size_t)worker * lines * 64);
}

#endif
