/* What stands in for a CUDA kernel that an operator lacks: its operands come down, its reference
 * runs, and the result goes up. It waits for the queue, so it cannot be part of a CUDA graph. */
#ifndef FV_OPS_ON_HOST_H
#define FV_OPS_ON_HOST_H

#include "ops/op.h"

fv_kernel_fn fv_run_on_host;

#endif
