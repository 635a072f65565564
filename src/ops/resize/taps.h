/* Which inputs an output of a resize reads, along one axis. Both C and CUDA read this file. */
#ifndef FV_OPS_RESIZE_TAPS_H
#define FV_OPS_RESIZE_TAPS_H

#include "ops/attrs.h"

/* Output i samples position (i + shift) * numerator / denominator + offset. Dividing last keeps
 * exact the positions on which nearest-neighbour rounding turns. */
typedef struct fv_resize_axis {
    int32_t in, out;
    float shift, numerator, denominator, offset;
    fv_interpolation interpolation;
    float squeeze; /* scales distances: below 1 where antialiasing widens the filter */
    float cubic_a;
    bool changes, bounded, excludes_outside, rounds_steps;
} fv_resize_axis;

FV_SCALAR float fv_resize_position(fv_resize_axis axis, int32_t i)
{
    return ((float)i + axis.shift) * axis.numerator / axis.denominator + axis.offset;
}

/* For the nearest and for plain linear: the value is first + (second - first) * weight. */
typedef struct fv_resize_taps {
    int32_t first, second;
    float weight;
} fv_resize_taps;

FV_SCALAR fv_resize_taps fv_resize_taps_at(fv_resize_axis axis, int32_t i)
{
    float at = fv_resize_position(axis, i);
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

FV_SCALAR bool fv_is_nearest(fv_interpolation interpolation)
{
    return interpolation >= FV_NEAREST_FLOOR && interpolation <= FV_NEAREST_HALF_UP;
}

/* Keys, "Cubic convolution interpolation for digital image processing", 1981. */
FV_SCALAR float fv_cubic_weight(float distance, float a)
{
    if (distance <= 1.0f) return ((a + 2.0f) * distance - (a + 3.0f)) * distance * distance + 1.0f;
    return distance < 2.0f ? (((distance - 5.0f) * distance + 8.0f) * distance - 4.0f) * a : 0.0f;
}

/* For every mode: the taps from `first` to before `end`, of which those past an edge repeat it.
 * Their weights are still to be divided by their sum. With none, the output is outside. */
typedef struct fv_resize_window {
    int32_t first, end;
    float at;
} fv_resize_window;

FV_SCALAR fv_resize_window fv_resize_window_at(fv_resize_axis axis, int32_t i)
{
    fv_resize_window window = {0, 0, fv_resize_position(axis, i)};
    if (axis.bounded && !(window.at >= 0.0f && window.at <= (float)(axis.in - 1))) return window;
    if (fv_is_nearest(axis.interpolation)) {
        window.first = fv_resize_taps_at(axis, i).first;
        window.end = window.first + 1;
        return window;
    }
    if (axis.interpolation == FV_AREA) {
        window.first = (int32_t)floorf(window.at);
        window.end = (int32_t)ceilf(window.at + axis.numerator / axis.denominator);
        return window;
    }
    const bool cubic = axis.interpolation == FV_CUBIC;
    if (cubic && axis.rounds_steps) window.at = rintf(window.at * 1024.0f) / 1024.0f;
    const float radius = (cubic ? 2.0f : 1.0f) / axis.squeeze;
    window.first = (int32_t)floorf(window.at - radius) + 1;
    window.end = (int32_t)ceilf(window.at + radius);
    if (axis.excludes_outside && window.first < 0) window.first = 0;
    if (axis.excludes_outside && window.end > axis.in) window.end = axis.in;
    return window;
}

FV_SCALAR float fv_resize_weight(fv_resize_axis axis, fv_resize_window window, int32_t tap)
{
    if (window.end - window.first == 1) return 1.0f;
    const float past = (float)tap - window.at, distance = fabsf(past) * axis.squeeze;
    if (axis.interpolation == FV_AREA)
        return fminf(past + 1.0f, axis.numerator / axis.denominator) - fmaxf(past, 0.0f);
    return axis.interpolation == FV_CUBIC ? fv_cubic_weight(distance, axis.cubic_a)
                                          : fmaxf(1.0f - distance, 0.0f);
}

FV_SCALAR int32_t fv_resize_input(fv_resize_axis axis, int32_t tap)
{
    return tap < 0 ? 0 : tap < axis.in ? tap : axis.in - 1;
}

/* One axis of a tensor of floats: for each `outer`, each place along the axis holds `rows` rows of
 * `columns`. Strides count elements, in the input and then in the output. */
typedef struct fv_resize_pass {
    fv_resize_axis axis;
    int64_t outer, rows, columns;
    int64_t outer_strides[2], steps[2], pitches[2];
} fv_resize_pass;

#endif
