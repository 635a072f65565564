/* What the tests of the CUDA kernels share. */
#ifndef FV_TESTS_GPU_CASES_H
#define FV_TESTS_GPU_CASES_H

#include "support/random_cases.h"

/* As fv_test_cuda, but opened once and kept, as opening a GPU is slow. */
fv_context *fv_test_kept_cuda(void);

/* fv_case_check on the GPU: as it is, with rows that suit wide loads, and in float16 with a seeded
 * mix of types. Returns the name of the kernel. */
const char *fv_case_check_on_gpu(const fv_case *test);

/* For fv_case.plan: that variant of the convolution on CUDA cores, until the next call of this. */
fv_plan_fn *fv_force_cores_variant(const char *name);

#endif
