/* Winograd's method a stage at a time, for all the threads together. The transformed tiles then
 * pass between cores, but each thread multiplies only a few points, and so reads little of the
 * filter. The bytes that come out are those of winograd.c. */
#include "ops/conv/cpu/winograd.h"

typedef struct stages_work {
    const fv_winograd_plan *plan;
    const float *filter;
    fv_patches in;
    fv_conv_output out;
    fv_span tiles;
    fv_tile_matrices inputs, products;
    int64_t parts, row_parts; /* of the tiles: for the transforms, and for each point's product */
} stages_work;

/* Counted from the block's first. */
static fv_span tiles_of(const stages_work *work, int64_t parts, int64_t index)
{
    return fv_span_of(work->tiles.end - work->tiles.first, parts, index);
}

static fv_span in_batch(const stages_work *work, fv_span tiles)
{
    return (fv_span){work->tiles.first + tiles.first, work->tiles.first + tiles.end};
}

static fv_tile_matrices from_row(fv_tile_matrices matrices, int64_t row)
{
    matrices.data += row * matrices.tile_pitch;
    return matrices;
}

static void transform_inputs(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const stages_work *work = argument;
    const fv_span tiles = tiles_of(work, work->parts, task);
    const fv_tile_matrices to = from_row(work->inputs, tiles.first);
    work->plan->form->in(&work->in, in_batch(work, tiles), &to);
}

static void transform_products(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const stages_work *work = argument;
    const fv_span tiles = tiles_of(work, work->parts, task);
    const fv_tile_matrices from = from_row(work->products, tiles.first);
    work->plan->form->out(&work->in, &from, in_batch(work, tiles),
                          (fv_span){0, work->plan->panels.channels}, &work->out);
}

static int64_t product_count(const stages_work *work)
{
    return work->plan->form->points * work->row_parts * work->plan->panels.count;
}

static fv_gemm product_at(const stages_work *work, int64_t task)
{
    const fv_winograd_plan *plan = work->plan;
    const int64_t count = plan->panels.count, point = task / count / work->row_parts;
    const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, task % count);
    const fv_span tiles = tiles_of(work, work->row_parts, task / count % work->row_parts);
    const int64_t column = point * plan->panels.padded_channels + panel.first;
    return (fv_gemm){.a = from_row(work->inputs, tiles.first).data +
                          point * work->inputs.point_pitch,
                     .b = work->filter + column * fv_panel_rows(plan->dots, plan->depth),
                     .c = from_row(work->products, tiles.first).data +
                          point * work->products.point_pitch + panel.first,
                     .a_pitch = work->inputs.tile_pitch,
                     .c_pitch = work->products.tile_pitch,
                     .rows = tiles.end - tiles.first,
                     .depth = plan->depth,
                     .columns = panel.padded_channels,
                     .is_far = true};
}

static void multiply(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const stages_work *work = argument;
    const fv_winograd_plan *plan = work->plan;
    fv_gemm gemm = product_at(work, task);
    const fv_gemm next = product_at(work, (task + 1) % product_count(work));
    gemm.next_a = next.a;
    gemm.next_b = next.b;
    gemm.next_b_floats = next.columns * fv_panel_rows(plan->dots, plan->depth);
    fv_multiply_panel(plan->kernels, plan->dots, gemm.columns / plan->kernels->lanes, &gemm);
}

fv_status fv_conv_run_winograd_stages(const fv_call *call, const fv_step *step, fv_error *err)
{
    enum { TASKS_PER_THREAD = 8, LEAST_ROWS = 48 };
    (void)err;
    const fv_winograd_plan *plan = step->state;
    stages_work work = {.plan = plan,
                        .filter = fv_conv_packed_filter(call, &plan->filter),
                        .in = fv_conv_patches_of(call, &plan->geometry),
                        .out = fv_conv_output_of(call),
                        .inputs = plan->inputs,
                        .products = plan->products};
    work.inputs.data = step->scratch;
    work.products.data = work.inputs.data + plan->input_floats;
    const int threads = fv_threads_count(step->threads);
    const int64_t cuts =
        fv_ceil_div(threads * TASKS_PER_THREAD, plan->form->points * plan->panels.count);
    for (int64_t block = 0; block < plan->grid.row_cuts; block++) {
        work.tiles = fv_span_of(plan->tiles, plan->grid.row_cuts, block);
        const int64_t tiles = work.tiles.end - work.tiles.first;
        work.parts = fv_min(tiles, threads * TASKS_PER_THREAD / 2);
        work.row_parts = fv_clamp(tiles / LEAST_ROWS, 1, cuts);
        fv_parallel_for(step->threads, work.parts, transform_inputs, &work);
        fv_parallel_for(step->threads, product_count(&work), multiply, &work);
        fv_parallel_for(step->threads, work.parts, transform_products, &work);
    }
    return FV_OK;
}
