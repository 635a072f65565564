#ifndef FV_OPS_GRADIENT_GRADIENT_SIMD_H
#define FV_OPS_GRADIENT_GRADIENT_SIMD_H

#include "ops/cpu/taps_inside.h"
#include "ops/gradient/gradient_cpu.h"

#include <string.h>

enum { OUTER_VECTORS = FV_VEC_REGISTERS / 8 };

/* One tile of sums, held in registers. A last tile of fewer rows repeats its last one. */
FV_INLINE void outer_tile(const fv_outer_products *block, int64_t row, int64_t column, int vectors,
                          int lanes, bool depthwise)
{
    const float *x[FV_GRADIENT_TILE_ROWS], *dy = block->dy + column;
    fv_vec sums[FV_GRADIENT_TILE_ROWS][OUTER_VECTORS];
    FV_UNROLL
    for (int r = 0; r < FV_GRADIENT_TILE_ROWS; r++) {
        x[r] = block->x + block->offsets[fv_min(row + r, block->rows - 1)] + depthwise * column;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) sums[r][v] = fv_vec_all(0);
    }
    for (int64_t pixel = 0; pixel < block->pixels; pixel++) {
        const int64_t at = block->origins[pixel];
        fv_vec right[OUTER_VECTORS];
        FV_UNROLL
        for (int v = 0; v < vectors; v++)
            right[v] = fv_vec_load_some(dy + pixel * block->dy_pitch + v * FV_LANES, lanes);
        FV_UNROLL
        for (int r = 0; r < FV_GRADIENT_TILE_ROWS; r++) {
            const fv_vec left =
                depthwise ? fv_vec_load_some(x[r] + at, lanes) : fv_vec_all(x[r][at]);
            FV_UNROLL
            for (int v = 0; v < vectors; v++) sums[r][v] = fv_vec_fma(left, right[v], sums[r][v]);
        }
    }
    FV_UNROLL
    for (int r = 0; r < FV_GRADIENT_TILE_ROWS; r++) {
        if (row + r >= block->rows) continue;
        FV_UNROLL
        for (int v = 0; v < vectors; v++) {
            float *to = block->sums + (row + r) * block->sums_pitch + column + v * FV_LANES;
            fv_vec_store_some(to, fv_vec_load_some(to, lanes) + sums[r][v], lanes);
        }
    }
}

/* Gives the number of columns that it took. */
FV_INLINE int outer_strip(const fv_outer_products *block, int64_t column, int vectors, int lanes,
                          bool depthwise)
{
    for (int64_t row = 0; row < block->rows; row += FV_GRADIENT_TILE_ROWS)
        outer_tile(block, row, column, vectors, lanes, depthwise);
    return vectors * lanes;
}

void FV_SIMD_NAME(fv_add_outer_products)(const fv_outer_products *block)
{
    for (int64_t column = 0; column < block->columns;) {
        const int64_t left = block->columns - column;
        const int lanes = (int)fv_min(left, FV_LANES);
        if (block->depthwise)
            column += outer_strip(block, column, 1, lanes, true);
        else if (left >= OUTER_VECTORS * FV_LANES)
            column += outer_strip(block, column, OUTER_VECTORS, FV_LANES, false);
        else if (OUTER_VECTORS > 2 && left >= 2 * FV_LANES)
            column += outer_strip(block, column, 2, FV_LANES, false);
        else
            column += outer_strip(block, column, 1, lanes, false);
    }
}

typedef struct unpool_window {
    const float *x;
    float *dx;
    int64_t rows, columns;
    int64_t row_step, column_step, x_pitch, dx_pitch; /* the steps count pixels */
} unpool_window;

FV_INLINE void unpool_vector(const unpool_window *w, int64_t channel, fv_vec amount, int lanes)
{
    const fv_vec zero = fv_vec_all(0);
    fv_vec most = zero;
    if (w->x)
        most = fv_vec_load_some(w->x + channel, lanes);
    else
        amount /= fv_vec_all((float)(w->rows * w->columns));
    for (int64_t y = 0; w->x && y < w->rows; y++)
        for (int64_t x = 0; x < w->columns; x++) {
            const int64_t pixel = y * w->row_step + x * w->column_step;
            most = fv_vec_max(fv_vec_load_some(w->x + pixel * w->x_pitch + channel, lanes), most);
        }
    for (int64_t y = 0; y < w->rows; y++)
        for (int64_t x = 0; x < w->columns; x++) {
            const int64_t pixel = y * w->row_step + x * w->column_step;
            fv_vec share = amount;
            if (w->x) {
                const fv_vec value = fv_vec_load_some(w->x + pixel * w->x_pitch + channel, lanes);
                share = fv_vec_if_less(value, most, zero, amount);
                amount = fv_vec_if_less(value, most, amount, zero);
            }
            float *to = w->dx + pixel * w->dx_pitch + channel;
            fv_vec_store_some(to, fv_vec_load_some(to, lanes) + share, lanes);
        }
}

void FV_SIMD_NAME(fv_unpool)(const fv_call *call, const fv_gradient_geometry *g, int64_t image,
                             fv_span channels)
{
    const fv_view *dy = &call->inputs[FV_GRADIENT_DY], *x = &call->inputs[FV_GRADIENT_X];
    const int64_t area = (int64_t)g->down.in * g->across.in, pitch = call->output->pitch;
    const int64_t width = channels.end - channels.first, runs = width == pitch ? 1 : area;
    float *dx = call->output->data;
    for (int64_t run = 0; run < runs; run++)
        memset(dx + (image * area + run) * pitch + channels.first, 0,
               (size_t)(area / runs * width) * sizeof *dx);

    unpool_window window = {.row_step = (int64_t)g->down.dilation * g->across.in,
                            .column_step = g->across.dilation,
                            .x_pitch = x->pitch,
                            .dx_pitch = pitch};
    for (int64_t row = 0; row < g->down.out; row++) {
        const fv_taps_inside down = fv_taps_inside_at(&g->down, row);
        for (int64_t column = 0; down.count && column < g->across.out; column++) {
            const fv_taps_inside across = fv_taps_inside_at(&g->across, column);
            if (!across.count) continue;
            const int64_t corner = image * area + down.input * g->across.in + across.input;
            const int64_t pixel = (image * g->down.out + row) * g->across.out + column;
            const float *from = (const float *)dy->data + pixel * dy->pitch;
            window.x = x->dtype ? (const float *)x->data + corner * x->pitch : NULL;
            window.dx = dx + corner * pitch;
            window.rows = down.count;
            window.columns = across.count;
            int64_t c = channels.first;
            for (; c + FV_LANES <= channels.end; c += FV_LANES)
                unpool_vector(&window, c, fv_vec_load(from + c), FV_LANES);
            const int rest = (int)(channels.end - c);
            if (rest) unpool_vector(&window, c, fv_vec_load_some(from + c, rest), rest);
        }
    }
}

#endif
