#ifndef FV_OPS_MOVE_MOVE_CPU_H
#define FV_OPS_MOVE_MOVE_CPU_H

#include "device/simd.h"
#include "ops/cpu/walk.h"

/* The arrays of a sheet, in this order. */
enum { FV_MOVE_TO, FV_MOVE_FROM };

typedef struct fv_move_work {
    void *to;
    const void *from;
    fv_dtype to_type, from_type;
} fv_move_work;

/* These move float32, and write adjacent columns. They read, in turn: adjacent columns, adjacent
 * rows, and one element for each row. */
FV_SIMD_DECLARE(fv_sheet_fn, fv_copy_sheet);
FV_SIMD_DECLARE(fv_sheet_fn, fv_transpose_sheet);
FV_SIMD_DECLARE(fv_sheet_fn, fv_fill_sheet);

#endif
