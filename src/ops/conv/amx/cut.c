/* Cutting a convolution into tasks. Products are so quick that moving their operands costs as much,
 * so this tries many cuts, and takes the one whose busiest thread should finish first. */
#include "ops/conv/amx/plan.h"

enum {
    PIECE_BYTES = 768 * 1024, /* with its waiting sums: stays in the second-level cache */
    SWEEP_BYTES = 128 * 1024,
    STEP_BYTES = FV_AMX_SQUARE * sizeof(uint16_t)
};

/* In cycles. A step of the filter and a chunk of a row come from beyond the core's own caches. */
static const double STEP_AT_FLOAT32 = 1100, FINISH = 400, FETCH_STEP = 120, ROUND_CHUNK = 12,
                    TASK = 2000;

static double cycles_of(const fv_amx_plan *plan, int threads)
{
    const double rows = (double)plan->piece.images * (double)fv_amx_image_step(plan);
    const double blocks = (double)fv_amx_blocks(plan, &plan->piece);
    const double steps = (double)(plan->chunks * plan->taps), panels = (double)plan->task_panels;
    const double waiting = plan->pass_chunks < plan->chunks ? blocks * panels * 2 * STEP_BYTES : 0;
    const double bytes = rows * (double)plan->pass_chunks * FV_AMX_SIDE * 2 + waiting;
    const double task = TASK + rows * (double)plan->chunks * ROUND_CHUNK +
                        panels * steps * FETCH_STEP +
                        panels * blocks * (steps * STEP_AT_FLOAT32 / FV_AMX_SPEED + FINISH);
    return task * (double)fv_ceil_div(fv_amx_tasks(plan), threads) * fmax(bytes / PIECE_BYTES, 1);
}

/* The next smaller size, in whole units, that cuts `whole` evenly; or 0. */
static int64_t smaller(int64_t whole, int64_t size, int64_t unit)
{
    if (size <= unit) return 0;
    const int64_t most = fv_max((size - 1 - size / 8) / unit, 1) * unit;
    return fv_round_up(fv_ceil_div(whole, fv_ceil_div(whole, most)), unit);
}

/* Shrinks by images, then by rows, and by columns if there is only one row. */
static bool shrink(fv_amx_plan *plan)
{
    fv_amx_extent *piece = &plan->piece;
    if (!plan->shifts)
        return (piece->columns = smaller(plan->whole.columns, piece->columns, FV_AMX_SIDE));
    if (piece->images > 1) return (piece->images = smaller(plan->whole.images, piece->images, 1));
    return (piece->rows = smaller(plan->whole.rows, piece->rows, plan->pools ? 2 : 1));
}

typedef struct search {
    int threads;
    double cycles;
    fv_amx_extent piece;
    int64_t task_panels;
} search;

static void try_pieces(search *best, fv_amx_plan trial)
{
    do {
        for (int64_t parts = 1; parts < 2 * trial.panels; parts *= 2) {
            trial.task_panels = fv_ceil_div(trial.panels, parts);
            const double cycles = cycles_of(&trial, best->threads);
            if (cycles < best->cycles)
                *best = (search){best->threads, cycles, trial.piece, trial.task_panels};
        }
    } while (shrink(&trial));
}

void fv_amx_cut(fv_amx_plan *plan, int threads)
{
    enum { NARROWEST = 64 };
    search best = {threads, INFINITY, plan->whole, plan->panels};
    try_pieces(&best, *plan);
    for (int64_t parts = 2; plan->shifts && plan->whole.columns / parts >= NARROWEST; parts *= 2) {
        plan->piece.columns = fv_round_up(fv_ceil_div(plan->whole.columns, parts), FV_AMX_STRIP);
        try_pieces(&best, *plan);
    }
    plan->piece = best.piece;
    plan->task_panels = best.task_panels;
    plan->sweep_panels =
        fv_clamp(SWEEP_BYTES / (plan->pass_chunks * plan->taps * STEP_BYTES), 1, plan->task_panels);
}
