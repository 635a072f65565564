/* Channels-first files wrap each spatial operator in transposes. A transpose is put off for as
 * long as the operators after it can work on the other order, so that it meets its inverse and
 * both vanish. */
#include "core/error.h"
#include "graph/prepare/prepare.h"
#include "ops/move/move.h"

#include <stdlib.h>
#include <string.h>

enum { PAD_AMOUNTS = 1, SLICE_AXES = 4, RESIZE_AXES = 2 };

fv_deferred fv_deferred_of(fv_id plain)
{
    return (fv_deferred){.base = plain, .settled = plain};
}

static fv_id transpose(fv_builder *builder, fv_id x, const fv_transpose_attrs *order)
{
    return fv_build(builder, FV_OP_TRANSPOSE, &(fv_attrs){.transpose = *order}, &x, 1);
}

fv_id fv_settle(fv_builder *builder, fv_deferred *x)
{
    if (x->settled == FV_NO_VALUE) x->settled = transpose(builder, x->base, &x->order);
    return x->settled;
}

static bool is_permutation(const fv_transpose_attrs *order)
{
    if (order->rank < 1 || order->rank > FV_MAX_RANK) return false;
    uint32_t seen = 0;
    for (int i = 0; i < order->rank; i++)
        if (order->axes[i] >= 0 && order->axes[i] < order->rank) seen |= 1u << order->axes[i];
    return seen == (1u << order->rank) - 1;
}

fv_deferred fv_defer_transpose(fv_builder *builder, fv_deferred *x, const fv_transpose_attrs *order)
{
    if (!is_permutation(order) || (x->order.rank && x->order.rank != order->rank) ||
        fv_constant_view(builder->graph, x->base).dtype)
        return fv_deferred_of(transpose(builder, fv_settle(builder, x), order));
    fv_deferred result = {x->base, FV_NO_VALUE, .order.rank = order->rank};
    bool cancels = true;
    for (int i = 0; i < order->rank; i++) {
        result.order.axes[i] = x->order.rank ? x->order.axes[order->axes[i]] : order->axes[i];
        cancels &= result.order.axes[i] == i;
    }
    return cancels ? fv_deferred_of(x->base) : result;
}

static fv_transpose_attrs inverse_of(const fv_transpose_attrs *order)
{
    fv_transpose_attrs inverse = {.rank = order->rank};
    for (int i = 0; i < order->rank; i++) inverse.axes[order->axes[i]] = i;
    return inverse;
}

/* A constant, broadcast to that rank. */
static fv_id with_rank(fv_graph *graph, const fv_view *constant, int32_t rank)
{
    fv_shape shape = {.rank = rank};
    const int missing = rank - constant->shape.rank;
    for (int i = 0; i < rank; i++)
        shape.dims[i] = i < missing ? 1 : constant->shape.dims[i - missing];
    return fv_graph_constant(graph, constant->dtype, &shape, constant->data);
}

/* Such as the gate of squeeze-and-excite, from a dense layer. Turning it is cheaper than turning
 * the image, which the next convolution would turn back. */
static bool can_follow_image(const fv_value *node, const fv_deferred *x,
                             const fv_transpose_attrs *order)
{
    const fv_transpose_attrs to_channels_first = {4, {0, 3, 1, 2}};
    return node->op == FV_OP_BINARY && !x->order.rank && x->rank == order->rank &&
           !memcmp(order, &to_channels_first, sizeof *order);
}

/* For operators whose operands all lie as their result does. */
static bool align_operands(fv_builder *builder, const fv_value *node, const fv_deferred *values,
                           const fv_transpose_attrs *order, fv_id *inputs)
{
    const fv_transpose_attrs inverse = inverse_of(order);
    for (int32_t i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == FV_NO_VALUE) return false;
        const fv_deferred *x = &values[node->inputs[i]];
        const fv_view constant = fv_constant_view(builder->graph, x->base);
        const int least_rank = node->op == FV_OP_CONCAT ? order->rank : 0;
        if (!memcmp(&x->order, order, sizeof *order)) continue;
        if (constant.dtype && constant.shape.rank >= least_rank &&
            constant.shape.rank <= order->rank)
            inputs[i] = with_rank(builder->graph, &constant, order->rank);
        else if (constant.dtype || !can_follow_image(node, x, order))
            return false;
        inputs[i] = transpose(builder, inputs[i], &inverse);
    }
    return true;
}

static bool reorder_axis(const fv_transpose_attrs *order, int64_t *axis)
{
    if (*axis < -order->rank || *axis >= order->rank) return false;
    *axis = order->axes[(*axis + order->rank) % order->rank];
    return true;
}

static bool reorder_amounts(fv_graph *graph, const fv_transpose_attrs *order, fv_id *amounts)
{
    const fv_view given = fv_constant_view(graph, *amounts);
    if (!given.dtype || fv_shape_elements(&given.shape) != 2 * (int64_t)order->rank) return false;
    int64_t moved[2 * FV_MAX_RANK];
    for (int i = 0; i < order->rank; i++)
        for (int side = 0; side < 2; side++)
            moved[side * order->rank + order->axes[i]] = fv_pad_amount(&given, i, side);
    *amounts = fv_graph_ints(graph, moved, 2 * order->rank);
    return true;
}

static bool reorder_axes(fv_graph *graph, const fv_transpose_attrs *order, fv_id *axes)
{
    const fv_view given = fv_constant_view(graph, *axes);
    const int32_t count = (int32_t)fv_shape_elements(&given.shape);
    if (!given.dtype || count > order->rank) return false;
    int64_t moved[FV_MAX_RANK];
    for (int32_t i = 0; i < count; i++) {
        moved[i] = fv_view_get_int(&given, i);
        if (!reorder_axis(order, &moved[i])) return false;
    }
    *axes = fv_graph_ints(graph, moved, count);
    return true;
}

static bool only_first_is_deferred(const fv_value *node, const fv_deferred *values)
{
    for (int32_t i = 1; i < node->input_count; i++)
        if (node->inputs[i] != FV_NO_VALUE && values[node->inputs[i]].order.rank) return false;
    return true;
}

/* Turns `attrs` and `inputs`, which start as the bases, into those of the node as it would be
 * before the transpose, and `order` into what its result then needs. */
static bool move_before(fv_builder *builder, const fv_value *node, const fv_deferred *values,
                        fv_transpose_attrs *order, fv_attrs *attrs, fv_id *inputs)
{
    switch (node->op) {
    case FV_OP_UNARY:
    case FV_OP_CAST:
    case FV_OP_BINARY: return align_operands(builder, node, values, order, inputs);
    case FV_OP_SELECT:
        return !attrs->select_picks_rows && align_operands(builder, node, values, order, inputs);
    case FV_OP_CAST_LIKE:
        return node->inputs[0] != FV_NO_VALUE &&
               !memcmp(&values[node->inputs[0]].order, order, sizeof *order);
    case FV_OP_SOFTMAX:
    case FV_OP_LRN:
    case FV_OP_SCAN:
    case FV_OP_REDUCE:
        return node->inputs[0] != FV_NO_VALUE && only_first_is_deferred(node, values) &&
               fv_lines_move_before(builder, node, order, attrs, inputs);
    case FV_OP_CONCAT: {
        int64_t axis = attrs->concat_axis;
        if (!reorder_axis(order, &axis)) return false;
        attrs->concat_axis = (int32_t)axis;
        return align_operands(builder, node, values, order, inputs);
    }
    case FV_OP_RESIZE:
        if (node->input_count <= RESIZE_AXES || !only_first_is_deferred(node, values)) return false;
        if (inputs[RESIZE_AXES] == FV_NO_VALUE && attrs->resize.every_axis)
            inputs[RESIZE_AXES] = fv_graph_ints(
                builder->graph, (const int64_t[]){0, 1, 2, 3, 4, 5, 6, 7}, order->rank);
        return reorder_axes(builder->graph, order, &inputs[RESIZE_AXES]);
    case FV_OP_EXTEND:
    case FV_OP_PAD:
        return node->input_count > PAD_AMOUNTS && only_first_is_deferred(node, values) &&
               reorder_amounts(builder->graph, order, &inputs[PAD_AMOUNTS]);
    case FV_OP_SLICE:
        return node->input_count > SLICE_AXES && only_first_is_deferred(node, values) &&
               reorder_axes(builder->graph, order, &inputs[SLICE_AXES]);
    default: return false;
    }
}

static fv_deferred build_with(fv_builder *builder, const fv_value *node, fv_deferred *values,
                              fv_id *inputs)
{
    fv_transpose_attrs order = {0};
    for (int32_t i = 0; i < node->input_count; i++) {
        const fv_id id = node->inputs[i];
        inputs[i] = id == FV_NO_VALUE ? id : values[id].base;
        if (id != FV_NO_VALUE && !order.rank) order = values[id].order;
    }
    fv_attrs attrs = node->attrs;
    if (order.rank && move_before(builder, node, values, &order, &attrs, inputs)) {
        const fv_id base = fv_build(builder, node->op, &attrs, inputs, node->input_count);
        return (fv_deferred){base, order.rank ? FV_NO_VALUE : base, .order = order};
    }
    for (int32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != FV_NO_VALUE)
            inputs[i] = fv_settle(builder, &values[node->inputs[i]]);
    if (node->op == FV_OP_PAD && node->input_count > PAD_AMOUNTS) {
        const fv_id dilated = fv_build_dilated(builder, inputs[0], inputs[PAD_AMOUNTS]);
        if (dilated != FV_NO_VALUE) return fv_deferred_of(dilated);
    }
    return fv_deferred_of(fv_build(builder, node->op, &node->attrs, inputs, node->input_count));
}

fv_deferred fv_build_deferred(fv_builder *builder, const fv_value *node, fv_deferred *values)
{
    if (node->input_count == 1 && node->inputs[0] != FV_NO_VALUE) {
        fv_deferred *x = &values[node->inputs[0]];
        if (node->op == FV_OP_IDENTITY) return *x;
        if (node->op == FV_OP_TRANSPOSE)
            return fv_defer_transpose(builder, x, &node->attrs.transpose);
    }
    fv_deferred result = fv_deferred_of(FV_NO_VALUE);
    fv_id *inputs = calloc((size_t)node->input_count + 1, sizeof *inputs);
    if (inputs)
        result = build_with(builder, node, values, inputs);
    else
        builder->status = fv_fail_memory(builder->err);
    free(inputs);
    return result;
}
