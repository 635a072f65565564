/* What the files of the moving operators share. */
#ifndef FV_OPS_MOVE_RULES_H
#define FV_OPS_MOVE_RULES_H

#include "ops/move/move.h"

void fv_move_reference(const fv_call *call);

/* The copy of all of `from` to the same indices of `to`, which has at least its rank. */
fv_move fv_move_between(const fv_view *from, const fv_view *to);

/* Turns an axis that may count from the end into one below `rank`. */
fv_status fv_axis_resolve(int64_t axis, int32_t rank, int32_t *resolved, fv_error *err);

#define FV_MOVING_OP(title, least, most, statics, shape_rule, describe)                         \
    {                                                                                           \
        .name = (title), .required = (least), .operands = (most), .static_operands = (statics), \
        .infer = (shape_rule), .reference = fv_move_reference, .plan_cpu = fv_move_plan_cpu,    \
        .plan_cuda = fv_move_plan_cuda, .moves = (describe)                                     \
    }

#endif
