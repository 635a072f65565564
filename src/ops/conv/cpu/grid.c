#include "ops/conv/cpu/grid.h"

#include <math.h>

static double slowest_thread(const fv_grid_costs *costs, int64_t down, int64_t across)
{
    const double rows = (double)fv_ceil_div(costs->rows, down);
    const double columns = (double)fv_ceil_div(costs->columns, across);
    /* Whole rows were mostly made by the thread that reads them. */
    const double foreign_rows = across == 1 && down > 1 ? rows / 4 : rows;
    const double bytes = foreign_rows * costs->row_bytes + columns * costs->column_bytes;
    return rows * (columns * costs->cell_cycles + costs->row_cycles) + bytes / FV_BYTES_PER_CYCLE +
           (down * across > 1 ? FV_LOOP_CYCLES : 0);
}

fv_grid fv_grid_for(const fv_grid_costs *costs, int threads)
{
    fv_grid best = {costs->rows, costs->columns, 1, 1, 1, 1, slowest_thread(costs, 1, 1)};
    for (int64_t across = 1; across <= fv_min(threads, costs->columns); across++) {
        const int64_t down = fv_min(threads / across, costs->rows);
        const double cycles = slowest_thread(costs, down, across);
        if (cycles < best.cycles)
            best = (fv_grid){costs->rows, costs->columns, down, across, 1, 1, cycles};
    }
    return best;
}

static fv_span part_of(fv_span whole, int64_t parts, int64_t index)
{
    const fv_span part = fv_span_of(whole.end - whole.first, parts, index);
    return (fv_span){whole.first + part.first, whole.first + part.end};
}

fv_cells fv_grid_task(const fv_grid *grid, int64_t task)
{
    const int64_t cuts = grid->row_cuts * grid->column_cuts;
    const int64_t rectangle = task / cuts, cut = task % cuts;
    return (fv_cells){part_of(fv_span_of(grid->rows, grid->down, rectangle / grid->across),
                              grid->row_cuts, cut / grid->column_cuts),
                      part_of(fv_span_of(grid->columns, grid->across, rectangle % grid->across),
                              grid->column_cuts, cut % grid->column_cuts),
                      cut + 1 == cuts};
}
