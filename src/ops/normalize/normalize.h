#ifndef FV_OPS_NORMALIZE_NORMALIZE_H
#define FV_OPS_NORMALIZE_NORMALIZE_H

#include "ops/op.h"

extern const fv_op fv_op_normalize, fv_op_softmax, fv_op_layer_norm, fv_op_lrn;
fv_plan_fn fv_normalize_plan_cpu, fv_normalize_plan_cuda;

#endif
