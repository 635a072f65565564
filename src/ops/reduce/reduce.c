/* Reductions and running sums: the shape rules and references. */
#include "ops/reduce/reduce.h"

#include "core/error.h"
#include "ops/move/rules.h"
#include "ops/reduce/folds.h"

static uint32_t reduced_axes(const fv_call *call)
{
    const int32_t rank = call->inputs[0].shape.rank;
    const fv_axes_meaning meaning = call->attrs->reduce.axes;
    const fv_view *list = &call->inputs[1];
    const uint32_t all = (1u << rank) - 1;
    if (!list->dtype) return all;
    const int64_t count = fv_shape_elements(&list->shape);
    if (!count && meaning == FV_AXES_LISTED_OR_ALL) return all;
    uint32_t axes = 0;
    for (int64_t i = 0; i < count; i++)
        axes |= fv_axis_set(fv_view_get_int(list, i), rank, meaning == FV_AXES_ONWARD);
    return meaning == FV_AXES_OTHERS ? all & ~axes : axes;
}

uint32_t fv_call_axes(const fv_call *call)
{
    const int32_t rank = call->inputs[0].shape.rank;
    const fv_attrs *attrs = call->attrs;
    switch (call->op) {
    case FV_OP_REDUCE: return reduced_axes(call);
    case FV_OP_SCAN: return fv_axis_set(fv_view_get_int(&call->inputs[1], 0), rank, false);
    case FV_OP_SOFTMAX: return fv_axis_set(attrs->softmax.axis, rank, attrs->softmax.onward);
    case FV_OP_LAYER_NORM: return fv_axis_set(attrs->layer_norm.axis, rank, true);
    default: return fv_axis_set(attrs->lrn.axis, rank, false);
    }
}

static fv_status check_axes(const fv_call *call, fv_error *err)
{
    const fv_view *list = &call->inputs[1];
    int32_t axis;
    for (int64_t i = 0; list->dtype && i < fv_shape_elements(&list->shape); i++)
        FV_TRY(fv_axis_resolve(fv_view_get_int(list, i), call->inputs[0].shape.rank, &axis, err));
    return FV_OK;
}

static fv_status infer_reduce(const fv_call *call, fv_error *err)
{
    FV_TRY(check_axes(call, err));
    const fv_reduce_attrs *attrs = &call->attrs->reduce;
    const fv_shape *x = &call->inputs[0].shape;
    const uint32_t axes = reduced_axes(call);
    fv_shape *out = &call->output->shape;
    bool empty_lines = false;
    *out = (fv_shape){0};
    for (int32_t axis = 0; axis < x->rank; axis++) {
        const bool reduced = axes >> axis & 1;
        if (!reduced || attrs->keeps_axes) out->dims[out->rank++] = reduced ? 1 : x->dims[axis];
        empty_lines |= reduced && !x->dims[axis];
    }
    if (attrs->kind < FV_REDUCE_ARG_MAXIMUM) return FV_OK;
    call->output->dtype = attrs->index_type ? attrs->index_type : FV_INT64;
    if (fv_dtype_is_float(call->output->dtype))
        return fv_fail(err, FV_ERR_ARGUMENT, "its indices cannot be floats.");
    if (empty_lines && fv_shape_elements(out))
        return fv_fail(err, FV_ERR_ARGUMENT, "it cannot pick from an empty axis of %s.",
                       fv_shape_text(x).text);
    return FV_OK;
}

static double log_sum_exp(const fv_line *line)
{
    const double most = line->length ? fv_line_get(line, fv_line_best(line, true, false)) : 0;
    if (!isfinite(most)) return most;
    double sum = 0;
    for (int64_t i = 0; i < line->length; i++) sum += exp(fv_line_get(line, i) - most);
    return most + log(sum);
}

static double reduce_reals(const fv_line *line, fv_reduction kind)
{
    if (kind == FV_REDUCE_LOG_SUM_EXP) return log_sum_exp(line);
    double total = fv_fold_start(kind);
    for (int64_t i = 0; i < line->length; i++)
        total = fv_fold_join(kind, total, fv_fold_term(kind, fv_line_get(line, i)));
    return fv_fold_finish(kind, total, line->length);
}

static uint64_t reduce_integers(const fv_line *line, fv_reduction kind)
{
    const fv_dtype dtype = line->call->inputs[0].dtype;
    uint64_t total = fv_integer_fold_start(kind, dtype);
    for (int64_t i = 0; i < line->length; i++)
        total = fv_integer_fold_join(
            kind, dtype, total, fv_integer_fold_term(kind, dtype, fv_line_get_integer(line, i)));
    return fv_integer_fold_finish(kind, dtype, total, line->length);
}

static void reduce_line(const fv_line *line)
{
    const fv_reduce_attrs *attrs = &line->call->attrs->reduce;
    const fv_reduction kind = attrs->kind;
    if (kind >= FV_REDUCE_ARG_MAXIMUM)
        fv_line_set_integer(
            line, 0,
            (uint64_t)fv_line_best(line, kind == FV_REDUCE_ARG_MAXIMUM, attrs->last_of_equals));
    else if (kind >= FV_REDUCE_L2 || fv_dtype_is_float(line->call->inputs[0].dtype))
        fv_line_set(line, 0, reduce_reals(line, kind));
    else
        fv_line_set_integer(line, 0, reduce_integers(line, kind));
}

static fv_status infer_scan(const fv_call *call, fv_error *err)
{
    if (fv_shape_elements(&call->inputs[1].shape) != 1)
        return fv_fail(err, FV_ERR_ARGUMENT, "it takes one axis, and was given %s.",
                       fv_shape_text(&call->inputs[1].shape).text);
    return check_axes(call, err);
}

static void scan_line(const fv_line *line)
{
    const fv_scan_attrs *attrs = &line->call->attrs->scan;
    const bool reals = fv_dtype_is_float(line->call->inputs[0].dtype);
    double real = attrs->multiplies;
    uint64_t integer = attrs->multiplies;
    for (int64_t done = 0; done < line->length; done++) {
        const int64_t i = attrs->reverse ? line->length - 1 - done : done;
        if (reals) {
            const double before = real, x = fv_line_get(line, i);
            real = attrs->multiplies ? real * x : real + x;
            fv_line_set(line, i, attrs->exclusive ? before : real);
        } else {
            const uint64_t before = integer, x = fv_line_get_integer(line, i);
            integer = attrs->multiplies ? integer * x : integer + x;
            fv_line_set_integer(line, i, attrs->exclusive ? before : integer);
        }
    }
}

static void reference(const fv_call *call)
{
    fv_each_line(call, fv_call_axes(call), call->op == FV_OP_SCAN ? scan_line : reduce_line);
}

const fv_op fv_op_reduce = {
    .name = "reduce",
    .required = 1,
    .operands = 2,
    .static_operands = 1 << 1,
    .infer = infer_reduce,
    .any_type = true,
    .reference = reference,
    .plan_cpu = fv_lines_plan_cpu,
    .plan_cuda = fv_lines_plan_cuda,
};

const fv_op fv_op_scan = {
    .name = "scan",
    .required = 2,
    .operands = 2,
    .static_operands = 1 << 1,
    .infer = infer_scan,
    .any_type = true,
    .reference = reference,
    .plan_cpu = fv_lines_plan_cpu,
    .plan_cuda = fv_lines_plan_cuda,
};
