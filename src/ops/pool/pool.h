#ifndef FV_OPS_POOL_POOL_H
#define FV_OPS_POOL_POOL_H

#include "ops/op.h"
#include "ops/pool/maxima.h"

/* Axis 0 is the height. A window with no pixel in it gives -infinity, or an average of 0. */
fv_sweep fv_pool_sweep(const fv_call *call, int axis);

/* Of FV_OP_POOL_INDEX. */
fv_maxima fv_maxima_of(const fv_call *call);

extern const fv_op fv_op_pool, fv_op_pool_index;
fv_plan_fn fv_pool_plan_cpu, fv_pool_plan_cuda, fv_maxima_plan_cuda;

#endif
