/* The gradients that other operators cannot express at a useful speed. */
#ifndef FV_OPS_GRADIENT_GRADIENT_H
#define FV_OPS_GRADIENT_GRADIENT_H

#include "ops/gradient/geometry.h"
#include "ops/op.h"

enum { FV_GRADIENT_DY, FV_GRADIENT_SHAPE, FV_GRADIENT_X };

fv_gradient_geometry fv_gradient_geometry_of(const fv_call *call);

/* Multiply-adds, of a filter's gradient. */
double fv_filter_gradient_work(const fv_call *call);

extern const fv_op fv_op_filter_gradient, fv_op_pool_gradient, fv_op_broadcast_axes;
fv_plan_fn fv_filter_gradient_plan_cpu, fv_filter_gradient_plan_cuda;
fv_plan_fn fv_pool_gradient_plan_cpu, fv_pool_gradient_plan_cuda;

#endif
