/* A formula is interpreted for a few vectors at a time, which stay in registers from the first term
 * to the last. */
#ifndef FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H
#define FV_OPS_ELEMENTWISE_ELEMENTWISE_SIMD_H

#include "ops/cpu/tasks.h"
#include "ops/elementwise/elementwise_cpu.h"
#include "ops/elementwise/runs_simd.h"

enum { GROUP = 4, LEAST_RUN = 64 };

/* Where one array has its groups, which lie in bands. Strides are in floats. */
typedef struct formula_array {
    float *first;
    int64_t band, column, within_group;
} formula_array;

FV_INLINE void load_group(const formula_array *array, int64_t band, int64_t column, int lanes,
                          fv_vec group[GROUP])
{
    const float *from = array->first + band * array->band;
    if (array->column) {
        FV_UNROLL
        for (int i = 0; i < GROUP; i++)
            group[i] = fv_vec_load_some(from + column + i * array->within_group, lanes);
    } else {
        FV_UNROLL
        for (int i = 0; i < GROUP; i++) group[i] = fv_vec_all(from[i * array->within_group]);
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

FV_INLINE void apply_to_group(const fv_formula *formula, const formula_array *arrays, int64_t band,
                              int64_t column, int lanes)
{
    fv_vec own[GROUP], other[GROUP];
    load_group(&arrays[1], band, column, lanes, own);
    for (const fv_term *term = formula->terms; term < formula->terms + formula->count; term++) {
        if (term->operand == FV_TERM_UNARY) {
            fv_vec_activate_each(fv_term_function(*term), own, GROUP);
            continue;
        }
        if (term->operand == FV_TERM_NUMBER) {
            FV_UNROLL
            for (int i = 0; i < GROUP; i++) other[i] = fv_vec_all(term->alpha);
        } else {
            load_group(&arrays[1 + term->operand], band, column, lanes, other);
        }
        combine_groups(term, own, other);
    }
    const formula_array y = arrays[0];
    FV_UNROLL
    for (int i = 0; i < GROUP; i++)
        fv_vec_store_some(y.first + band * y.band + column + i * y.within_group, own[i], lanes);
}

/* A group is one vector of each of GROUP rows; or GROUP vectors of one row; or, for what those
 * leave over, one vector GROUP times. */
typedef enum grouping { DOWN_ROWS, ALONG_ROW, ALONE } grouping;

static __attribute__((noinline)) void apply_to_part(const fv_elementwise_work *work,
                                                    const fv_sheet *sheet, grouping how,
                                                    fv_span rows, fv_span columns)
{
    const int64_t height = how == DOWN_ROWS ? GROUP : 1, bands = (rows.end - rows.first) / height;
    const int64_t width = how == ALONG_ROW ? GROUP * FV_LANES : FV_LANES;
    formula_array arrays[FV_WALK_ARRAYS];
    for (int i = 0; i < FV_WALK_ARRAYS; i++) {
        const fv_view *view =
            i && i <= work->call->input_count ? &work->call->inputs[i - 1] : work->call->output;
        const int64_t down = sheet->rows.strides[i], along = sheet->columns.strides[i];
        arrays[i] = (formula_array){(float *)view->data + sheet->offsets[i] + rows.first * down,
                                    height * down, along,
                                    how == DOWN_ROWS   ? down
                                    : how == ALONG_ROW ? along * FV_LANES
                                                       : 0};
    }
    const fv_formula *formula = work->formula;
    for (int64_t band = 0; band < bands; band++)
        for (int64_t column = columns.first; column < columns.end; column += width)
            apply_to_group(formula, arrays, band, column,
                           (int)fv_min(FV_LANES, columns.end - column));
}

/* The commonest formula, of one term along dense rows, needs no interpreting. Gives the columns
 * that it has done. */
static int64_t apply_one_term(const fv_elementwise_work *work, const fv_sheet *sheet)
{
    const fv_term term = work->formula->terms[0];
    const int64_t *along = sheet->columns.strides;
    const int64_t columns = sheet->columns.size - sheet->columns.size % FV_LANES;
    const int other = term.operand < 0 ? 1 : 1 + term.operand;
    if (work->formula->count != 1 || term.operand == FV_TERM_NUMBER || !along[1] || !along[other] ||
        columns < LEAST_RUN)
        return 0;
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        const int64_t *at = sheet->offsets, *down = sheet->rows.strides;
        const fv_view *inputs = work->call->inputs;
        const float *a = (const float *)inputs[0].data + at[1] + row * down[1];
        const float *b = (const float *)inputs[other - 1].data + at[other] + row * down[other];
        float *y = (float *)work->call->output->data + at[0] + row * down[0];
        if (term.operand == FV_TERM_UNARY)
            activate_run(fv_term_function(term), a, y, columns);
        else
            combine_runs(term.kind, term.swapped ? b : a, term.swapped ? a : b, y, columns);
    }
    return columns;
}

void FV_SIMD_NAME(fv_formula_sheet)(const void *work, const fv_sheet *sheet)
{
    const int64_t rows = sheet->rows.size, columns = sheet->columns.size;
    const int64_t done = apply_one_term(work, sheet), banded = rows - rows % GROUP;
    const int64_t grouped = columns - (columns - done) % ((int64_t)GROUP * FV_LANES);
    if (done == columns) return;
    const fv_span last_rows = {banded, rows};
    if (banded)
        apply_to_part(work, sheet, DOWN_ROWS, (fv_span){0, banded}, (fv_span){done, columns});
    if (banded == rows) return;
    if (done < grouped) apply_to_part(work, sheet, ALONG_ROW, last_rows, (fv_span){done, grouped});
    if (grouped < columns)
        apply_to_part(work, sheet, ALONE, last_rows, (fv_span){grouped, columns});
}

#endif
