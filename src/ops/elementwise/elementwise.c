/* Functions of the elements of tensors: the shape rules. */
#include "ops/elementwise/elementwise.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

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

/* As it is broadcast. */
static fv_view operand_of(const fv_call *call, int32_t index)
{
    fv_view view = call->inputs[index];
    if (call->op != FV_OP_SELECT || index || !call->attrs->select_picks_rows ||
        view.shape.rank != 1)
        return view;
    for (; view.shape.rank < call->inputs[1].shape.rank; view.pitch = 1)
        view.shape.dims[view.shape.rank++] = 1;
    return view;
}

void fv_operand_strides(const fv_call *call, int32_t operand, int64_t strides[FV_MAX_RANK])
{
    const fv_view view = operand_of(call, operand);
    fv_broadcast_strides(&view, &call->output->shape, strides);
}

static int64_t dim_from_end(const fv_shape *shape, int back)
{
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

static fv_status broadcast(const fv_call *call, fv_error *err)
{
    fv_shape *out = &call->output->shape;
    *out = operand_of(call, 0).shape;
    for (int32_t i = 1; i < call->input_count; i++) {
        const fv_shape a = *out, *b = &call->inputs[i].shape;
        out->rank = (int32_t)fv_max(a.rank, b->rank);
        for (int back = 1; back <= out->rank; back++) {
            const int64_t left = dim_from_end(&a, back), right = dim_from_end(b, back);
            if (left != right && left != 1 && right != 1)
                return fv_fail(err, FV_ERR_ARGUMENT,
                               "shapes %s and %s do not fit together. Check the input's shape.",
                               fv_shape_text(&a).text, fv_shape_text(b).text);
            out->dims[out->rank - back] = left == 1 ? right : left;
        }
    }
    return FV_OK;
}

static fv_status needs_integers(const fv_call *call, fv_error *err)
{
    if (!fv_dtype_is_float(call->inputs[0].dtype)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "it needs integers or booleans, and was given %s.",
                   fv_dtype_name(call->inputs[0].dtype));
}

static fv_status infer_unary(const fv_call *call, fv_error *err)
{
    if (call->attrs->unary.kind >= FV_ACT_NOT) {
        call->output->dtype = FV_BOOL;
        return FV_OK;
    }
    switch (call->attrs->unary.kind) {
    case FV_ACT_INVERT: return needs_integers(call, err);
    case FV_ACT_CLIP:
    case FV_ACT_ERF:
    case FV_ACT_RECIPROCAL:
    case FV_ACT_NEGATE:
    case FV_ACT_ABS:
    case FV_ACT_SQUARE:
    case FV_ACT_SHRINK:
    case FV_ACT_SIGN:
    case FV_ACT_FLOOR:
    case FV_ACT_CEIL:
    case FV_ACT_ROUND: return FV_OK;
    default: return fv_call_needs_floats(call, err);
    }
}

/* Floats may differ, as importers write their own constants in float32. */
static fv_status common_type(const fv_view pair[2], fv_dtype *dtype, fv_error *err)
{
    const fv_dtype a = pair[0].dtype, b = pair[1].dtype;
    *dtype = b == FV_FLOAT64 ? b : a;
    if (a == b || (fv_dtype_is_float(a) && fv_dtype_is_float(b))) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "it cannot combine %s with %s.", fv_dtype_name(a),
                   fv_dtype_name(b));
}

static fv_status infer_binary(const fv_call *call, fv_error *err)
{
    const fv_binary_kind kind = call->attrs->binary.kind;
    if (kind != FV_POWER) FV_TRY(common_type(call->inputs, &call->output->dtype, err));
    if (kind == FV_ATAN2) FV_TRY(fv_call_needs_floats(call, err));
    if (kind >= FV_AND && kind < FV_EQUAL) FV_TRY(needs_integers(call, err));
    if (kind >= FV_EQUAL) call->output->dtype = FV_BOOL;
    return broadcast(call, err);
}

static fv_status infer_select(const fv_call *call, fv_error *err)
{
    if (call->inputs[0].dtype != FV_BOOL)
        return fv_fail(err, FV_ERR_ARGUMENT, "its condition is %s, not bool.",
                       fv_dtype_name(call->inputs[0].dtype));
    FV_TRY(common_type(call->inputs + 1, &call->output->dtype, err));
    return broadcast(call, err);
}

static fv_status infer_formula(const fv_call *call, fv_error *err)
{
    FV_TRY(fv_call_needs_floats(call, err));
    return broadcast(call, err);
}

static fv_status infer_cast_like(const fv_call *call, fv_error *err)
{
    (void)err;
    call->output->dtype = call->inputs[1].dtype;
    return FV_OK;
}

fv_recipe fv_recipe_of(const fv_call *call)
{
    const fv_dtype y = call->output->dtype, a = call->inputs[0].dtype;
    if (call->op == FV_OP_UNARY) return (fv_recipe){y, a, .function = call->attrs->unary};
    const fv_binary_attrs *attrs = &call->attrs->binary;
    return (fv_recipe){y, a, call->inputs[1].dtype, attrs->kind, attrs->activation};
}

static bool is_single_or_half(const fv_view *view)
{
    return view->dtype == FV_FLOAT32 || view->dtype == FV_FLOAT16;
}

bool fv_formula_of(const fv_call *call, fv_formula *formula)
{
    bool quick = is_single_or_half(call->output);
    for (int32_t i = 0; i < call->input_count; i++) quick &= is_single_or_half(&call->inputs[i]);
    *formula = call->op == FV_OP_FORMULA ? call->attrs->formula : (fv_formula){0};
    if (!quick || call->op == FV_OP_FORMULA) return quick;
    const fv_recipe recipe = fv_recipe_of(call);
    const fv_activation last = recipe.function;
    if (recipe.b) formula->terms[formula->count++] = (fv_term){1, .kind = (uint8_t)recipe.kind};
    if (last.kind != FV_ACT_NONE)
        formula->terms[formula->count++] =
            (fv_term){FV_TERM_UNARY, (uint8_t)last.kind, false, last.alpha, last.beta};
    return recipe.kind <= FV_LAST_QUICK_BINARY && last.kind <= FV_ACT_LAST_QUICK;
}

static void cast_moves(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    *move = fv_move_between(&call->inputs[0], call->output);
}

#define ELEMENTWISE(title, least, most, shape_rule)                                 \
    {                                                                               \
        .name = (title), .required = (least), .operands = (most), .any_type = true, \
        .infer = (shape_rule), .reference = fv_elementwise_reference,               \
        .plan_cpu = fv_elementwise_plan_cpu, .plan_cuda = fv_elementwise_plan_cuda  \
    }

const fv_op fv_op_unary = ELEMENTWISE("unary", 1, 1, infer_unary);
const fv_op fv_op_binary = ELEMENTWISE("binary", 2, 2, infer_binary);
const fv_op fv_op_select = ELEMENTWISE("select", 3, 3, infer_select);
const fv_op fv_op_formula = ELEMENTWISE("formula", 1, -1, infer_formula);
const fv_op fv_op_cast_like = FV_MOVING_OP("cast", 2, 2, 0, infer_cast_like, cast_moves);
