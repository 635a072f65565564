/* Points a product at patches where they lie in the image, so that they need not be copied. */
#ifndef FV_OPS_CONV_CPU_INDIRECT_H
#define FV_OPS_CONV_CPU_INDIRECT_H

#include "ops/conv/cpu/kernels.h"

enum { FV_MOST_RUN_DEPTH = 1024 };

/* Writes fv_gemm.runs for the taps in `filter_rows`. A run is one tap or, where they touch, a whole
 * row of them. Those that the image's edge cuts through are copied to `spare`. */
void fv_point_at_patches(const fv_patches *in, fv_span pixels, fv_span filter_rows,
                         int64_t run_taps, const float **runs, float *spare);

#endif
