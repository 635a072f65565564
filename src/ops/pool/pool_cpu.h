#ifndef FV_OPS_POOL_POOL_CPU_H
#define FV_OPS_POOL_POOL_CPU_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/pool/pool.h"

/* Where an output's window lies along one axis. */
typedef struct fv_pool_reach {
    int32_t input, count; /* the taps that are on the image */
    int32_t divisor;      /* those that count in an average */
} fv_pool_reach;

typedef struct fv_pool_tables {
    const fv_pool_reach *down, *across; /* by output row and column */
} fv_pool_tables;

/* Output `pixels`, counted through the batch. */
typedef void fv_pool_pixels_fn(const fv_call *call, const fv_pool_tables *tables, fv_span pixels);
FV_SIMD_DECLARE(fv_pool_pixels_fn, fv_pool_pixels);

/* Like fv_find_maximum for all channels of these outputs. For float32, numbered by rows. */
typedef void fv_find_maxima_fn(const fv_maxima *maxima, fv_span outputs);
FV_SIMD_DECLARE(fv_find_maxima_fn, fv_find_maxima);

fv_plan_fn fv_maxima_plan_cpu;

#endif
