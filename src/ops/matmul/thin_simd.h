#ifndef FV_OPS_MATMUL_THIN_SIMD_H
#define FV_OPS_MATMUL_THIN_SIMD_H

#include "ops/elementwise/runs_simd.h"
#include "ops/matmul/thin.h"

#include <stdalign.h>

enum { THIN_COLUMNS = 1024, THIN_STEPS = 4, THIN_ACROSS = FV_VEC_REGISTERS / 8 };

typedef float thin_sums[FV_THIN][THIN_COLUMNS + 16];

FV_INLINE int lanes_left(int64_t count, int64_t at)
{
    return (int)fv_clamp(count - at, 0, FV_LANES);
}

/* `sums` runs on to the end of a vector. */
static void finish_thin_row(const fv_thin_product *p, int64_t row, fv_span columns, float *sums)
{
    const fv_epilogue *e = &p->out.epilogue;
    const int64_t count = columns.end - columns.first;
    const int64_t added = fv_min(e->residual_channels, columns.end) - columns.first;
    for (int64_t i = 0; e->bias && i < count; i++) sums[i] += e->bias[columns.first + i];
    for (int64_t i = 0; i < added; i++)
        sums[i] += e->residual[row * e->residual_pitch + columns.first + i];
    if (p->activation.kind) activate_run(p->activation, sums, sums, fv_round_up(count, FV_LANES));
    float *y = p->out.images + row * p->out.pitch + columns.first;
    for (int64_t i = 0; i < count; i += FV_LANES)
        fv_vec_store_some(y + i, fv_vec_load(sums + i), lanes_left(count, i));
}

FV_INLINE void add_vector(fv_vec factors[][THIN_STEPS], const float *b, int64_t pitch, int64_t at,
                          int lanes, thin_sums sums, int rows, int steps)
{
    fv_vec values[THIN_STEPS];
    FV_UNROLL
    for (int k = 0; k < steps; k++) values[k] = fv_vec_load_some(b + k * pitch + at, lanes);
    FV_UNROLL
    for (int r = 0; r < rows; r++) {
        fv_vec sum = fv_vec_load(sums[r] + at);
        FV_UNROLL
        for (int k = 0; k < steps; k++) sum = fv_vec_fma(factors[r][k], values[k], sum);
        fv_vec_store(sums[r] + at, sum);
    }
}

/* Adds `steps` rows of b, from `first`. A row that `a` lacks repeats its last. */
FV_INLINE void add_rows(const fv_thin_product *p, int64_t first, fv_span columns, thin_sums sums,
                        int rows, int steps)
{
    fv_vec factors[FV_THIN][THIN_STEPS];
    FV_UNROLL
    for (int i = 0; i < rows * steps; i++)
        factors[i / steps][i % steps] =
            fv_vec_all(p->a.data[fv_min(i / steps, p->a.rows - 1) * p->a.row_step +
                                 (first + i % steps) * p->a.column_step]);
    const int64_t pitch = p->b.row_step, count = columns.end - columns.first;
    const float *b = p->b.data + first * pitch + columns.first;
    int64_t at = 0;
    for (; at + FV_LANES <= count; at += FV_LANES)
        add_vector(factors, b, pitch, at, FV_LANES, sums, rows, steps);
    if (at < count) add_vector(factors, b, pitch, at, (int)(count - at), sums, rows, steps);
}

void FV_SIMD_NAME(fv_thin_by_rows)(const fv_thin_product *p)
{
    alignas(64) thin_sums sums;
    for (int64_t first = 0; first < p->b.columns; first += THIN_COLUMNS) {
        const fv_span columns = {first, fv_min(first + THIN_COLUMNS, p->b.columns)};
        for (int r = 0; r < FV_THIN; r++)
            for (int64_t i = 0; i < columns.end - first; i += FV_LANES)
                fv_vec_store(sums[r] + i, fv_vec_all(0));
        int64_t k = 0;
        for (; k + THIN_STEPS <= p->b.rows; k += THIN_STEPS)
            if (p->a.rows == 1)
                add_rows(p, k, columns, sums, 1, THIN_STEPS);
            else
                add_rows(p, k, columns, sums, FV_THIN, THIN_STEPS);
        for (; k < p->b.rows; k++) add_rows(p, k, columns, sums, FV_THIN, 1);
        for (int64_t r = 0; r < p->a.rows; r++) finish_thin_row(p, r, columns, sums[r]);
    }
}

FV_INLINE void add_dots(const float *const *a, const float *const *b, int64_t at, int lanes,
                        fv_vec *totals, int rows, int columns)
{
    FV_UNROLL
    for (int i = 0; i < rows * columns; i++)
        totals[i] = fv_vec_fma(fv_vec_load_some(a[i / columns] + at, lanes),
                               fv_vec_load_some(b[i % columns] + at, lanes), totals[i]);
}

/* Rows and columns past the last repeat it. */
FV_INLINE void dot_tiles(const fv_thin_product *p, int64_t row, fv_span span, thin_sums sums,
                         int rows, int columns)
{
    const int64_t depth = p->b.rows;
    const float *a[FV_THIN], *b[FV_THIN];
    for (int r = 0; r < rows; r++)
        a[r] = p->a.data + fv_min(row + r, p->a.rows - 1) * p->a.row_step;
    for (int64_t first = span.first; first < span.end; first += columns) {
        for (int c = 0; c < columns; c++)
            b[c] = p->b.data + fv_min(first + c, span.end - 1) * p->b.column_step;
        fv_vec totals[FV_THIN * FV_THIN] = {0};
        int64_t at = 0;
        for (; at + FV_LANES <= depth; at += FV_LANES)
            add_dots(a, b, at, FV_LANES, totals, rows, columns);
        if (at < depth) add_dots(a, b, at, (int)(depth - at), totals, rows, columns);
        FV_UNROLL
        for (int i = 0; i < rows * columns; i++)
            sums[i / columns][first - span.first + i % columns] = fv_vec_sum(totals[i]);
    }
}

void FV_SIMD_NAME(fv_thin_by_dots)(const fv_thin_product *p)
{
    enum { SPAN = 64 }; /* columns */
    alignas(64) thin_sums sums;
    for (int r = 0; r < FV_THIN; r++)
        for (int i = 0; i < SPAN; i++) sums[r][i] = 0;
    for (int64_t first = 0; first < p->b.columns; first += SPAN)
        for (int64_t row = 0; row < p->a.rows; row += FV_THIN) {
            const fv_span span = {first, fv_min(first + SPAN, p->b.columns)};
            if (p->a.rows == 1)
                dot_tiles(p, row, span, sums, 1, FV_THIN);
            else if (p->b.columns == 1)
                dot_tiles(p, row, span, sums, FV_THIN, 1);
            else
                dot_tiles(p, row, span, sums, FV_THIN, THIN_ACROSS);
            for (int64_t r = row; r < fv_min(row + FV_THIN, p->a.rows); r++)
                finish_thin_row(p, r, span, sums[r - row]);
        }
}

#endif
