/* Which inputs an output of a resize reads, along one axis. Both C and CUDA read this file. */
#ifndef FV_OPS_RESIZE_TAPS_H
#define FV_OPS_RESIZE_TAPS_H

#include "ops/attrs.h"

/* Output i samples position (i + shift) * numerator / denominator - shift. Dividing last keeps
 * exact the positions on which nearest-neighbour rounding turns. */
typedef struct fv_resize_axis {
    int32_t in;
    float shift, numerator, denominator;
    fv_interpolation interpolation;
} fv_resize_axis;

/* The value is first + (second - first) * weight. */
typedef struct fv_resize_taps {
    int32_t first, second;
    float weight;
} fv_resize_taps;

FV_SCALAR fv_resize_taps fv_resize_taps_at(fv_resize_axis axis, int32_t i)
{
    float at = ((float)i + axis.shift) * axis.numerator / axis.denominator - axis.shift;
    switch (axis.interpolation) {
    case FV_NEAREST_FLOOR: at = floorf(at); break;
    case FV_NEAREST_CEIL: at = ceilf(at); break;
    case FV_NEAREST_HALF_DOWN: at = ceilf(at - 0.5f); break;
    case FV_NEAREST_HALF_UP: at = floorf(at + 0.5f); break;
    default: break;
    }
    const int32_t last = axis.in - 1;
    fv_resize_taps taps = {last, last, 0.0f};
    if (at < 0.0f) at = 0.0f;
    if (at < (float)last) {
        taps.first = (int32_t)at;
        taps.weight = at - (float)taps.first;
        taps.second = taps.first + (taps.weight > 0.0f);
    }
    return taps;
}

#endif
