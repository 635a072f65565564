/* Lowerings of operators that only move elements. */
#include "formats/lower/lower.h"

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
    int64_t axes[FV_MAX_RANK];
    return fv_lower_permute(node, axes, fv_node_ints(node, 1, axes, FV_MAX_RANK));
}

fv_id fv_lower_squeeze(fv_file_node *node, const int64_t *axes, int32_t count)
{
    const fv_id listed = count ? fv_graph_ints(node->graph, axes, count) : FV_NO_VALUE;
    return FV_NODE(node->graph, FV_OP_SQUEEZE, NULL, fv_node_input(node, 0), listed);
}

/* Overwrites `parts`. */
static fv_id stack(fv_file_node *node, fv_id *parts, int32_t count, int64_t axis)
{
    const fv_id axes = fv_lower_int(node->graph, axis);
    for (int32_t i = 0; i < count; i++)
        parts[i] = FV_NODE(node->graph, FV_OP_UNSQUEEZE, NULL, parts[i], axes);
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, axis)};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, parts, count);
}

fv_id fv_lower_stack(fv_file_node *node, int64_t axis)
{
    return stack(node, node->inputs, node->input_count, axis);
}

fv_id fv_lower_concat(fv_file_node *node, int32_t input_count, int64_t axis)
{
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, axis)};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, node->inputs, input_count);
}

static fv_id pick(fv_file_node *node, int64_t axis, int64_t index)
{
    fv_graph *graph = node->graph;
    const fv_id one = fv_lower_range(graph, fv_node_input(node, 0), axis, index, just_after(index));
    return FV_NODE(graph, FV_OP_SQUEEZE, NULL, one, fv_lower_int(graph, axis));
}

fv_id fv_lower_unstack(fv_file_node *node, int64_t axis)
{
    for (int32_t i = 0; i < node->output_count; i++) node->outputs[i] = pick(node, axis, i);
    return node->outputs[0];
}

fv_id fv_lower_gather(fv_file_node *node, int64_t axis)
{
    int64_t indices[FV_MAX_RANK];
    const int32_t count = fv_node_ints(node, 1, indices, FV_MAX_RANK);
    const int32_t rank = fv_node_rank(node, fv_node_input(node, 1));
    if (count < 1 || rank < 0 || rank > 1) return fv_node_decline(node, "with a table of indices");
    fv_id parts[FV_MAX_RANK];
    for (int32_t i = 0; i < count; i++) parts[i] = pick(node, axis, indices[i]);
    return rank ? stack(node, parts, count, axis) : parts[0];
}

static fv_id split_evenly(fv_file_node *node, fv_id x, int64_t axis)
{
    fv_graph *graph = node->graph;
    const fv_id length = fv_lower_dimensions(graph, x, axis, just_after(axis));
    const fv_id padded =
        fv_graph_binary(graph, FV_ADD, length, fv_lower_int(graph, node->output_count - 1));
    const fv_id share =
        fv_graph_binary(graph, FV_DIVIDE, padded, fv_lower_int(graph, node->output_count));
    fv_id start = fv_lower_int(graph, 0);
    for (int32_t i = 0; i < node->output_count; i++) {
        const fv_id end = fv_graph_binary(graph, FV_ADD, start, share);
        node->outputs[i] = fv_lower_between(graph, x, axis, start, end);
        start = end;
    }
    return node->outputs[0];
}

fv_id fv_lower_split(fv_file_node *node, fv_id x, int64_t axis, const int64_t *sizes, size_t count)
{
    if (!count) return split_evenly(node, x, axis);
    int64_t rest = 0, open_ended = 0; /* the sum of the sizes to come; how many of all are -1 */
    bool fits = count == (size_t)node->output_count;
    for (size_t i = 0; fits && i < count; i++) {
        open_ended += sizes[i] == -1;
        fits = sizes[i] >= -1 && sizes[i] <= FV_MAX_ELEMENTS && open_ended <= 1;
        if (fits) rest += fv_max(sizes[i], 0);
    }
    if (!fits) return fv_node_decline(node, "with sizes that do not fit its outputs");
    bool from_back = false;
    for (int64_t i = 0, start = 0, end; i < node->output_count; i++, start = end) {
        rest -= fv_max(sizes[i], 0);
        from_back |= sizes[i] == -1;
        end = !from_back ? start + sizes[i] : rest ? -rest : FV_TO_THE_END;
        node->outputs[i] = fv_lower_range(node->graph, x, axis, start, end);
    }
    return node->outputs[0];
}

fv_id fv_lower_axis_split(fv_file_node *node)
{
    return split_evenly(node, fv_node_input(node, 1), fv_node_int(node, 0));
}

fv_id fv_lower_sized_split(fv_file_node *node)
{
    int64_t *sizes = fv_import_alloc(node->import, (size_t)node->output_count, sizeof *sizes);
    if (!sizes) return FV_NO_VALUE;
    const int32_t count = fv_node_ints(node, 1, sizes, node->output_count);
    return fv_lower_split(node, fv_node_input(node, 0), fv_node_int(node, 2), sizes, (size_t)count);
}
