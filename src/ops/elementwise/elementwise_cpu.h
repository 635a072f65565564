#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_CPU_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_CPU_H

#include "device/simd.h"
#include "ops/attrs.h"
#include "ops/cpu/walk.h"

/* The arrays of a sheet, in this order. Along columns each has a stride of 1, or an operand 0. */
enum { FV_ELEMENTWISE_Y, FV_ELEMENTWISE_A, FV_ELEMENTWISE_B };

typedef struct fv_elementwise_work {
    float *y;
    const float *a, *b;
    fv_binary_attrs attrs; /* a unary operator has only the activation */
} fv_elementwise_work;

FV_SIMD_DECLARE(fv_sheet_fn, fv_unary_sheet);
FV_SIMD_DECLARE(fv_sheet_fn, fv_binary_sheet);

#endif
