#ifndef FV_OPS_ORDER_ORDER_SIMD_H
#define FV_OPS_ORDER_ORDER_SIMD_H

#include "core/arith.h"
#include "ops/order/order_cpu.h"

FV_INLINE fv_vec shared_length(fv_vec low, fv_vec high, float own_low, float own_high)
{
    return fv_vec_max(fv_vec_min(high, fv_vec_all(own_high)) - fv_vec_max(low, fv_vec_all(own_low)),
                      fv_vec_all(0));
}

/* Spare lanes hold empty boxes. Only a threshold below 0 is passed by those, and then by all. */
bool FV_SIMD_NAME(fv_is_covered)(const fv_box_columns *kept, fv_corners box, float threshold)
{
    enum { BETWEEN_LOOKS = 64 };
    const fv_vec zero = fv_vec_all(0), area = fv_vec_all(fv_corners_area(box));
    for (int32_t first = 0; first < kept->count; first += BETWEEN_LOOKS) {
        fv_vec hits = zero;
        for (int32_t i = first; i < fv_min(first + BETWEEN_LOOKS, kept->count); i += FV_LANES) {
            const int lanes = (int)fv_min(kept->count - i, FV_LANES);
            const fv_vec top = fv_vec_load_some(kept->top + i, lanes);
            const fv_vec left = fv_vec_load_some(kept->left + i, lanes);
            const fv_vec bottom = fv_vec_load_some(kept->bottom + i, lanes);
            const fv_vec right = fv_vec_load_some(kept->right + i, lanes);
            const fv_vec shared = shared_length(top, bottom, box.top, box.bottom) *
                                  shared_length(left, right, box.left, box.right);
            const fv_vec joint = area + (bottom - top) * (right - left) - shared;
            const fv_vec overlap = fv_vec_if_less(zero, shared, shared / joint, zero);
            hits = fv_vec_if_less(fv_vec_all(threshold), overlap, fv_vec_all(1), hits);
        }
        if (fv_vec_sum(hits) > 0) return true;
    }
    return false;
}

#endif
