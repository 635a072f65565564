/* Runs Winograd's method: a block of tiles at a time, and in that each slice of the outputs. */
#include "ops/conv/cpu/winograd.h"

typedef struct winograd_work {
    const fv_winograd_plan *plan;
    const float *filter;
    fv_patches in;
    fv_conv_output out;
    const fv_step *step;
} winograd_work;

static void multiply_slice(const winograd_work *work, const float *inputs, int64_t tiles,
                           int64_t group, int64_t slice, float *products)
{
    const fv_winograd_plan *plan = work->plan;
    const int64_t first_channel = fv_winograd_slice(plan, slice).first;
    const int64_t first_panel = slice * plan->slice_panels;
    const int64_t end_panel = fv_min(first_panel + plan->slice_panels, plan->panels.count);
    const int64_t depth = plan->depth, rows = fv_panel_rows(plan->dots, depth);
    const float *filter_end = work->filter + fv_winograd_floats(plan, plan->groups, 0);
    fv_gemm gemm = {.b = work->filter + fv_winograd_floats(plan, group, first_channel),
                    .a_pitch = plan->inputs.tile_pitch,
                    .c_pitch = plan->products.tile_pitch,
                    .rows = tiles,
                    .depth = depth};
    for (int point = 0; point < plan->form->points; point++)
        for (int64_t p = first_panel; p < end_panel; p++) {
            const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
            const int64_t floats = panel.padded_channels * rows;
            const int64_t band = plan->has_bands ? (panel.first - first_channel) & -depth : 0;
            gemm.a = inputs + point * plan->inputs.point_pitch + band;
            gemm.c = products + point * plan->products.point_pitch + (panel.first - first_channel);
            gemm.columns = panel.padded_channels;
            const int next_point = (point + (p + 1 == end_panel)) % plan->form->points;
            gemm.next_a = inputs + next_point * plan->inputs.point_pitch;
            gemm.next_b = gemm.b + floats < filter_end ? gemm.b + floats : work->filter;
            gemm.next_b_floats = floats;
            fv_multiply_panel(plan->kernels, plan->dots, panel.vectors, &gemm);
            gemm.b += floats;
        }
}

static void convolve_block(const void *argument, int64_t task, int worker)
{
    const winograd_work *work = argument;
    const fv_winograd_plan *plan = work->plan;
    const fv_cells cells = fv_grid_task(&plan->grid, task);
    const fv_span tiles = {cells.rows.first * plan->unit,
                           fv_min(cells.rows.end * plan->unit, plan->tiles)};
    fv_tile_matrices inputs = plan->inputs, products = plan->products;
    inputs.data = fv_thread_scratch(work->step, worker);
    products.data = inputs.data + plan->input_floats;
    int64_t transformed = -1; /* the first of the input channels that have been */
    for (int64_t column = cells.columns.first; column < cells.columns.end; column++) {
        const int64_t group = column / plan->slices, slice = column % plan->slices;
        fv_span channels = fv_winograd_slice(plan, slice);
        channels.end = fv_min(channels.end, plan->panels.channels);
        const int64_t first = plan->has_bands ? channels.first : group * plan->depth;
        fv_patches in = work->in;
        in.images += first;
        in.channels = (int32_t)(plan->has_bands ? channels.end - first : plan->depth);
        if (first != transformed) plan->form->in(&in, tiles, &inputs);
        transformed = first;
        multiply_slice(work, inputs.data, tiles.end - tiles.first, group, slice, products.data);
        const fv_conv_output out =
            fv_conv_output_from(&work->out, 0, group * plan->panels.channels);
        plan->form->out(&in, &products, tiles, channels, &out);
    }
}

fv_status fv_conv_run_winograd(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const fv_winograd_plan *plan = step->state;
    const winograd_work work = {plan, fv_conv_packed_filter(call, &plan->filter),
                                fv_conv_patches_of(call, &plan->geometry), fv_conv_output_of(call),
                                step};
    fv_parallel_for(step->threads, fv_grid_tasks(&plan->grid), convolve_block, &work);
    return FV_OK;
}
