/* The reference of every element-wise operator. */
#include "ops/elementwise/elementwise.h"

/* `at` has the element's offset in the output, and then in each operand. */
static void each_element(const fv_call *call, void (*visit)(const fv_call *, const int64_t *at))
{
    const fv_shape *shape = &call->output->shape;
    int64_t strides[1 + FV_FORMULA_OPERANDS][FV_MAX_RANK];
    fv_view_strides(call->output, strides[0]);
    for (int32_t i = 0; i < call->input_count; i++) fv_operand_strides(call, i, strides[1 + i]);
    int64_t index[FV_MAX_RANK] = {0}, at[1 + FV_FORMULA_OPERANDS] = {0};
    for (int64_t left = fv_shape_elements(shape); left > 0; left--) {
        visit(call, at);
        for (int axis = shape->rank - 1; axis >= 0; axis--) {
            const int64_t move = index[axis] + 1 < shape->dims[axis] ? 1 : -index[axis];
            index[axis] += move;
            for (int32_t i = 0; i <= call->input_count; i++) at[i] += move * strides[i][axis];
            if (move > 0) break;
        }
    }
}

static double real_at(const fv_call *call, int32_t operand, const int64_t *at)
{
    return fv_element_real(call->inputs[operand].data, call->inputs[operand].dtype,
                           at[1 + operand]);
}

static void recipe_one(const fv_call *call, const int64_t *at)
{
    const fv_recipe recipe = fv_recipe_of(call);
    fv_follow_recipe(&recipe, call->output->data, call->inputs[0].data,
                     recipe.b ? call->inputs[1].data : NULL, at);
}

static void select_one(const fv_call *call, const int64_t *at)
{
    const int32_t chosen = real_at(call, 0, at) != 0 ? 1 : 2;
    const fv_view *from = &call->inputs[chosen], *to = call->output;
    if (fv_dtype_is_float(to->dtype))
        fv_element_set_real(to->data, to->dtype, at[0], real_at(call, chosen, at));
    else
        fv_element_set_integer(to->data, to->dtype, at[0],
                               fv_element_integer(from->data, from->dtype, at[1 + chosen]));
}

static void formula_one(const fv_call *call, const int64_t *at)
{
    const fv_formula *formula = &call->attrs->formula;
    double x = real_at(call, 0, at);
    for (const fv_term *term = formula->terms; term < formula->terms + formula->count; term++) {
        if (term->operand == FV_TERM_UNARY) {
            x = (float)fv_real_unary(fv_term_function(*term), x);
            continue;
        }
        const double other = term->operand < 0 ? term->alpha : real_at(call, term->operand, at);
        x = (float)fv_real_binary((fv_binary_kind)term->kind, term->swapped ? other : x,
                                  term->swapped ? x : other, true);
    }
    fv_element_set_real(call->output->data, call->output->dtype, at[0], x);
}

void fv_elementwise_reference(const fv_call *call)
{
    each_element(call, call->op == FV_OP_SELECT    ? select_one
                       : call->op == FV_OP_FORMULA ? formula_one
                                                   : recipe_one);
}
