#ifndef FV_OPS_POOL_POOL_H
#define FV_OPS_POOL_POOL_H

#include "ops/op.h"
#include "ops/window.h"

/* Axis 0 is the height. A window with no pixel in it gives -infinity, or an average of 0. */
fv_sweep fv_pool_sweep(const fv_call *call, int axis);

extern const fv_op fv_op_pool;
fv_plan_fn fv_pool_plan_cpu, fv_pool_plan_cuda;

#endif
