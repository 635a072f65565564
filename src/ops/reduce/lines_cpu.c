/* Operators that work along lines, on float32. A line is never shared between threads. */
#include "ops/reduce/lines_cpu.h"

#include "ops/cpu/plan.h"
#include "ops/reduce/reduce.h"

enum { LINES_TOGETHER = 16 }; /* a cache line of neighbours, where lines are not rows */
enum { EXACT_IN_FLOAT = 1 << 24 };

typedef struct lines_plan {
    fv_lines lines;
    fv_lines_fn *visit;
    bool rows;
    int64_t unit, tasks;
} lines_plan;

typedef struct lines_job {
    const lines_plan *plan;
    const fv_call *call;
} lines_job;

static void visit_part(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const lines_job *job = argument;
    const lines_plan *plan = job->plan;
    const int64_t count = plan->lines.across.count;
    const fv_span units = fv_span_of(fv_ceil_div(count, plan->unit), plan->tasks, task);
    plan->visit(&(fv_lines_work){job->call, &plan->lines, plan->rows},
                (fv_span){units.first * plan->unit, fv_min(units.end * plan->unit, count)});
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const lines_job job = {step->state, call};
    fv_parallel_for(step->threads, job.plan->tasks, visit_part, &job);
    return FV_OK;
}

static fv_lines_fn *choose(fv_cpu_level level, const fv_call *call, const lines_plan *plan)
{
    const fv_attrs *attrs = call->attrs;
    const fv_line_axes *along = &plan->lines.along;
    if (call->op == FV_OP_REDUCE && attrs->reduce.kind < FV_REDUCE_LOG_SUM_EXP)
        return FV_SIMD_PICK(level, fv_reduce_lines);
    if (along->rank > 1) return NULL;
    if (call->op == FV_OP_REDUCE)
        return attrs->reduce.kind == FV_REDUCE_LOG_SUM_EXP || along->count > EXACT_IN_FLOAT
                   ? NULL
                   : FV_SIMD_PICK(level, fv_arg_extreme_lines);
    if (plan->rows && along->strides[0].y != 1) return NULL;
    if (call->op == FV_OP_SOFTMAX && attrs->softmax.kind != FV_HARDMAX)
        return FV_SIMD_PICK(level, fv_softmax_lines);
    if (!plan->rows) return NULL;
    if (call->op == FV_OP_LAYER_NORM) return FV_SIMD_PICK(level, fv_layer_norm_lines);
    if (call->op == FV_OP_LRN && fv_max(attrs->lrn.before, attrs->lrn.after) <= FV_LRN_REACH)
        return FV_SIMD_PICK(level, fv_lrn_lines);
    return NULL;
}

fv_status fv_lines_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    const int64_t elements = fv_shape_elements(&call->inputs[0].shape);
    for (int32_t i = 0; i < (call->op == FV_OP_LAYER_NORM ? 3 : 1); i++)
        if (!elements || (call->inputs[i].dtype && call->inputs[i].dtype != FV_FLOAT32))
            return FV_OK;
    lines_plan plan = {.lines = fv_lines_of(call, fv_call_axes(call))};
    const fv_line_axes *along = &plan.lines.along;
    plan.rows = along->strides[along->rank - 1].x == 1;
    plan.visit = choose(planner->context->cpu_level, call, &plan);
    if (!plan.visit) return FV_OK;
    plan.unit = plan.rows ? 1 : LINES_TOGETHER;
    const double cycles = call->op == FV_OP_REDUCE ? 0.3 : 1;
    plan.tasks =
        fv_task_count(planner->context->threads, fv_ceil_div(plan.lines.across.count, plan.unit),
                      cycles * (double)elements);
    return fv_kernel_keep(planner, (fv_kernel){fv_op_of(call->op)->name, run, &plan, 0},
                          sizeof plan, kernel, err);
}
