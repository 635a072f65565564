/* What the files of the moving operators share. */
#ifndef FV_OPS_MOVE_RULES_H
#define FV_OPS_MOVE_RULES_H

#include "ops/move/move.h"

void fv_move_reference(const fv_call *call);

/* The copy of all of `from` to the same indices of `to`, which has at least its rank. */
fv_move fv_move_between(const fv_view *from, const fv_view *to);

/* Turns an axis that may count from the end into one below `rank`. */
fv_status fv_axis_resolve(int64_t axis, int32_t rank, int32_t *resolved, fv_error *err);

/* A list of such axes, each named once, as a set. */
fv_status fv_axes_resolve(const fv_view *axes, int32_t rank, uint32_t *set, fv_error *err);

/* A static operand as a valid shape. */
fv_status fv_shape_from_list(const fv_view *list, fv_shape *shape, fv_error *err);

/* Refuses a result of too many dimensions. */
fv_status fv_result_rank_check(int64_t rank, fv_error *err);

/* Refuses an operand that is there, and is not a single number. */
fv_status fv_one_number_check(const fv_view *operand, const char *name, fv_error *err);

/* The view's memory as one long row, so that strides can index it. */
fv_view fv_view_flattened(const fv_view *view);

#define FV_MOVING_OP(title, least, most, statics, shape_rule, describe)                         \
    {                                                                                           \
        .name = (title), .required = (least), .operands = (most), .static_operands = (statics), \
        .infer = (shape_rule), .reference = fv_move_reference, .plan_cpu = fv_move_plan_cpu,    \
        .plan_cuda = fv_move_plan_cuda, .moves = (describe)                                     \
    }

#endif
