/* Lowerings of operators that only move elements. */
#include "formats/lower/shorthand.h"

fv_id fv_lower_first_input(fv_file_node *node)
{
    return FV_NODE(node->graph, node->rule->op, &node->rule->attrs, fv_node_input(node, 0));
}

fv_id fv_lower_cast(fv_graph *graph, fv_id x, fv_dtype dtype)
{
    return FV_NODE(graph, FV_OP_CAST, &(fv_attrs){.cast = dtype}, x);
}

fv_id fv_lower_int(fv_graph *graph, int64_t value)
{
    return fv_graph_ints(graph, &value, 1);
}

fv_id fv_lower_between(fv_graph *graph, fv_id x, int64_t axis, fv_id start, fv_id end)
{
    return FV_NODE(graph, FV_OP_SLICE, NULL, x, start, end, FV_NO_VALUE, fv_lower_int(graph, axis));
}

fv_id fv_lower_range(fv_graph *graph, fv_id x, int64_t axis, int64_t start, int64_t end)
{
    const fv_id first = fv_lower_int(graph, start);
    return fv_lower_between(graph, x, axis, first, fv_lower_int(graph, end));
}

fv_id fv_lower_dimensions(fv_graph *graph, fv_id x, int64_t start, int64_t end)
{
    const fv_id shape = FV_NODE(graph, FV_OP_SHAPE, &(fv_attrs){.cast = FV_INT64}, x);
    return fv_lower_range(graph, shape, 0, start, end);
}

/* Where the range that holds only `index` ends. */
static int64_t just_after(int64_t index)
{
    return index == -1 || index == FV_TO_THE_END ? FV_TO_THE_END : index + 1;
}

fv_id fv_lower_sized_slice(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id starts = fv_lower_cast(graph, fv_node_input(node, 1), FV_INT64);
    const fv_id sizes = fv_lower_cast(graph, fv_node_input(node, 2), FV_INT64);
    /* max(size, size * -most) turns -1 into the most that there can be, and leaves the others. */
    const fv_id minus_most = fv_lower_int(graph, -FV_MAX_ELEMENTS);
    const fv_id flipped = fv_graph_binary(graph, FV_MULTIPLY, sizes, minus_most);
    const fv_id lengths = fv_graph_binary(graph, FV_MAXIMUM, sizes, flipped);
    const fv_id ends = fv_graph_binary(graph, FV_ADD, starts, lengths);
    return FV_NODE(graph, FV_OP_SLICE, NULL, fv_node_input(node, 0), starts, ends);
}

fv_id fv_lower_permute(fv_file_node *node, const int64_t *axes, int32_t rank)
{
    fv_attrs attrs = {.transpose.rank = rank};
    uint32_t seen = 0;
    for (int32_t i = 0; i < rank; i++) {
        const int64_t axis = axes[i] < 0 ? axes[i] + rank : axes[i];
        if (axis < 0 || axis >= rank || seen >> axis & 1)
            return fv_node_decline(node, "with axes that are not a permutation");
        seen |= 1u << axis;
        attrs.transpose.axes[i] = (int32_t)axis;
    }
    return FV_NODE(node->graph, FV_OP_TRANSPOSE, &attrs, fv_node_input(node, 0));
}

fv_id fv_lower_transpose(fv_file_node *node)
{
    if (!fv_node_stored(node, INPUT(1), &(fv_view){0})) return PLAIN(PERMUTE, INPUT(0), INPUT(1));
    int64_t axes[FV_MAX_RANK];
    return fv_lower_permute(node, axes, fv_node_ints(node, 1, axes, FV_MAX_RANK));
}

fv_id fv_lower_squeeze(fv_file_node *node, const int64_t *axes, int32_t count)
{
    const fv_id listed = count ? fv_graph_ints(node->graph, axes, count) : FV_NO_VALUE;
    return FV_NODE(node->graph, FV_OP_SQUEEZE, NULL, fv_node_input(node, 0), listed);
}

fv_id fv_lower_stack(fv_file_node *node, int64_t axis)
{
    const fv_id axes = LIST(axis);
    for (int32_t i = 0; i < node->input_count; i++)
        node->inputs[i] = PLAIN(UNSQUEEZE, node->inputs[i], axes);
    return fv_lower_concat(node, node->input_count, axis);
}

fv_id fv_lower_concat(fv_file_node *node, int32_t input_count, int64_t axis)
{
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, axis)};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, node->inputs, input_count);
}

fv_id fv_lower_pick(fv_graph *graph, fv_id x, int64_t axis, int64_t index)
{
    const fv_id one = fv_lower_range(graph, x, axis, index, just_after(index));
    return FV_NODE(graph, FV_OP_SQUEEZE, NULL, one, fv_lower_int(graph, axis));
}

fv_id fv_lower_unstack(fv_file_node *node, int64_t axis)
{
    for (int32_t i = 0; i < node->output_count; i++)
        node->outputs[i] = fv_lower_pick(node->graph, INPUT(0), axis, i);
    return node->outputs[0];
}

static fv_id length_along(fv_file_node *node, fv_id x, fv_id axis)
{
    return FV_NODE(node->graph, FV_OP_GATHER, &(fv_attrs){.index.wraps = true}, SHAPE_OF(x), axis);
}

/* `sizes` has one for each output, or is FV_NO_VALUE for even shares. */
static fv_id split_by_computed(fv_file_node *node, fv_id x, fv_id axis, fv_id sizes)
{
    const fv_id length = length_along(node, x, axis), count = LIST(node->output_count);
    fv_id start = LIST(0), share = FV_NO_VALUE;
    if (sizes == FV_NO_VALUE) {
        share = OVER(PLUS(length, LIST(node->output_count - 1)), count);
    } else {
        const fv_id given = RESHAPE(AS_INT64(sizes), count), known = COMBINE(MAXIMUM, given, start);
        const fv_id rest = MINUS(length, REDUCE(SUM, known, FV_NO_VALUE));
        sizes = PLAIN(SELECT, COMBINE(LESS, given, start), rest, given);
    }
    for (int32_t i = 0; i < node->output_count; i++) {
        if (sizes != FV_NO_VALUE) share = fv_lower_range(node->graph, sizes, 0, i, i + 1);
        const fv_id end = PLUS(start, share);
        node->outputs[i] = PLAIN(SLICE, x, start, end, FV_NO_VALUE, axis);
        start = end;
    }
    return node->outputs[0];
}

static fv_id split_by_known(fv_file_node *node, fv_id x, fv_id axis, const fv_view *sizes)
{
    int64_t rest = 0, open_ended = 0; /* the sum of the sizes to come; how many of all are -1 */
    bool fits = fv_shape_elements(&sizes->shape) == node->output_count;
    for (int32_t i = 0; fits && i < node->output_count; i++) {
        const int64_t size = fv_view_get_int(sizes, i);
        open_ended += size == -1;
        fits = size >= -1 && size <= FV_MAX_ELEMENTS && open_ended <= 1;
        if (fits) rest += fv_max(size, 0);
    }
    if (!fits) return fv_node_decline(node, "with sizes that do not fit its outputs");
    bool from_back = false;
    for (int64_t i = 0, start = 0, end; i < node->output_count; i++, start = end) {
        const int64_t size = fv_view_get_int(sizes, i);
        rest -= fv_max(size, 0);
        from_back |= size == -1;
        end = !from_back ? start + size : rest ? -rest : FV_TO_THE_END;
        node->outputs[i] = PLAIN(SLICE, x, LIST(start), LIST(end), FV_NO_VALUE, axis);
    }
    return node->outputs[0];
}

fv_id fv_lower_split_by(fv_file_node *node, fv_id x, fv_id axis, fv_id sizes)
{
    fv_view stored;
    return fv_node_stored(node, sizes, &stored) ? split_by_known(node, x, axis, &stored)
                                                : split_by_computed(node, x, axis, sizes);
}

fv_id fv_lower_split(fv_file_node *node, fv_id x, int64_t axis, const int64_t *sizes, size_t count)
{
    const fv_id listed = count ? fv_graph_ints(node->graph, sizes, (int32_t)count) : FV_NO_VALUE;
    return fv_lower_split_by(node, x, LIST(axis), listed);
}

fv_id fv_lower_axis_split(fv_file_node *node)
{
    return fv_lower_split_by(node, INPUT(1), INPUT(0), FV_NO_VALUE);
}

fv_id fv_lower_sized_split(fv_file_node *node)
{
    return fv_lower_split_by(node, INPUT(0), INPUT(2), INPUT(1));
}
