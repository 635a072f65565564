#ifndef FV_OPS_ORDER_ORDER_CPU_H
#define FV_OPS_ORDER_ORDER_CPU_H

#include "device/simd.h"
#include "ops/order/ranking.h"

/* Boxes, with an array for each side. */
typedef struct fv_box_columns {
    float *top, *left, *bottom, *right;
    int32_t count;
} fv_box_columns;

/* Whether the fv_overlap of `box` with any of them is above the threshold. */
typedef bool fv_is_covered_fn(const fv_box_columns *kept, fv_corners box, float threshold);
FV_SIMD_DECLARE(fv_is_covered_fn, fv_is_covered);

#endif
