#include "ops/window.h"

#include "core/arith.h"
#include "core/error.h"

/* Keeps every position that a window can reach within 32 bits. */
enum { MAX_SIDE = 1 << 28, MAX_REACH = 1 << 16 };

fv_sweep fv_window_sweep(const fv_window *window, int axis, int64_t in, int64_t taps, bool round_up)
{
    const int64_t stride = window->strides[axis], span = (taps - 1) * window->dilations[axis] + 1;
    int64_t before = window->pads[axis][0], after = window->pads[axis][1], out;
    if (window->padding == FV_PAD_EXPLICIT) {
        const int64_t room = in + before + after - span + (round_up ? stride - 1 : 0);
        out = room < 0 ? 0 : room / stride + 1;
        if (round_up && out && (out - 1) * stride >= in + before) out--;
    } else {
        out = fv_ceil_div(in, stride);
        const int64_t total = fv_max((out - 1) * stride + span - in, 0);
        before = window->padding == FV_PAD_SAME_UPPER ? total / 2 : total - total / 2;
        after = total - before;
    }
    return (fv_sweep){
        (int32_t)in,     (int32_t)out,  (int32_t)taps, (int32_t)stride, window->dilations[axis],
        (int32_t)before, (int32_t)after};
}

static bool within(int64_t value, int64_t low)
{
    return value >= low && value <= MAX_REACH;
}

fv_status fv_window_check(const fv_window *window, const fv_shape *image, const int64_t taps[2],
                          bool round_up, fv_error *err)
{
    if (image->rank != 4)
        return fv_fail(err, FV_ERR_ARGUMENT, "it needs an image of 4 dimensions, and gets %s.",
                       fv_shape_text(image).text);
    for (int axis = 0; axis < 2; axis++) {
        if (!within(taps[axis], 1) || !within(window->strides[axis], 1) ||
            !within(window->dilations[axis], 1) || !within(window->pads[axis][0], 0) ||
            !within(window->pads[axis][1], 0) ||
            !within((taps[axis] - 1) * window->dilations[axis], 0))
            return fv_fail(err, FV_ERR_FORMAT,
                           "its window, stride, dilation or padding is negative, zero or past %d.",
                           MAX_REACH);
        if (image->dims[1 + axis] > MAX_SIDE)
            return fv_fail(err, FV_ERR_LIMIT, "its image of %s has a side past %d.",
                           fv_shape_text(image).text, MAX_SIDE);
        if (!fv_window_sweep(window, axis, image->dims[1 + axis], taps[axis], round_up).out)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "its %dx%d window does not fit an image of %dx%d. Use a larger input.",
                           (int)taps[0], (int)taps[1], (int)image->dims[1], (int)image->dims[2]);
    }
    return FV_OK;
}
