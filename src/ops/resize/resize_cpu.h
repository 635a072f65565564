#ifndef FV_OPS_RESIZE_RESIZE_CPU_H
#define FV_OPS_RESIZE_RESIZE_CPU_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/resize/resize.h"

typedef struct fv_resize_tables {
    const fv_resize_taps *down, *across; /* by output row and column */
} fv_resize_tables;

/* Output `rows`, counted through the batch. */
typedef void fv_resize_rows_fn(const fv_call *call, const fv_resize_tables *tables, fv_span rows);
FV_SIMD_DECLARE(fv_resize_rows_fn, fv_resize_rows);

#endif
