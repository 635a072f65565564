/* Packing a filter as panels of bfloat16. */
#include "ops/conv/amx/plan.h"
#include "ops/conv/cpu/variants.h"

typedef struct filter_work {
    const fv_amx_plan *plan;
    const float *filter;
    uint16_t *packed;
} filter_work;

/* For a step whose weights are not evenly spaced, or are next to each other along neither side. */
static void pack_scattered(const fv_amx_plan *plan, fv_matrix step, int64_t first, uint16_t *to)
{
    const fv_conv_geometry *g = &plan->geometry;
    float square[FV_AMX_SQUARE];
    int64_t offsets[FV_AMX_SIDE], tap = first / plan->inputs, input = first % plan->inputs;
    for (int64_t k = 0, of_tap = 0; k < step.rows; k++) {
        if (!k || !input)
            of_tap = tap / g->x.taps * g->filter_strides.y + tap % g->x.taps * g->filter_strides.x;
        offsets[k] = of_tap + input * g->filter_strides.i;
        if (++input == plan->inputs) input = 0, tap++;
    }
    for (int64_t o = 0; o < step.columns; o++)
        for (int64_t k = 0; k < step.rows; k++)
            square[o * FV_AMX_SIDE + k] = step.data[o * step.column_step + offsets[k]];
    plan->kernels->pack(&(fv_matrix){square, step.rows, step.columns, 1, FV_AMX_SIDE}, to);
}

static void pack_panel(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const filter_work *work = argument;
    const fv_amx_plan *plan = work->plan;
    const fv_conv_geometry *g = &plan->geometry;
    const int64_t column = task % plan->panels * FV_AMX_SIDE, steps = plan->chunks * plan->taps;
    fv_matrix panel = {work->filter +
                           (task / plan->panels * plan->outputs + column) * g->filter_strides.o,
                       plan->depth, fv_min(plan->outputs - column, FV_AMX_SIDE),
                       g->filter_strides.i, g->filter_strides.o};
    uint16_t *to = work->packed + task * steps * FV_AMX_SQUARE;
    if (g->y.taps == 1 && g->x.taps == 1 && (panel.row_step == 1 || panel.column_step == 1)) {
        plan->kernels->pack(&panel, to);
        return;
    }
    for (int64_t step = 0; step < steps; step++) {
        const int64_t first = step / plan->taps * FV_AMX_SIDE;
        panel.rows = fv_min(plan->depth - first, FV_AMX_SIDE);
        pack_scattered(plan, panel, step % plan->taps * plan->inputs + first,
                       to + step * FV_AMX_SQUARE);
    }
}

static void pack_panels(void *packed, const void *argument, fv_threads *threads)
{
    filter_work work = *(const filter_work *)argument;
    work.packed = packed;
    fv_parallel_for(threads, work.plan->geometry.groups * work.plan->panels, pack_panel, &work);
}

fv_status fv_amx_pack_filter(const fv_planner *planner, const fv_call *call, fv_amx_plan *plan,
                             fv_error *err)
{
    const int64_t steps = plan->geometry.groups * plan->panels * plan->chunks * plan->taps;
    const filter_work work = {plan, call->inputs[FV_CONV_FILTER].data, NULL};
    const fv_packing packing = {
        .source = &call->inputs[FV_CONV_FILTER],
        .form = "cpu amx",
        .parameters = {fv_conv_filter_order(call), plan->geometry.groups, plan->taps},
        .bytes = (size_t)steps * FV_AMX_SQUARE * sizeof(uint16_t),
        .fill = pack_panels,
        .work = &work};
    const void *packed;
    FV_TRY(fv_pack(planner, &packing, &packed, err));
    plan->filter = packed;
    return FV_OK;
}
