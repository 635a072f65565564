/* The argument of lines.cu's kernels. */
#ifndef FV_OPS_REDUCE_LINES_CUDA_H
#define FV_OPS_REDUCE_LINES_CUDA_H

#include "ops/attrs.h"
#include "ops/cuda/operands.h"

enum { FV_LINE_Y, FV_LINE_X }; /* a walk's operands */

/* A team of threads takes one line, or a pack of neighbouring lines. Its members differ in
 * `team_bits` bits of their thread's number, from bit `team_shift` up; the rest choose the team. */
typedef struct fv_lines_args {
    fv_rows x, y, scale, bias; /* the last two may have no data */
    fv_dtype x_type, y_type, scale_type, bias_type;
    int32_t team_shift, team_bits;
    int32_t length; /* the elements of a line */
    fv_op_kind op;
    fv_reduce_attrs reduce;
    fv_scan_attrs scan;
    fv_softmax_kind softmax;
    float epsilon;
    fv_lrn_attrs lrn;
    uint32_t *overflow;
    fv_walk across, along; /* one of them goes by packs */
} fv_lines_args;

#endif
