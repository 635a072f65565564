#ifndef FV_OPS_POOL_POOL_SIMD_H
#define FV_OPS_POOL_POOL_SIMD_H

#include "ops/elementwise/functions_simd.h"
#include "ops/pool/pool_cpu.h"

typedef struct pool_window {
    int64_t rows, columns, row_step, column_step;
    float divisor;
} pool_window;

/* Row by row, which keeps the rounding of a large average small. */
FV_INLINE void pool_vectors(const float *corner, const pool_window *window, float *to, int vectors,
                            int lanes, bool average)
{
    const fv_binary_kind kind = average ? FV_ADD : FV_MAXIMUM;
    fv_vec totals[4], parts[4];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) totals[v] = fv_vec_all(average ? 0 : -INFINITY);
    for (int64_t y = 0; y < window->rows; y++) {
        const float *at = corner + y * window->row_step;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) parts[v] = fv_vec_load_some(at + v * FV_LANES, lanes);
        for (int64_t x = 1; x < window->columns; x++) {
            at += window->column_step;
            FV_UNROLL
            for (int v = 0; v < vectors; v++)
                parts[v] =
                    fv_vec_combine(kind, fv_vec_load_some(at + v * FV_LANES, lanes), parts[v]);
        }
        FV_UNROLL
        for (int v = 0; v < vectors; v++) totals[v] = fv_vec_combine(kind, parts[v], totals[v]);
    }
    FV_UNROLL
    for (int v = 0; v < vectors; v++) {
        if (average) totals[v] /= fv_vec_all(window->divisor);
        fv_vec_store_some(to + v * FV_LANES, totals[v], lanes);
    }
}

FV_INLINE void pool_pixels(const fv_call *call, const fv_pool_tables *tables, fv_span pixels,
                           bool average)
{
    const fv_view *x = &call->inputs[0], *y = call->output;
    const int32_t *dilations = call->attrs->pool.window.dilations;
    const int64_t height = y->shape.dims[1], width = y->shape.dims[2], channels = y->shape.dims[3];
    const int64_t line = x->shape.dims[2] * x->pitch;
    pool_window window = {.row_step = dilations[0] * line, .column_step = dilations[1] * x->pitch};
    for (int64_t pixel = pixels.first; pixel < pixels.end;) {
        const int64_t row = pixel / width, end = fv_min(pixels.end, (row + 1) * width);
        const fv_pool_reach down = tables->down[row % height];
        const float *top =
            (const float *)x->data + (row / height * x->shape.dims[1] + down.input) * line;
        for (; pixel < end; pixel++) {
            const fv_pool_reach across = tables->across[pixel - row * width];
            const float *corner = top + across.input * x->pitch;
            float *to = (float *)y->data + pixel * y->pitch;
            window.rows = across.count ? down.count : 0;
            window.columns = across.count;
            window.divisor = (float)down.divisor * (float)across.divisor;
            int64_t c = 0;
            for (; c + 4 * FV_LANES <= channels; c += 4 * FV_LANES)
                pool_vectors(corner + c, &window, to + c, 4, FV_LANES, average);
            for (; c + 2 * FV_LANES <= channels; c += 2 * FV_LANES)
                pool_vectors(corner + c, &window, to + c, 2, FV_LANES, average);
            for (; c < channels; c += FV_LANES)
                pool_vectors(corner + c, &window, to + c, 1, (int)fv_min(channels - c, FV_LANES),
                             average);
        }
    }
}

void FV_SIMD_NAME(fv_pool_pixels)(const fv_call *call, const fv_pool_tables *tables, fv_span pixels)
{
    if (call->attrs->pool.average)
        pool_pixels(call, tables, pixels, true);
    else
        pool_pixels(call, tables, pixels, false);
}

#endif
