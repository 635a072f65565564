#ifndef FV_OPS_RESIZE_RESIZE_H
#define FV_OPS_RESIZE_RESIZE_H

#include "ops/op.h"
#include "ops/resize/taps.h"

/* Axis 0 is the height. */
fv_resize_axis fv_resize_axis_of(const fv_call *call, int axis);

extern const fv_op fv_op_resize;
fv_plan_fn fv_resize_plan_cpu, fv_resize_plan_cuda;

#endif
