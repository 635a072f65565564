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

enum { FV_PASS_FROM, FV_PASS_TO };

/* Of one output: adjacent inputs, with those past an edge merged into it. */
typedef struct fv_resize_filter {
    int32_t first, count;
    const float *weights;
} fv_resize_filter;

typedef struct fv_resize_part {
    const fv_resize_pass *pass;
    const fv_resize_filter *filters;
    const float *from;
    float *to, outside;
    fv_span span;
} fv_resize_part;

typedef void fv_resize_part_fn(const fv_resize_part *part);

/* Makes a span of the outputs along the axis, each a blend of whole rows. */
FV_SIMD_DECLARE(fv_resize_part_fn, fv_resize_down);

/* Makes a span of whole lines of adjacent numbers. They are turned, so that each has a lane, into a
 * ring of inputs. So filters must not go back, nor have more than half of its size. */
enum { FV_RESIZE_RING = 128 };
FV_SIMD_DECLARE(fv_resize_part_fn, fv_resize_across);

#endif
