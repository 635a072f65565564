/* Direct convolution without tensor cores: any groups, in either precision, but never a fused pool.
 */
#ifndef FV_OPS_CONV_CUDA_CORES_H
#define FV_OPS_CONV_CUDA_CORES_H

#include "ops/op.h"

fv_plan_fn fv_conv_plan_cuda_cores;

/* The variants that it chooses among, for tests and benchmarks. One that does not suit the call
 * declines it. */
int fv_cores_variant_count(void);
const char *fv_cores_variant_name(int variant);
fv_status fv_cores_plan_variant(int variant, const fv_planner *planner, const fv_call *call,
                                fv_kernel *kernel, fv_error *err);

#endif
