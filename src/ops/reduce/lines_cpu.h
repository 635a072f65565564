#ifndef FV_OPS_REDUCE_LINES_CPU_H
#define FV_OPS_REDUCE_LINES_CPU_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/reduce/lines.h"

enum { FV_LRN_REACH = 32 }; /* the most neighbours on one side that its kernel takes */

/* Lines of float32. In *rows*, a vector holds neighbours in one line. Otherwise it holds an element
 * of each of several neighbouring lines. Only a reduction's lines may have more than one axis. */
typedef struct fv_lines_work {
    const fv_call *call;
    const fv_lines *lines;
    bool rows;
} fv_lines_work;

/* `which` counts through lines->across. */
typedef void fv_lines_fn(const fv_lines_work *work, fv_span which);

FV_SIMD_DECLARE(fv_lines_fn, fv_reduce_lines);
FV_SIMD_DECLARE(fv_lines_fn, fv_arg_extreme_lines);
FV_SIMD_DECLARE(fv_lines_fn, fv_softmax_lines);
FV_SIMD_DECLARE(fv_lines_fn, fv_layer_norm_lines); /* rows only */
FV_SIMD_DECLARE(fv_lines_fn, fv_lrn_lines);        /* rows only */

#endif
