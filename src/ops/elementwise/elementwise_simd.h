/* The choice of function stays inside the loops: it is always predicted, and memory is the limit.
 */
#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H

#include "ops/elementwise/elementwise_cpu.h"
#include "ops/elementwise/functions_simd.h"

FV_INLINE int64_t row_offset(const fv_sheet *sheet, int array, int64_t row)
{
    return sheet->offsets[array] + row * sheet->rows.strides[array];
}

FV_INLINE fv_vec load_operand(const float *row, bool moves, int64_t column, int count)
{
    return moves ? fv_vec_load_some(row + column, count) : fv_vec_all(*row);
}

FV_INLINE void map_sheet(const fv_elementwise_work *work, const fv_sheet *sheet, bool binary)
{
    const fv_binary_attrs attrs = work->attrs;
    const int64_t columns = sheet->columns.size;
    const bool a_moves = sheet->columns.strides[FV_ELEMENTWISE_A];
    const bool b_moves = sheet->columns.strides[FV_ELEMENTWISE_B];
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        float *y = work->y + row_offset(sheet, FV_ELEMENTWISE_Y, row);
        const float *a = work->a + row_offset(sheet, FV_ELEMENTWISE_A, row);
        const float *b = binary ? work->b + row_offset(sheet, FV_ELEMENTWISE_B, row) : a;
        int64_t i = 0;
        for (; i + FV_LANES <= columns; i += FV_LANES) {
            fv_vec v = load_operand(a, a_moves, i, FV_LANES);
            if (binary) v = fv_vec_combine(attrs.kind, v, load_operand(b, b_moves, i, FV_LANES));
            fv_vec_store(y + i, fv_vec_activate(attrs.activation, v));
        }
        if (i == columns) continue;
        const int count = (int)(columns - i);
        fv_vec v = load_operand(a, a_moves, i, count);
        if (binary) v = fv_vec_combine(attrs.kind, v, load_operand(b, b_moves, i, count));
        fv_vec_store_some(y + i, fv_vec_activate(attrs.activation, v), count);
    }
}

void FV_SIMD_NAME(fv_unary_sheet)(const void *work, const fv_sheet *sheet)
{
    map_sheet(work, sheet, false);
}

void FV_SIMD_NAME(fv_binary_sheet)(const void *work, const fv_sheet *sheet)
{
    map_sheet(work, sheet, true);
}

#endif
