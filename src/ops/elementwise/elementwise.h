#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/op.h"

/* Elements between neighbours of `operand` along each axis of `result`: 0 where it is broadcast. */
void fv_broadcast_strides(const fv_view *operand, const fv_shape *result,
                          int64_t strides[FV_MAX_RANK]);

extern const fv_op fv_op_unary, fv_op_binary;
fv_plan_fn fv_unary_plan_cpu, fv_unary_plan_cuda;
fv_plan_fn fv_binary_plan_cpu, fv_binary_plan_cuda;

#endif
