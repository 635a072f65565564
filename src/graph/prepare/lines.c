/* Reductions, running sums and normalisations on a tensor whose transpose has been put off. */
#include "graph/prepare/prepare.h"
#include "ops/reduce/reduce.h"

/* The axes that the node works along, as they are before the transpose; 0 if that is not known. */
static uint32_t axes_before(const fv_builder *builder, const fv_value *node, const fv_id *inputs,
                            const fv_transpose_attrs *order)
{
    fv_view operands[2] = {{.dtype = FV_FLOAT32, .shape.rank = order->rank}}, output;
    if (node->input_count > 2) return 0;
    if (node->input_count == 2 && inputs[1] != FV_NO_VALUE) {
        operands[1] = fv_constant_view(builder->graph, inputs[1]);
        if (!operands[1].dtype) return 0;
    }
    for (int axis = 0; axis < order->rank; axis++) operands[0].shape.dims[axis] = 1;
    const fv_call call = {node->op, &node->attrs, operands, fv_op_of(node->op)->operands, &output};
    if (fv_call_infer(&call, NULL) != FV_OK) return 0;
    const uint32_t after = fv_call_axes(&call);
    uint32_t before = 0;
    for (int axis = 0; axis < order->rank; axis++)
        before |= (after >> axis & 1) << order->axes[axis];
    return before;
}

static fv_transpose_attrs without_axes(const fv_transpose_attrs *order, uint32_t gone)
{
    fv_transpose_attrs rest = {0};
    bool moves = false;
    for (int i = 0; i < order->rank; i++) {
        const int32_t axis = order->axes[i];
        if (gone >> axis & 1) continue;
        rest.axes[rest.rank] = axis - __builtin_popcount(gone & ((1u << axis) - 1));
        moves |= rest.axes[rest.rank] != rest.rank;
        rest.rank++;
    }
    return moves ? rest : (fv_transpose_attrs){0};
}

bool fv_lines_move_before(fv_builder *builder, const fv_value *node, fv_transpose_attrs *order,
                          fv_attrs *attrs, fv_id *inputs)
{
    const uint32_t axes = axes_before(builder, node, inputs, order);
    int64_t listed[FV_MAX_RANK];
    int32_t count = 0;
    for (int axis = 0; axis < order->rank; axis++)
        if (axes >> axis & 1) listed[count++] = axis;
    const bool any_order = node->op == FV_OP_REDUCE && attrs->reduce.kind < FV_REDUCE_ARG_MAXIMUM;
    if (!count || (count > 1 && !any_order)) return false;
    if (node->op == FV_OP_SOFTMAX) {
        attrs->softmax.axis = (int32_t)listed[0];
        attrs->softmax.onward = false;
    } else if (node->op == FV_OP_LRN) {
        attrs->lrn.axis = (int32_t)listed[0];
    } else if (node->input_count == 2) {
        inputs[1] = fv_graph_ints(builder->graph, listed, count);
    } else {
        return false;
    }
    if (node->op != FV_OP_REDUCE) return true;
    attrs->reduce.axes = FV_AXES_LISTED;
    if (!attrs->reduce.keeps_axes) *order = without_axes(order, axes);
    return true;
}
