/* Functions of one and two tensors: the shape rules and references. */
#include "ops/elementwise/elementwise.h"

#include "core/arith.h"
#include "core/error.h"

static fv_status infer_unary(const fv_call *call, fv_error *err)
{
    return call->attrs->unary.kind == FV_ACT_CLIP ? FV_OK : fv_call_needs_floats(call, err);
}

static void unary_reference(const fv_call *call)
{
    const fv_activation function = call->attrs->unary;
    const fv_view *x = &call->inputs[0];
    for (int64_t i = 0; i < fv_shape_elements(&x->shape); i++) {
        const double value = fv_view_get(x, i);
        if (function.kind != FV_ACT_CLIP)
            fv_view_set(call->output, i, fv_activate(function, (float)value));
        else /* in double, as 32-bit integers do not fit a float */
            fv_view_set(call->output, i,
                        isnan(value) ? value : fmin(fmax(value, function.alpha), function.beta));
    }
}

void fv_broadcast_strides(const fv_view *operand, const fv_shape *result,
                          int64_t strides[FV_MAX_RANK])
{
    int64_t own[FV_MAX_RANK];
    fv_view_strides(operand, own);
    const int missing = result->rank - operand->shape.rank;
    for (int axis = 0; axis < result->rank; axis++)
        strides[axis] =
            axis < missing || operand->shape.dims[axis - missing] == 1 ? 0 : own[axis - missing];
}

static int64_t dim_from_end(const fv_shape *shape, int back)
{
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

static fv_status infer_binary(const fv_call *call, fv_error *err)
{
    const fv_view *a = &call->inputs[0], *b = &call->inputs[1];
    if (a->dtype != b->dtype && !(fv_dtype_is_float(a->dtype) && fv_dtype_is_float(b->dtype)))
        return fv_fail(err, FV_ERR_ARGUMENT, "it cannot combine %s with %s.",
                       fv_dtype_name(a->dtype), fv_dtype_name(b->dtype));
    fv_shape *out = &call->output->shape;
    out->rank = (int32_t)fv_max(a->shape.rank, b->shape.rank);
    for (int back = 1; back <= out->rank; back++) {
        const int64_t left = dim_from_end(&a->shape, back), right = dim_from_end(&b->shape, back);
        if (left != right && left != 1 && right != 1)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "shapes %s and %s do not fit together. Check the input's shape.",
                           fv_shape_text(&a->shape).text, fv_shape_text(&b->shape).text);
        out->dims[out->rank - back] = left == 1 ? right : left;
    }
    return FV_OK;
}

/* Sums and products wrap round, as they do in the frameworks. */
static int64_t combine_integers(fv_binary_kind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case FV_ADD: return (int64_t)((uint64_t)a + (uint64_t)b);
    case FV_SUBTRACT: return (int64_t)((uint64_t)a - (uint64_t)b);
    case FV_MULTIPLY: return (int64_t)((uint64_t)a * (uint64_t)b);
    case FV_DIVIDE: return b == 0 || b == -1 ? combine_integers(FV_MULTIPLY, a, b) : a / b;
    case FV_MAXIMUM: return fv_max(a, b);
    case FV_MINIMUM: return fv_min(a, b);
    default: return a < 0 ? combine_integers(FV_MULTIPLY, a, b) : a;
    }
}

static int64_t broadcast_index(const fv_shape *operand, int rank, const int64_t at[FV_MAX_RANK])
{
    int64_t index = 0;
    for (int axis = 0; axis < operand->rank; axis++)
        index = index * operand->dims[axis] +
                (operand->dims[axis] == 1 ? 0 : at[rank - operand->rank + axis]);
    return index;
}

static void binary_reference(const fv_call *call)
{
    const fv_binary_attrs *attrs = &call->attrs->binary;
    const fv_view *a = &call->inputs[0], *b = &call->inputs[1], *out = call->output;
    for (int64_t index = 0; index < fv_shape_elements(&out->shape); index++) {
        int64_t at[FV_MAX_RANK];
        fv_shape_unravel(&out->shape, index, at);
        const int64_t i = broadcast_index(&a->shape, out->shape.rank, at);
        const int64_t j = broadcast_index(&b->shape, out->shape.rank, at);
        if (fv_dtype_is_float(out->dtype))
            fv_view_set(
                out, index,
                fv_activate(attrs->activation, fv_combine(attrs->kind, (float)fv_view_get(a, i),
                                                          (float)fv_view_get(b, j))));
        else
            fv_view_set_int(
                out, index,
                combine_integers(attrs->kind, fv_view_get_int(a, i), fv_view_get_int(b, j)));
    }
}

const fv_op fv_op_unary = {
    .name = "unary",
    .required = 1,
    .operands = 1,
    .infer = infer_unary,
    .reference = unary_reference,
    .plan_cpu = fv_unary_plan_cpu,
    .plan_cuda = fv_unary_plan_cuda,
};

const fv_op fv_op_binary = {
    .name = "binary",
    .required = 2,
    .operands = 2,
    .infer = infer_binary,
    .reference = binary_reference,
    .plan_cpu = fv_binary_plan_cpu,
    .plan_cuda = fv_binary_plan_cuda,
};
