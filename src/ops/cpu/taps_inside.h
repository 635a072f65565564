/* The taps of a sliding window that fall on the image rather than on its padding. */
#ifndef FV_OPS_CPU_TAPS_INSIDE_H
#define FV_OPS_CPU_TAPS_INSIDE_H

#include "core/arith.h"
#include "ops/window.h"

typedef struct fv_taps_inside {
    int64_t first, count;
    int64_t input; /* which the first of them reads; all three are 0 when there are none */
} fv_taps_inside;

static inline fv_taps_inside fv_taps_inside_at(const fv_sweep *sweep, int64_t output)
{
    const int64_t start = output * sweep->stride - sweep->before;
    if (start >= 0 && start + (int64_t)(sweep->taps - 1) * sweep->dilation < sweep->in)
        return (fv_taps_inside){0, sweep->taps, start};
    const int64_t first = fv_ceil_div(fv_max(-start, 0), sweep->dilation);
    const int64_t end =
        fv_min(sweep->taps, fv_ceil_div(fv_max(sweep->in - start, 0), sweep->dilation));
    if (first >= end) return (fv_taps_inside){0};
    return (fv_taps_inside){first, end - first, start + first * sweep->dilation};
}

#endif
