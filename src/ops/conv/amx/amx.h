/* Convolution in bfloat16 on the tiles of Intel's AMX. Tensors stay float32: each task rounds the
 * part of the image that it reads, so nothing else in a plan changes. */
#ifndef FV_OPS_CONV_AMX_AMX_H
#define FV_OPS_CONV_AMX_AMX_H

#include "ops/conv/cpu/variants.h"

/* Whether the planner's precision is bf16, and that is faster here than any float32 kernel. It does
 * not depend on the threads. */
bool fv_conv_amx_pays(const fv_planner *planner, const fv_call *call);

/* Whether, given that, it can also do attrs.max_pool. */
bool fv_conv_amx_pools(const fv_call *call);

/* For a constant filter. */
fv_plan_fn fv_conv_plan_amx, fv_conv_plan_amx_stage;
fv_conv_stage_fn fv_conv_stage_amx;

#endif
