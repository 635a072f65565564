/* Finds the operators that exporters write as several, and simpler forms of others. */
#include "graph/plan/patterns.h"

#include "core/arith.h"
#include "core/error.h"

const fv_node *fv_match_op(const fv_draft *draft, fv_id id, fv_op_kind op)
{
    if (id == FV_NO_VALUE) return NULL;
    const fv_node *node = &draft->nodes[id];
    return node->role == FV_ROLE_COMPUTED && node->op == op && node->view.dtype == FV_FLOAT32 &&
                   draft->nodes[node->inputs[0]].view.dtype == FV_FLOAT32
               ? node
               : NULL;
}

fv_id fv_match_unary(const fv_draft *draft, fv_id id, fv_activation_kind kind)
{
    const fv_node *node = fv_match_op(draft, id, FV_OP_UNARY);
    return node && node->attrs.unary.kind == kind ? node->inputs[0] : FV_NO_VALUE;
}

const fv_id *fv_match_binary(const fv_draft *draft, fv_id id, fv_binary_kind kind)
{
    static const fv_id neither[] = {FV_NO_VALUE, FV_NO_VALUE};
    const fv_node *node = fv_match_op(draft, id, FV_OP_BINARY);
    return node && node->attrs.binary.kind == kind &&
                   node->attrs.binary.activation.kind == FV_ACT_NONE
               ? node->inputs
               : neither;
}

fv_id fv_match_other(const fv_draft *draft, fv_id id, fv_binary_kind kind, fv_id known)
{
    const fv_id *pair = fv_match_binary(draft, id, kind);
    return pair[0] == known ? pair[1] : pair[1] == known ? pair[0] : FV_NO_VALUE;
}

bool fv_match_number(const fv_draft *draft, fv_id id, double *number)
{
    if (id == FV_NO_VALUE || draft->nodes[id].role != FV_ROLE_CONSTANT ||
        fv_shape_elements(&draft->nodes[id].view.shape) != 1)
        return false;
    *number = fv_view_get(&draft->nodes[id].view, 0);
    return true;
}

static void simplify_power(fv_draft *draft, fv_id id)
{
    static const struct {
        double exponent;
        fv_activation_kind kind;
    } powers[] = {{2, FV_ACT_SQUARE},   {3, FV_ACT_CUBE},        {0.5, FV_ACT_SQRT},
                  {-0.5, FV_ACT_RSQRT}, {-1, FV_ACT_RECIPROCAL}, {1, FV_ACT_NONE}};
    fv_node *node = &draft->nodes[id];
    const fv_id *factors = fv_match_binary(draft, id, FV_MULTIPLY);
    double exponent = 2;
    if ((factors[0] == FV_NO_VALUE || factors[0] != factors[1]) &&
        !fv_match_number(draft, fv_match_binary(draft, id, FV_POWER)[1], &exponent))
        return;
    if (!fv_shape_equal(&node->view.shape, &draft->nodes[node->inputs[0]].view.shape)) return;
    for (size_t i = 0; i < FV_COUNT_OF(powers); i++) {
        if (powers[i].exponent != exponent) continue;
        node->op = FV_OP_UNARY;
        node->attrs.unary = (fv_activation){.kind = powers[i].kind};
        node->input_count = 1;
    }
}

/* Whether a transpose moves only axes of one element. */
static bool keeps_order(const fv_draft *draft, const fv_node *transpose)
{
    const fv_transpose_attrs *order = &transpose->attrs.transpose;
    const fv_shape *x = &draft->nodes[transpose->inputs[0]].view.shape;
    for (int32_t i = 0, last = -1; i < order->rank; i++) {
        const int32_t axis = (order->axes[i] + x->rank) % x->rank;
        if (x->dims[axis] == 1) continue;
        if (axis < last) return false;
        last = axis;
    }
    return order->rank > 0;
}

/* Arithmetic broadcasts by itself. */
static void skip_expansion(const fv_draft *draft, fv_node *binary)
{
    for (int side = 0; side < 2; side++) {
        const fv_node *expanded = fv_match_op(draft, binary->inputs[side], FV_OP_EXPAND);
        const fv_shape *other = &draft->nodes[binary->inputs[!side]].view.shape;
        if (expanded && fv_shape_equal(other, &binary->view.shape))
            binary->inputs[side] = expanded->inputs[0];
    }
}

/* The gradient of a broadcast is a sum, which often turns out to be over nothing. */
static void drop_idle_sum(const fv_draft *draft, fv_node *sum)
{
    const fv_shape *x = &draft->nodes[sum->inputs[0]].view.shape;
    if (sum->attrs.reduce.kind != FV_REDUCE_SUM ||
        fv_shape_elements(x) != fv_shape_elements(&sum->view.shape))
        return;
    sum->op = FV_OP_IDENTITY;
    sum->input_count = 1;
}

static void simplify(fv_draft *draft, fv_id id)
{
    fv_node *node = &draft->nodes[id];
    if (node->op == FV_OP_CAST_LIKE) {
        node->op = FV_OP_CAST;
        node->attrs.cast = node->view.dtype;
        node->input_count = 1;
    }
    for (int32_t i = 0; i < node->input_count; i++) {
        const fv_node *needless = fv_match_op(draft, node->inputs[i], FV_OP_CAST);
        if (needless) node->inputs[i] = needless->inputs[0];
    }
    if (node->op == FV_OP_TRANSPOSE && keeps_order(draft, node)) node->op = FV_OP_IDENTITY;
    if (node->op == FV_OP_REDUCE) drop_idle_sum(draft, node);
    if (node->op == FV_OP_BINARY) skip_expansion(draft, node);
    simplify_power(draft, id);
}

fv_status fv_draft_recognise(fv_draft *draft, fv_error *err)
{
    for (fv_id id = 0; id < draft->count; id++)
        if (draft->nodes[id].role == FV_ROLE_COMPUTED) simplify(draft, id);
    /* Backwards, so that a pattern is seen whole before any part of it is replaced. */
    for (fv_id id = draft->count - 1; id >= 0; id--) {
        if (!fv_match_op(draft, id, FV_OP_BINARY)) continue;
        fv_recognise_gate(draft, id);
        FV_TRY(fv_recognise_layer_norm(draft, id, err));
    }
    fv_draft_prune(draft);
    for (fv_id id = 0; id < draft->count; id++) fv_join_layer_norm(draft, id);
    fv_draft_prune(draft);
    return FV_OK;
}
