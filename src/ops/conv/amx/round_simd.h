/* Rounding the operands of a product. */
#ifndef FV_OPS_CONV_AMX_ROUND_SIMD_H
#define FV_OPS_CONV_AMX_ROUND_SIMD_H

#include "device/bf16_simd.h"
#include "ops/conv/amx/kernels.h"

enum { PAIRED = 2 * FV_LANES, HALF_STEP = FV_AMX_SQUARE / 2 };

static void round_rows(const fv_amx_rows *given)
{
    const fv_amx_rows r = *given;
    for (int64_t row = 0; row < r.rows; row++) {
        const float *from = r.from + row * r.from_pitch;
        uint16_t *to = r.to + row * r.to_pitch;
        int64_t i = 0;
        for (; i + PAIRED <= r.count; i += PAIRED)
            fv_pairs_store_some(to + i, fv_pairs_round_some(from + i, PAIRED), PAIRED);
        for (; i < r.width; i += PAIRED)
            fv_pairs_store_some(
                to + i, i < r.count ? fv_pairs_round_some(from + i, r.count - i) : fv_vec_all(0),
                (int)fv_min(r.width - i, PAIRED));
    }
}

/* Where the pair that starts at an even row goes. */
FV_INLINE uint16_t *place_in_panel(uint16_t *panel, int64_t row, int64_t column)
{
    return panel + row / FV_AMX_SIDE * FV_AMX_SQUARE + column / FV_AMX_STRIP * HALF_STEP +
           row % FV_AMX_SIDE * FV_AMX_STRIP + column % FV_AMX_STRIP * 2;
}

FV_INLINE fv_vec row_or_zeros(const fv_matrix *m, int64_t row, int64_t column)
{
    if (row >= m->rows || column >= m->columns) return fv_vec_all(0);
    return fv_vec_load_some(m->data + row * m->row_step + column,
                            (int)fv_min(m->columns - column, FV_LANES));
}

static void pack_rows(const fv_matrix *m, uint16_t *panel)
{
    for (int64_t row = 0; row < fv_round_up(m->rows, FV_AMX_SIDE); row += 2)
        for (int64_t column = 0; column < FV_AMX_SIDE; column += FV_LANES)
            fv_pairs_store_some(place_in_panel(panel, row, column),
                                fv_pairs_round_across(row_or_zeros(m, row, column),
                                                      row_or_zeros(m, row + 1, column)),
                                PAIRED);
}

static void pack_columns(const fv_matrix *m, uint16_t *panel)
{
    for (int64_t column = 0; column < FV_AMX_SIDE; column += FV_LANES)
        for (int64_t row = 0; row < fv_round_up(m->rows, FV_AMX_SIDE); row += PAIRED) {
            fv_vec pairs[FV_LANES];
            for (int i = 0; i < FV_LANES; i++)
                pairs[i] = row < m->rows && column + i < m->columns
                               ? fv_pairs_round_some(m->data + (column + i) * m->column_step + row,
                                                     m->rows - row)
                               : fv_vec_all(0);
            fv_vec_transpose(pairs);
            uint16_t *to = place_in_panel(panel, row, column);
            FV_UNROLL
            for (int i = 0; i < FV_LANES; i++)
                fv_pairs_store_some(to + i * FV_AMX_SIDE, pairs[i], PAIRED);
        }
}

/* One of the matrix's steps is 1. */
static void pack_panel(const fv_matrix *matrix, uint16_t *panel)
{
    (matrix->column_step == 1 ? pack_rows : pack_columns)(matrix, panel);
}

#endif
