/* A formula is interpreted for a few vectors at a time, which stay in registers from the first term
 * to the last. They are neighbours in a row, or else the same columns of neighbouring rows. */
#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H

#include "ops/cpu/tasks.h"
#include "ops/elementwise/elementwise_cpu.h"
#include "ops/elementwise/functions_simd.h"

enum { GROUP = 4 };

/* Strides are in floats. */
typedef struct formula_array {
    float *row;
    int64_t along, within_group;
} formula_array;

FV_INLINE void load_group(const formula_array *array, int64_t column, int vectors, int lanes,
                          fv_vec group[GROUP])
{
    const float *first = array->row + column * array->along;
    FV_UNROLL
    for (int i = 0; i < GROUP; i++) {
        const float *from = first + (i < vectors ? i : 0) * array->within_group;
        group[i] = array->along ? fv_vec_load_some(from, lanes) : fv_vec_all(*from);
    }
}

FV_INLINE void combine_groups(const fv_term *term, fv_vec own[GROUP], fv_vec other[GROUP])
{
    FV_UNROLL
    for (int i = 0; i < GROUP; i++) {
        if (!term->swapped) continue;
        const fv_vec first = other[i];
        other[i] = own[i];
        own[i] = first;
    }
#define COMBINE(KIND)                                                                              \
    case KIND:                                                                                     \
        FV_UNROLL for (int i = 0; i < GROUP; i++) own[i] = fv_vec_combine(KIND, own[i], other[i]); \
        break;
    switch (term->kind) {
        FV_QUICK_COMBINATIONS(COMBINE)
    default: break;
    }
#undef COMBINE
}

/* For groups that start `advance` columns apart. A short group repeats its first vector. */
static __attribute__((noinline)) void apply_formula(const fv_formula *formula,
                                                    const formula_array *arrays, fv_span columns,
                                                    int64_t advance, int vectors)
{
    const fv_term *const end = formula->terms + formula->count;
    for (int64_t column = columns.first; column < columns.end; column += advance) {
        const int count = (int)fv_min(FV_LANES, columns.end - column);
        fv_vec own[GROUP], other[GROUP];
        load_group(&arrays[1], column, vectors, count, own);
        for (const fv_term *term = formula->terms; term < end; term++) {
            if (term->operand == FV_TERM_UNARY) {
                fv_vec_activate_each(fv_term_function(*term), own, GROUP);
                continue;
            }
            FV_UNROLL
            for (int i = 0; i < GROUP; i++) other[i] = fv_vec_all(term->alpha);
            if (term->operand >= 0)
                load_group(&arrays[1 + term->operand], column, vectors, count, other);
            combine_groups(term, own, other);
        }
        FV_UNROLL
        for (int i = 0; i < GROUP; i++)
            fv_vec_store_some(arrays->row + column + (i < vectors ? i : 0) * arrays->within_group,
                              own[i], count);
    }
}

void FV_SIMD_NAME(fv_formula_sheet)(const void *argument, const fv_sheet *sheet)
{
    const fv_elementwise_work *work = argument;
    const int count = 1 + work->call->input_count;
    const int64_t span = (int64_t)GROUP * FV_LANES, columns = sheet->columns.size;
    const int64_t whole = columns - columns % span;
    formula_array along_row[FV_WALK_ARRAYS] = {0}, down_rows[FV_WALK_ARRAYS] = {0};
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        for (int i = 0; i < count; i++) {
            const fv_view *view = i ? &work->call->inputs[i - 1] : work->call->output;
            const int64_t down = sheet->rows.strides[i], along = sheet->columns.strides[i];
            float *start = (float *)view->data + sheet->offsets[i] + row * down;
            along_row[i] = (formula_array){start, along, along * FV_LANES};
            down_rows[i] = (formula_array){start, along, down};
        }
        if (whole) apply_formula(work->formula, along_row, (fv_span){0, whole}, span, GROUP);
        if (whole < columns && row % GROUP == 0)
            apply_formula(work->formula, down_rows, (fv_span){whole, columns}, FV_LANES,
                          (int)fv_min(GROUP, sheet->rows.size - row));
        if (!whole) row += GROUP - 1;
    }
}

#endif
