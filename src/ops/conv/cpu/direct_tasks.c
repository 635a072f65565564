/* Dividing a direct convolution among threads, and each one's share into tasks. */
#include "ops/conv/cpu/direct.h"

enum { TASK_CYCLES = 15000, MOST_CUTS = 8, LEAST_TASK_PIXELS = 20, GROUPED_PART_ROWS = 48 };

static fv_grid grid_for(const fv_direct_plan *plan, const fv_panels *panels, int threads)
{
    const fv_conv_geometry *g = &plan->geometry;
    const double rows = (double)fv_min(panels->rows, plan->pixels), depth = (double)plan->depth;
    const double vectors = (double)panels->width / plan->kernels->lanes;
    const double pixels_read =
        (double)(fv_min(g->y.taps, g->y.stride + 1) * fv_min(g->x.taps, g->x.stride));
    const double patch_cycles = fv_direct_reads_a_copy(plan) ? rows * depth / 8 : 0;
    const double row_bytes = rows * pixels_read * (double)plan->inputs * sizeof(float);
    fv_grid_costs costs = {.rows = fv_ceil_div(plan->pixels, panels->rows),
                           .columns = g->groups * panels->count,
                           .cell_cycles = rows * (depth + 8) * fmax(vectors, 1.5) / 2,
                           .column_bytes = (double)panels->width * depth * sizeof(float)};
    if (g->groups > 1) { /* no two of which share their inputs */
        costs.cell_cycles += patch_cycles;
    } else {
        costs.row_bytes = row_bytes;
        costs.row_cycles = patch_cycles;
    }
    return fv_grid_for(&costs, threads);
}

/* Panels of half the width are a little slower, but may let each thread read less of the filter. */
void fv_direct_divide(fv_direct_plan *plan, int threads)
{
    plan->grid = grid_for(plan, &plan->panels, threads);
    if (plan->panels.width != FV_GEMM_MAX_VECTORS * plan->kernels->lanes) return;
    const fv_panels narrow = fv_panels_across(plan->kernels, plan->panels.channels, 2);
    const fv_grid grid = grid_for(plan, &narrow, threads);
    if (grid.cycles > 0.9 * plan->grid.cycles) return;
    plan->panels = narrow;
    plan->grid = grid;
}

/* Some threads can be several times slower than others, so rectangles are cut up where that costs
 * little: a copy of the patches serves all of a task's panels, and a panel all of its pixels. */
void fv_direct_cut_into_tasks(fv_direct_plan *plan, int threads)
{
    fv_grid *grid = &plan->grid;
    const int64_t tiles = grid->rows / grid->down, panels = grid->columns / grid->across;
    const int64_t pixels = tiles * plan->panels.rows;
    if (threads > 1 && grid->down * grid->across == threads) {
        const int64_t wanted = fv_clamp((int64_t)grid->cycles / TASK_CYCLES, 1, MOST_CUTS);
        const bool copies = fv_direct_reads_a_copy(plan) && plan->geometry.groups == 1;
        const int64_t most_row_cuts = fv_max(pixels / LEAST_TASK_PIXELS, 1);
        grid->row_cuts = fv_clamp(2 * pixels / plan->block_pixels, 1, fv_min(wanted, tiles));
        grid->column_cuts = copies ? 1 : fv_min(fv_ceil_div(wanted, grid->row_cuts), panels);
        grid->row_cuts = fv_max(grid->row_cuts, fv_min(wanted / grid->column_cuts, most_row_cuts));
    }
    /* Groups share lines and pages of the image, so all take their turn while those are cached. */
    if (plan->geometry.groups > 1 && plan->is_large)
        grid->row_cuts = fv_max(grid->row_cuts, pixels / GROUPED_PART_ROWS);
}
