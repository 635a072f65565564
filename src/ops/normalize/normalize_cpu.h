#ifndef FV_OPS_NORMALIZE_NORMALIZE_CPU_H
#define FV_OPS_NORMALIZE_NORMALIZE_CPU_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/normalize/normalize.h"

/* For each channel of some rows of x: the mean, and the sum of squared distances from it. */
typedef void fv_moments_fn(const fv_view *x, fv_span rows, float *means, float *squares);
FV_SIMD_DECLARE(fv_moments_fn, fv_moments);

/* y = activation((x - mean) * factor + bias), for some rows. */
typedef void fv_rescale_fn(const fv_call *call, fv_span rows, const float *means,
                           const float *factors);
FV_SIMD_DECLARE(fv_rescale_fn, fv_rescale);

#endif
