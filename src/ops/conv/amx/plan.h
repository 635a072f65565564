/* A convolution as products of blocks and panels. A task rounds a piece of the input, in one of two
 * ways, and multiplies that by some panels of the filter:
 *
 * - Shifted: a rectangle of pixels with its halo, padding included. Its rows follow each other, so
 *   a tap is one offset for all of it, and a strip may run on from one row to the next. The sums of
 *   the halo's columns are thrown away. This needs a stride of 1.
 * - Gathered: a row for each output pixel, which holds its whole patch. The output then counts as
 *   one image of one row.
 *
 * A long depth is taken in passes, between which the sums wait in scratch memory. */
#ifndef FV_OPS_CONV_AMX_PLAN_H
#define FV_OPS_CONV_AMX_PLAN_H

#include "ops/conv/amx/amx.h"
#include "ops/conv/amx/kernels.h"

enum { FV_AMX_SPEED = 10 }; /* of a long product, over float32's */

/* Of the output. */
typedef struct fv_amx_extent {
    int64_t images, rows, columns;
} fv_amx_extent;

typedef struct fv_amx_plan {
    const fv_amx_kernels *kernels;
    fv_conv_geometry geometry;
    bool shifts, pools;
    int64_t inputs, outputs, panels; /* of one group */
    int64_t depth, chunks, taps;     /* depth: of a rounded row, which has `chunks` steps */
    int64_t pass_chunks, pitch;
    int64_t halo_rows, halo_columns;
    fv_amx_extent whole, piece;
    int64_t task_panels;
    int64_t sweep_panels; /* that a block meets before the next block has its turn */
    const int64_t *tap_offsets;
    const uint16_t *filter;                           /* groups, panels, chunks, taps */
    size_t sums_offset, pixels_offset, scratch_bytes; /* of each thread */
} fv_amx_plan;

/* The part of the output that a task makes. */
typedef struct fv_amx_piece {
    int64_t group;
    fv_amx_extent first, size;
} fv_amx_piece;

/* Rounded rows from one row of a piece to the next, and from one image to the next. */
static inline int64_t fv_amx_row_step(const fv_amx_plan *plan)
{
    return plan->piece.columns + plan->halo_columns;
}

static inline int64_t fv_amx_image_step(const fv_amx_plan *plan)
{
    return (plan->piece.rows + plan->halo_rows) * fv_amx_row_step(plan);
}

/* In each image of a piece. With a pool, strips 2i and 2i + 1 lie one above the other. */
static inline int64_t fv_amx_strips(const fv_amx_plan *plan, const fv_amx_extent *size)
{
    if (plan->pools) return size->rows * fv_ceil_div(size->columns, FV_AMX_STRIP);
    return fv_ceil_div((size->rows - 1) * fv_amx_row_step(plan) + size->columns, FV_AMX_STRIP);
}

static inline int64_t fv_amx_blocks(const fv_amx_plan *plan, const fv_amx_extent *size)
{
    return fv_ceil_div(size->images * fv_amx_strips(plan, size), 2);
}

static inline int64_t fv_amx_tasks(const fv_amx_plan *plan)
{
    return plan->geometry.groups * fv_ceil_div(plan->whole.images, plan->piece.images) *
           fv_ceil_div(plan->whole.rows, plan->piece.rows) *
           fv_ceil_div(plan->whole.columns, plan->piece.columns) *
           fv_ceil_div(plan->panels, plan->task_panels);
}

/* Chooses `piece`, `task_panels` and `sweep_panels`, none of which changes a result. */
void fv_amx_cut(fv_amx_plan *plan, int threads);

fv_status fv_amx_pack_filter(const fv_planner *planner, const fv_call *call, fv_amx_plan *plan,
                             fv_error *err);

/* Rounds those chunks of a piece's input. */
void fv_amx_round_piece(const fv_amx_plan *plan, const fv_patches *x, const fv_amx_piece *piece,
                        fv_span chunks, uint16_t *to);

fv_kernel_fn fv_conv_run_amx;

#endif
