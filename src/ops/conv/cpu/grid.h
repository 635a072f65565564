/* Dividing a product among threads. What comes from another core or from memory takes about as long
 * as the arithmetic, so each thread gets a rectangle of the result whose rows and columns together
 * ask for the fewest bytes. Rectangles are cut into a few tasks, for others to take over. */
#ifndef FV_OPS_CONV_CPU_GRID_H
#define FV_OPS_CONV_CPU_GRID_H

#include "ops/cpu/tasks.h"

enum { FV_BYTES_PER_CYCLE = 5 }; /* that a core can fetch while the others do the same */

enum { FV_LOOP_CYCLES = 4000 }; /* to hand a loop to other threads, and see it done */

/* Rows and columns are counted in the units that cannot be divided. */
typedef struct fv_grid_costs {
    int64_t rows, columns;
    double cell_cycles;
    double row_bytes, column_bytes; /* of the operands */
    double row_cycles;              /* to make a row ready, in each task that has it */
} fv_grid_costs;

typedef struct fv_grid {
    int64_t rows, columns;
    int64_t down, across;          /* rectangles */
    int64_t row_cuts, column_cuts; /* of each */
    double cycles;                 /* of the slowest thread, roughly */
} fv_grid;

/* Makes the rectangles, as one task each. */
fv_grid fv_grid_for(const fv_grid_costs *costs, int threads);

static inline int64_t fv_grid_tasks(const fv_grid *grid)
{
    return grid->down * grid->across * grid->row_cuts * grid->column_cuts;
}

typedef struct fv_cells {
    fv_span rows, columns;
    bool is_last; /* of its rectangle */
} fv_cells;

/* The tasks of one rectangle are neighbours. */
fv_cells fv_grid_task(const fv_grid *grid, int64_t task);

#endif
