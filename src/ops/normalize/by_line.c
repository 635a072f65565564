/* Softmax, layer normalisation and local response normalisation: the shape rules and references. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"
#include "ops/normalize/normalize.h"
#include "ops/reduce/reduce.h"

static fv_status check_floats_and_axis(const fv_call *call, int32_t axis, fv_error *err)
{
    FV_TRY(fv_call_needs_floats(call, err));
    return fv_axis_resolve(axis, call->inputs[0].shape.rank, &axis, err);
}

static fv_status infer_softmax(const fv_call *call, fv_error *err)
{
    return check_floats_and_axis(call, call->attrs->softmax.axis, err);
}

static void softmax_line(const fv_line *line)
{
    const fv_softmax_kind kind = line->call->attrs->softmax.kind;
    if (!line->length) return;
    const int64_t best = fv_line_best(line, true, false);
    const double most = fv_line_get(line, best);
    double others = 0; /* apart from the 1 of the greatest, which would swamp them */
    for (int64_t i = 0; i < line->length; i++)
        if (i != best || !isfinite(most)) others += exp(fv_line_get(line, i) - most);
    for (int64_t i = 0; i < line->length; i++) {
        const double below = fv_line_get(line, i) - most;
        if (kind == FV_HARDMAX)
            fv_line_set(line, i, i == best);
        else
            fv_line_set(line, i,
                        kind == FV_SOFTMAX ? exp(below) / (1 + others) : below - log1p(others));
    }
}

static fv_status infer_layer_norm(const fv_call *call, fv_error *err)
{
    FV_TRY(check_floats_and_axis(call, call->attrs->layer_norm.axis, err));
    const fv_shape *x = &call->inputs[0].shape;
    for (int i = 1; i <= 2; i++) {
        const fv_shape *vector = &call->inputs[i].shape;
        if (call->inputs[i].dtype &&
            (fv_call_axes(call) != 1u << (x->rank - 1) || fv_shape_rows(vector) != 1 ||
             fv_shape_row_length(vector) != fv_shape_row_length(x)))
            return fv_fail(err, FV_ERR_ARGUMENT, "its scale or bias of %s does not fit %s.",
                           fv_shape_text(vector).text, fv_shape_text(x).text);
    }
    return FV_OK;
}

static void layer_norm_line(const fv_line *line)
{
    const fv_view *scale = &line->call->inputs[1], *bias = &line->call->inputs[2];
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < line->length; i++) mean += fv_line_get(line, i);
    mean /= (double)line->length;
    for (int64_t i = 0; i < line->length; i++) variance += pow(fv_line_get(line, i) - mean, 2);
    const double deviation =
        sqrt(variance / (double)line->length + line->call->attrs->layer_norm.epsilon);
    for (int64_t i = 0; i < line->length; i++) {
        double y = (fv_line_get(line, i) - mean) / deviation;
        if (scale->dtype) y *= fv_view_get(scale, i);
        if (bias->dtype) y += fv_view_get(bias, i);
        fv_line_set(line, i, y);
    }
}

static fv_status infer_lrn(const fv_call *call, fv_error *err)
{
    if (call->attrs->lrn.before < 0 || call->attrs->lrn.after < 0)
        return fv_fail(err, FV_ERR_FORMAT, "its window is empty.");
    return check_floats_and_axis(call, call->attrs->lrn.axis, err);
}

static void lrn_line(const fv_line *line)
{
    const fv_lrn_attrs *attrs = &line->call->attrs->lrn;
    for (int64_t i = 0; i < line->length; i++) {
        const int64_t last = fv_min(i + attrs->after, line->length - 1);
        double squares = 0;
        for (int64_t j = fv_max(i - attrs->before, 0); j <= last; j++)
            squares += pow(fv_line_get(line, j), 2);
        fv_line_set(line, i,
                    fv_line_get(line, i) / pow(attrs->bias + attrs->alpha * squares, attrs->beta));
    }
}

static void reference(const fv_call *call)
{
    fv_each_line(call, fv_call_axes(call),
                 call->op == FV_OP_SOFTMAX ? softmax_line
                 : call->op == FV_OP_LRN   ? lrn_line
                                           : layer_norm_line);
}

const fv_op fv_op_softmax = {
    .name = "softmax",
    .required = 1,
    .operands = 1,
    .infer = infer_softmax,
    .any_type = true,
    .reference = reference,
    .plan_cpu = fv_lines_plan_cpu,
    .plan_cuda = fv_lines_plan_cuda,
};

const fv_op fv_op_layer_norm = {
    .name = "layer_norm",
    .required = 1,
    .operands = 3,
    .infer = infer_layer_norm,
    .any_type = true,
    .reference = reference,
    .plan_cpu = fv_lines_plan_cpu,
    .plan_cuda = fv_lines_plan_cuda,
};

const fv_op fv_op_lrn = {
    .name = "lrn",
    .required = 1,
    .operands = 1,
    .infer = infer_lrn,
    .any_type = true,
    .reference = reference,
    .plan_cpu = fv_lines_plan_cpu,
    .plan_cuda = fv_lines_plan_cuda,
};
