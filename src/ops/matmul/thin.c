#include "ops/matmul/thin.h"

#include "ops/conv/cpu/variants.h"

enum { LEAST_DEPTH = 32, LEAST_COLUMNS = 32, UNIT = 16 };

typedef struct thin_plan {
    fv_thin_fn *multiply;
    const fv_conv_kernels *packer; /* if b's few columns must first be made dense */
    fv_matmul_geometry geometry;
    bool cuts_rows;
    int64_t units, tasks; /* units: of the long side, in each product */
} thin_plan;

typedef struct thin_work {
    const thin_plan *plan;
    const fv_call *call;
    fv_conv_output out;
    const fv_step *step;
} thin_work;

static void multiply_part(const thin_work *work, int64_t product, fv_span units, int worker)
{
    const thin_plan *plan = work->plan;
    const fv_matmul_geometry *g = &plan->geometry;
    fv_span rows = {0, g->rows}, columns = {0, g->columns};
    fv_span *cut = plan->cuts_rows ? &rows : &columns;
    *cut = (fv_span){units.first * UNIT, fv_min(units.end * UNIT, cut->end)};
    const float *a = work->call->inputs[FV_MATMUL_A].data,
                *b = work->call->inputs[FV_MATMUL_B].data;
    fv_thin_product part = {
        {a + fv_matmul_offset(g, g->a_steps, product) + rows.first * g->a.row,
         rows.end - rows.first, g->depth, g->a.row, g->a.column},
        {b + fv_matmul_offset(g, g->b_steps, product) + columns.first * g->b.column, g->depth,
         columns.end - columns.first, g->b.row, g->b.column},
        fv_conv_output_from(&work->out, product * g->rows + rows.first, columns.first),
        work->call->attrs->matmul.activation};
    part.out.images =
        work->out.images + product * g->y_step + rows.first * g->y.row + columns.first;
    if (plan->packer) {
        float *packed = fv_thread_scratch(work->step, worker);
        const int64_t pitch = fv_round_up(g->depth, UNIT);
        plan->packer->pack(&(fv_matrix){part.b.data, g->columns, g->depth, g->b.column, g->b.row},
                           packed, pitch);
        part.b = (fv_matrix){packed, g->depth, g->columns, 1, pitch};
    }
    plan->multiply(&part);
}

static void multiply_parts(const void *argument, int64_t task, int worker)
{
    const thin_work *work = argument;
    const int64_t each = work->plan->units;
    const fv_span all = fv_span_of(work->plan->geometry.count * each, work->plan->tasks, task);
    for (int64_t product = all.first / each; product * each < all.end; product++)
        multiply_part(work, product,
                      (fv_span){fv_max(all.first - product * each, 0),
                                fv_min(all.end - product * each, each)},
                      worker);
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    fv_conv_call room;
    thin_work work = {step->state, call, fv_conv_output_of(fv_matmul_as_conv(call, &room)), step};
    work.out.pitch = work.plan->geometry.y.row;
    fv_parallel_for(step->threads, work.plan->tasks, multiply_parts, &work);
    return FV_OK;
}

fv_status fv_matmul_plan_thin(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                              fv_error *err)
{
    const fv_cpu_level level = planner->context->cpu_level;
    const fv_matmul_geometry g = fv_matmul_geometry_of(call);
    const bool is_flat = g.rows <= FV_THIN, is_narrow = g.columns <= FV_THIN;
    const bool has_long_rows = g.a.column == 1 && g.depth >= LEAST_DEPTH;
    thin_plan plan = {.geometry = g, .cuts_rows = is_narrow};
    if (has_long_rows && (is_narrow || (is_flat && g.b.row == 1))) {
        plan.multiply = FV_SIMD_PICK(level, fv_thin_by_dots);
        if (g.b.row != 1) plan.packer = FV_SIMD_PICK(level, fv_conv_kernels);
    } else if (is_flat && g.b.column == 1 && g.columns >= LEAST_COLUMNS) {
        plan.multiply = FV_SIMD_PICK(level, fv_thin_by_rows);
    } else {
        return FV_OK;
    }
    /* One task for each thread keeps the pieces of b's rows long. */
    const int threads = fv_threads_count(planner->context->threads);
    plan.units = fv_ceil_div(plan.cuts_rows ? g.rows : g.columns, UNIT);
    plan.tasks = fv_task_count(planner->context->threads, fv_min(g.count * plan.units, threads),
                               fv_op_matmul.work(call) / 8);
    const int64_t floats = plan.packer ? g.columns * fv_round_up(g.depth, UNIT) : 0;
    const fv_kernel chosen = {"thin", run, &plan, (size_t)(threads * floats) * sizeof(float)};
    return fv_kernel_keep(planner, chosen, sizeof plan, kernel, err);
}
