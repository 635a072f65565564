#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_CPU_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_CPU_H

#include "device/simd.h"
#include "ops/cpu/walk.h"
#include "ops/op.h"

/* A sheet's arrays are the call's output, and then its operands. */
typedef struct fv_elementwise_work {
    const fv_call *call;
    const fv_formula *formula;
} fv_elementwise_work;

/* On float32. Along columns each array has a stride of 1, or an operand 0. */
FV_SIMD_DECLARE(fv_sheet_fn, fv_formula_sheet);
FV_SIMD_DECLARE(fv_sheet_fn, fv_wave_sheet); /* sine or cosine */

#endif
