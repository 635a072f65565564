/* Convolution without tensor cores: any groups, in either precision, but never a fused pool. */
#ifndef FV_OPS_CONV_CUDA_CORES_H
#define FV_OPS_CONV_CUDA_CORES_H

#include "ops/op.h"

FV_PENDING fv_plan_fn fv_conv_plan_cuda_cores;

#endif
