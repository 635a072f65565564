/* Matrix products on the kernels of convolution. A layer is a 1x1 convolution, whose weights are
 * packed once. Any other product, unless it is thin, packs a panel of b at a time, and a block of a
 * if that is transposed; a long depth is added up in several passes. */
#include "ops/conv/amx/amx.h"
#include "ops/matmul/thin.h"

#include <string.h>

enum { PASS_DEPTH = 512, BLOCK_ROWS = 192, CACHED_RESULT_FLOATS = 256 * 1024 };

static fv_status run_layer(const fv_call *call, const fv_step *step, fv_error *err)
{
    const fv_kernel *layer = step->state;
    fv_step own = *step;
    own.state = layer->state;
    fv_conv_call room;
    return layer->run(fv_matmul_as_conv(call, &room), &own, err);
}

static fv_status plan_layer(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    fv_conv_call room;
    fv_kernel layer;
    const fv_call *conv = fv_matmul_as_conv(call, &room);
    FV_TRY((fv_conv_amx_pays(planner, conv) ? fv_conv_plan_amx : fv_conv_plan_direct)(planner, conv,
                                                                                      &layer, err));
    const char *name = strncmp(layer.name, "bf16", 4) ? "layer" : "bf16 layer";
    const fv_kernel chosen = {name, run_layer, &layer, layer.scratch_bytes};
    return fv_kernel_keep(planner, chosen, sizeof layer, kernel, err);
}

typedef struct product_plan {
    const fv_conv_kernels *kernels;
    fv_matmul_geometry geometry;
    fv_panels panels;
    int64_t row_parts, panel_parts, tasks; /* a piece is one part of each, in one product */
    int64_t pass_depth, a_pitch;           /* of a packed block */
} product_plan;

typedef struct product_work {
    const product_plan *plan;
    const float *a, *b;
    fv_conv_output out;
    const fv_step *step;
} product_work;

/* `work` is that of one product. */
static void multiply_block(const product_work *work, fv_span rows, fv_span depth, fv_span panels,
                           float *scratch)
{
    const product_plan *plan = work->plan;
    const fv_matmul_geometry *g = &plan->geometry;
    fv_gemm gemm = {.a = work->a + rows.first * g->a.row + depth.first * g->a.column,
                    .b = scratch,
                    .a_pitch = g->a.row,
                    .c_pitch = g->y.row,
                    .rows = rows.end - rows.first,
                    .depth = depth.end - depth.first,
                    .next_b = scratch,
                    .is_far = g->rows * g->columns > CACHED_RESULT_FLOATS};
    if (g->a.column != 1) {
        float *block = scratch + plan->pass_depth * plan->panels.width;
        plan->kernels->pack(&(fv_matrix){gemm.a, gemm.rows, gemm.depth, g->a.row, g->a.column},
                            block, plan->a_pitch);
        gemm.a = block;
        gemm.a_pitch = plan->a_pitch;
    }
    gemm.next_a = gemm.a;
    for (int64_t p = panels.first; p < panels.end; p++) {
        const fv_panel panel = fv_panel_at(plan->kernels, &plan->panels, p);
        const fv_matrix b = {work->b + depth.first * g->b.row + panel.first * g->b.column,
                             gemm.depth, panel.channels, g->b.row, g->b.column};
        plan->kernels->pack(&b, scratch, panel.padded_channels);
        const fv_conv_output out = fv_conv_output_from(&work->out, rows.first, panel.first);
        fv_gemm_aim(&gemm, &out, panel.channels, depth.first == 0, depth.end == g->depth);
        plan->kernels->gemm[panel.vectors](&gemm);
    }
}

static void multiply_piece(product_work work, int64_t piece, float *scratch)
{
    const product_plan *plan = work.plan;
    const fv_matmul_geometry *g = &plan->geometry;
    const int64_t product = piece / plan->panel_parts / plan->row_parts;
    const fv_span panels =
        fv_span_of(plan->panels.count, plan->panel_parts, piece % plan->panel_parts);
    const fv_span rows =
        fv_span_of(g->rows, plan->row_parts, piece / plan->panel_parts % plan->row_parts);
    work.a += fv_matmul_offset(g, g->a_steps, product);
    work.b += fv_matmul_offset(g, g->b_steps, product);
    float *y = work.out.images + product * g->y_step;
    work.out = fv_conv_output_from(&work.out, product * g->rows, 0);
    work.out.images = y;
    for (int64_t first = 0; first < g->depth; first += plan->pass_depth)
        multiply_block(&work, rows, (fv_span){first, fv_min(first + plan->pass_depth, g->depth)},
                       panels, scratch);
}

static void multiply_pieces(const void *argument, int64_t task, int worker)
{
    const product_work *work = argument;
    const product_plan *plan = work->plan;
    const fv_span pieces =
        fv_span_of(plan->geometry.count * plan->row_parts * plan->panel_parts, plan->tasks, task);
    for (int64_t piece = pieces.first; piece < pieces.end; piece++)
        multiply_piece(*work, piece, fv_thread_scratch(work->step, worker));
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const product_plan *plan = step->state;
    fv_conv_call room;
    product_work work = {plan, call->inputs[FV_MATMUL_A].data, call->inputs[FV_MATMUL_B].data,
                         fv_conv_output_of(fv_matmul_as_conv(call, &room)), step};
    work.out.pitch = plan->geometry.y.row;
    fv_parallel_for(step->threads, plan->tasks, multiply_pieces, &work);
    return FV_OK;
}

fv_status fv_matmul_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (fv_matmul_is_layer(call)) return plan_layer(planner, call, kernel, err);
    FV_TRY(fv_matmul_plan_thin(planner, call, kernel, err));
    if (kernel->run) return FV_OK;
    const fv_threads *threads = planner->context->threads;
    const fv_matmul_geometry g = fv_matmul_geometry_of(call);
    product_plan plan = {.kernels = fv_conv_kernels_for(planner, g.columns), .geometry = g};
    plan.panels = fv_panels_of(plan.kernels, g.columns);
    plan.pass_depth = fv_round_up(fv_ceil_div(g.depth, fv_ceil_div(g.depth, PASS_DEPTH)), 16);
    plan.a_pitch = plan.pass_depth | 16; /* an odd number of cache lines */

    const int64_t tiles = fv_ceil_div(g.rows, plan.panels.rows);
    plan.tasks =
        fv_task_count(threads, g.count * tiles * plan.panels.count, fv_op_matmul.work(call) / 16);
    const int64_t each = fv_ceil_div(plan.tasks, g.count), blocks = fv_ceil_div(g.rows, BLOCK_ROWS);
    plan.panel_parts = fv_min(fv_ceil_div(each, blocks), plan.panels.count);
    plan.row_parts = fv_clamp(fv_ceil_div(each, plan.panel_parts), blocks, tiles);

    const int64_t block = g.a.column == 1 ? 0 : fv_ceil_div(g.rows, plan.row_parts) * plan.a_pitch;
    const int64_t floats = plan.pass_depth * plan.panels.width + block;
    const fv_kernel chosen = {"panels", run, &plan,
                              (size_t)(fv_threads_count(threads) * floats) * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
