/* Joins element-wise operators that only feed each other, so that what lies between them is never
 * written to memory. */
#include "core/error.h"
#include "graph/plan/patterns.h"
#include "ops/elementwise/elementwise.h"

#include <string.h>

static bool formula_of(fv_draft *draft, fv_id id, fv_formula *formula)
{
    fv_node *node = &draft->nodes[id];
    if ((node->op != FV_OP_UNARY && node->op != FV_OP_BINARY && node->op != FV_OP_FORMULA) ||
        !fv_match_op(draft, id, node->op))
        return false;
    const fv_call call = fv_draft_call(draft, node);
    return fv_formula_of(&call, formula);
}

/* Has the term take `other` as a number, or from its place among the operands. */
static bool place_operand(const fv_draft *draft, fv_id other, fv_node *joined, fv_term *term)
{
    double number;
    if (fv_match_number(draft, other, &number)) {
        term->operand = FV_TERM_NUMBER;
        term->alpha = (float)number;
        return true;
    }
    term->operand = 0;
    while (term->operand < joined->input_count && joined->inputs[term->operand] != other)
        term->operand++;
    if (term->operand == FV_FORMULA_OPERANDS) return false;
    if (term->operand == joined->input_count) joined->inputs[joined->input_count++] = other;
    return true;
}

/* `joined` starts as the producer of operand `side`, and takes on the node's own terms. */
static bool extend(const fv_draft *draft, const fv_node *node, int32_t side, fv_formula own,
                   fv_node *joined)
{
    fv_formula *formula = &joined->attrs.formula;
    if (formula->count + own.count > FV_FORMULA_TERMS) return false;
    if (node->op == FV_OP_BINARY) {
        own.terms[0].swapped = side;
        if (!place_operand(draft, node->inputs[!side], joined, &own.terms[0])) return false;
    }
    for (int32_t i = 0; i < own.count; i++) formula->terms[formula->count++] = own.terms[i];
    return true;
}

static fv_status join_to_producer(fv_draft *draft, fv_id id, fv_error *err)
{
    fv_node *node = &draft->nodes[id];
    fv_formula own;
    if (!formula_of(draft, id, &own)) return FV_OK;
    for (int32_t side = 0; side < node->input_count; side++) {
        fv_node *earlier = &draft->nodes[node->inputs[side]], joined = *earlier;
        if (earlier->uses != 1 || !fv_shape_equal(&earlier->view.shape, &node->view.shape) ||
            !formula_of(draft, node->inputs[side], &joined.attrs.formula))
            continue;
        fv_id inputs[FV_FORMULA_OPERANDS] = {0};
        joined.inputs =
            memcpy(inputs, earlier->inputs, (size_t)earlier->input_count * sizeof(fv_id));
        if (!extend(draft, node, side, own, &joined)) continue;
        joined.op = FV_OP_FORMULA;
        joined.inputs = fv_region_copy(&draft->passing, inputs, sizeof inputs);
        if (!joined.inputs) return fv_fail_memory(err);
        *earlier = joined;
        fv_node_become(node, earlier);
        break;
    }
    return FV_OK;
}

fv_status fv_draft_join_formulas(fv_draft *draft, fv_error *err)
{
    for (fv_id id = 0; id < draft->count; id++) FV_TRY(join_to_producer(draft, id, err));
    fv_draft_prune(draft);
    return FV_OK;
}
