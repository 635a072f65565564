#ifndef FV_OPS_RESIZE_RESIZE_SIMD_H
#define FV_OPS_RESIZE_RESIZE_SIMD_H

#include "ops/resize/resize_cpu.h"

FV_INLINE fv_vec between(fv_vec first, fv_vec second, float weight)
{
    return fv_vec_fma(second - first, fv_vec_all(weight), first);
}

FV_INLINE fv_vec sample(const float *above, const float *below, float down, int64_t left,
                        int64_t right, float across, int count, bool linear)
{
    const fv_vec corner = fv_vec_load_some(above + left, count);
    if (!linear) return corner;
    return between(between(corner, fv_vec_load_some(above + right, count), across),
                   between(fv_vec_load_some(below + left, count),
                           fv_vec_load_some(below + right, count), across),
                   down);
}

FV_INLINE void resize_rows(const fv_call *call, const fv_resize_tables *tables, fv_span rows,
                           bool linear)
{
    const fv_view x = call->inputs[0], y = *call->output;
    const int64_t height = y.shape.dims[1], width = y.shape.dims[2], channels = y.shape.dims[3];
    const int64_t line = x.shape.dims[2] * x.pitch, whole = channels - channels % FV_LANES;
    const int rest = (int)(channels - whole);
    const fv_resize_taps *const columns = tables->across;
    for (int64_t row = rows.first; row < rows.end; row++) {
        const fv_resize_taps down = tables->down[row % height];
        const float *image = (const float *)x.data + row / height * x.shape.dims[1] * line;
        const float *above = image + down.first * line, *below = image + down.second * line;
        float *to = (float *)y.data + row * width * y.pitch;
        for (int64_t column = 0; column < width; column++, to += y.pitch) {
            const fv_resize_taps across = columns[column];
            const int64_t left = across.first * x.pitch, right = across.second * x.pitch;
            for (int64_t c = 0; c < whole; c += FV_LANES)
                fv_vec_store(to + c, sample(above + c, below + c, down.weight, left, right,
                                            across.weight, FV_LANES, linear));
            if (!rest) continue;
            const fv_vec last = sample(above + whole, below + whole, down.weight, left, right,
                                       across.weight, rest, linear);
            fv_vec_store_some(to + whole, last, rest);
        }
    }
}

void FV_SIMD_NAME(fv_resize_rows)(const fv_call *call, const fv_resize_tables *tables, fv_span rows)
{
    if (call->attrs->resize.interpolation == FV_LINEAR)
        resize_rows(call, tables, rows, true);
    else
        resize_rows(call, tables, rows, false);
}

#endif
