/* Unary and binary operators on float32. Other types are left to the reference. */
#include "ops/elementwise/elementwise_cpu.h"

#include "ops/cpu/plan.h"
#include "ops/elementwise/elementwise.h"

typedef struct elementwise_plan {
    fv_walk walk;
    fv_sheet_fn *visit;
    fv_binary_attrs attrs;
} elementwise_plan;

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    (void)err;
    const elementwise_plan *plan = step->state;
    const fv_elementwise_work work = {call->output->data, call->inputs[0].data,
                                      call->op == FV_OP_BINARY ? call->inputs[1].data : NULL,
                                      plan->attrs};
    const double cycles = fv_activation_is_fusable(plan->attrs.activation) ? 0.4 : 1;
    fv_walk_run(&plan->walk, step->threads, cycles, plan->visit, &work);
    return FV_OK;
}

static fv_walk walk_of(const fv_call *call, int operands)
{
    const fv_shape *shape = &call->output->shape;
    int64_t strides[FV_WALK_ARRAYS][FV_MAX_RANK] = {0};
    fv_view_strides(call->output, strides[FV_ELEMENTWISE_Y]);
    for (int i = 0; i < operands; i++)
        fv_broadcast_strides(&call->inputs[i], shape, strides[FV_ELEMENTWISE_A + i]);

    fv_walk walk = {0};
    bool adjacent = false;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == 1) continue;
        fv_walk_add(&walk,
                    (fv_walk_axis){shape->dims[i], {strides[0][i], strides[1][i], strides[2][i]}});
        adjacent = strides[0][i] == 1 && strides[1][i] <= 1 && strides[2][i] <= 1;
    }
    if (!adjacent) walk.axes[walk.rank++] = (fv_walk_axis){1, {1, 1, 1}}; /* rows of one element */
    return walk;
}

fv_status fv_unary_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                            fv_error *err)
{
    if (call->attrs->unary.kind > FV_ACT_RSQRT) return FV_OK;
    if (call->output->dtype != FV_FLOAT32) return FV_OK;
    const elementwise_plan plan = {walk_of(call, 1),
                                   FV_SIMD_PICK(planner->context->cpu_level, fv_unary_sheet),
                                   {.activation = call->attrs->unary}};
    return fv_kernel_keep(planner, (fv_kernel){"unary", run, &plan, 0}, sizeof plan, kernel, err);
}

fv_status fv_binary_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    if (call->attrs->binary.kind > FV_PRELU) return FV_OK;
    if (call->output->dtype != FV_FLOAT32) return FV_OK;
    const elementwise_plan plan = {walk_of(call, 2),
                                   FV_SIMD_PICK(planner->context->cpu_level, fv_binary_sheet),
                                   call->attrs->binary};
    return fv_kernel_keep(planner, (fv_kernel){"binary", run, &plan, 0}, sizeof plan, kernel, err);
}
