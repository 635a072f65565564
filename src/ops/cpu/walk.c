#include "ops/cpu/walk.h"

#include "ops/cpu/tasks.h"

enum { COLUMN_UNIT = 64 }; /* keeps tasks on whole vectors and cache lines */

void fv_walk_add(fv_walk *walk, fv_walk_axis axis)
{
    if (walk->rank) {
        const fv_walk_axis *outer = &walk->axes[walk->rank - 1];
        bool continues = true;
        for (int a = 0; a < FV_WALK_ARRAYS; a++)
            continues &= outer->strides[a] == axis.size * axis.strides[a];
        if (continues || outer->size == 1) {
            axis.size *= outer->size;
            walk->rank--;
        }
    }
    walk->axes[walk->rank++] = axis;
}

typedef struct walk_work {
    const fv_walk *walk;
    fv_sheet_fn *visit;
    const void *work;
    int64_t rows, row_parts, column_parts; /* rows: of all outer axes together */
} walk_work;

static void visit_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const walk_work *work = argument;
    const fv_walk *walk = work->walk;
    const fv_walk_axis columns = walk->axes[walk->rank - 1];
    const fv_walk_axis rows = walk->rank > 1 ? walk->axes[walk->rank - 2] : (fv_walk_axis){1, {0}};
    const fv_span span = fv_span_of(work->rows, work->row_parts, task / work->column_parts);
    const fv_span units = fv_span_of(fv_ceil_div(columns.size, COLUMN_UNIT), work->column_parts,
                                     task % work->column_parts);
    const int64_t column = units.first * COLUMN_UNIT;
    fv_sheet sheet = {.rows = rows, .columns = columns};
    sheet.columns.size = fv_min(units.end * COLUMN_UNIT, columns.size) - column;
    for (int64_t row = span.first; row < span.end; row += sheet.rows.size) {
        sheet.rows.size = fv_min(rows.size - row % rows.size, span.end - row);
        for (int a = 0; a < FV_WALK_ARRAYS; a++) sheet.offsets[a] = column * columns.strides[a];
        int64_t rest = row;
        for (int i = walk->rank - 2; i >= 0; rest /= walk->axes[i--].size)
            for (int a = 0; a < FV_WALK_ARRAYS; a++)
                sheet.offsets[a] += rest % walk->axes[i].size * walk->axes[i].strides[a];
        work->visit(work->work, &sheet);
    }
}

void fv_walk_run(const fv_walk *walk, fv_threads *threads, double cycles, fv_sheet_fn *visit,
                 const void *work)
{
    walk_work parts = {walk, visit, work, 1, 1, 1};
    for (int i = 0; i + 1 < walk->rank; i++) parts.rows *= walk->axes[i].size;
    const int64_t columns = walk->axes[walk->rank - 1].size;
    const int64_t units = fv_ceil_div(columns, COLUMN_UNIT);
    cycles *= (double)(parts.rows * columns);
    if (parts.rows >= units)
        parts.row_parts = fv_task_count(threads, parts.rows, cycles);
    else
        parts.column_parts = fv_task_count(threads, units, cycles);
    fv_parallel_for(threads, parts.row_parts * parts.column_parts, visit_part, &parts);
}
