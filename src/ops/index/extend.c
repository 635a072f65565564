/* Padding with a tensor's own elements: the shape rule and reference. Negative amounts crop it
 * first. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/index/index.h"
#include "ops/move/move.h"

fv_extension fv_extension_of(const fv_call *call, int axis)
{
    const int64_t before = fv_pad_amount(&call->inputs[1], axis, 0);
    const int64_t after = fv_pad_amount(&call->inputs[1], axis, 1);
    const int64_t kept = call->inputs[0].shape.dims[axis] + fv_min(before, 0) + fv_min(after, 0);
    return (fv_extension){(int32_t)fv_max(-before, 0), (int32_t)kept, (int32_t)fv_max(before, 0)};
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    FV_TRY(fv_pad_infer(call, err));
    for (int axis = 0; axis < call->output->shape.rank; axis++)
        if (call->output->shape.dims[axis] && fv_extension_of(call, axis).kept < 1)
            return fv_fail(err, FV_ERR_ARGUMENT, "axis %d of %s has nothing to repeat.", axis,
                           fv_shape_text(&call->inputs[0].shape).text);
    return FV_OK;
}

static void reference(const fv_call *call)
{
    const fv_shape *x = &call->inputs[0].shape;
    fv_extension axes[FV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) axes[axis] = fv_extension_of(call, axis);
    for (int64_t i = 0; i < fv_shape_elements(&call->output->shape); i++) {
        int64_t at[FV_MAX_RANK], source = 0;
        fv_shape_unravel(&call->output->shape, i, at);
        for (int axis = 0; axis < x->rank; axis++)
            source = source * x->dims[axis] +
                     fv_extension_source(axes[axis], call->attrs->extend, at[axis]);
        fv_copy_element(call->output, i, &call->inputs[0], source);
    }
}

const fv_op fv_op_extend = {
    .name = "extend",
    .required = 2,
    .operands = 2,
    .static_operands = 1 << 1,
    .any_type = true,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_extend_plan_cpu,
    .plan_cuda = fv_extend_plan_cuda,
};
