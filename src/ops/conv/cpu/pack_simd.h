/* Copies a matrix into the form in which a product reads it. */
#ifndef FV_OPS_CONV_CPU_PACK_SIMD_H
#define FV_OPS_CONV_CPU_PACK_SIMD_H

#include "ops/conv/cpu/kernels.h"

enum { ROWS_AHEAD = 8 };

/* A square of up to FV_LANES columns, each of which lies in one piece. */
FV_INLINE void pack_square(const float *from, int64_t column_step, int rows, int columns, float *to,
                           int64_t pitch)
{
    fv_vec square[FV_LANES];
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++)
        square[i] = i < columns ? fv_vec_load_some(from + i * column_step, rows) : fv_vec_all(0);
    fv_vec_transpose(square);
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++)
        if (i < rows) fv_vec_store(to + i * pitch, square[i]);
}

static void pack_by_columns(fv_matrix m, float *to, int64_t pitch)
{
    for (int64_t column = 0; column < m.columns; column += FV_LANES)
        for (int64_t row = 0; row < m.rows; row += FV_LANES)
            pack_square(m.data + column * m.column_step + row, m.column_step,
                        (int)fv_min(FV_LANES, m.rows - row),
                        (int)fv_min(FV_LANES, m.columns - column), to + row * pitch + column,
                        pitch);
}

static void pack(const fv_matrix *matrix, float *to, int64_t pitch)
{
    const fv_matrix m = *matrix;
    if (m.row_step == 1 && m.column_step != 1) {
        pack_by_columns(m, to, pitch);
        return;
    }
    const int64_t whole = m.column_step == 1 ? m.columns / FV_LANES * FV_LANES : 0;
    for (int64_t row = 0; row < m.rows; row++, to += pitch) {
        const float *from = m.data + row * m.row_step;
        for (int64_t i = 0; i < whole; i += FV_LANES) {
            FV_KEEP(i); /* or this becomes a call of memcpy */
            if (row + ROWS_AHEAD < m.rows)
                fv_fetch_soon((uintptr_t)(from + ROWS_AHEAD * m.row_step + i));
            fv_vec_store(to + i, fv_vec_load(from + i));
        }
        if (m.columns % FV_LANES) fv_vec_store(to + m.columns / FV_LANES * FV_LANES, fv_vec_all(0));
        for (int64_t i = whole; i < m.columns; i++) to[i] = from[i * m.column_step];
    }
}

#endif
