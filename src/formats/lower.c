#include "formats/lower.h"

fv_id fv_lower_chain(fv_node *node)
{
    fv_id result = fv_node_input(node, 0);
    for (int32_t i = 1; i < node->input_count; i++)
        result =
            fv_graph_binary(node->graph, node->rule->attrs.binary.kind, result, node->inputs[i]);
    return result;
}

fv_id fv_lower_first_input(fv_node *node)
{
    return FV_NODE(node->graph, node->rule->op, &node->rule->attrs, fv_node_input(node, 0));
}

fv_id fv_lower_cast(fv_graph *graph, fv_id x, fv_dtype dtype)
{
    return FV_NODE(graph, FV_OP_CAST, &(fv_attrs){.cast = dtype}, x);
}

fv_id fv_lower_sized_slice(fv_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id starts = fv_lower_cast(graph, fv_node_input(node, 1), FV_INT64);
    const fv_id sizes = fv_lower_cast(graph, fv_node_input(node, 2), FV_INT64);
    /* max(size, size * -most) turns -1 into the most that there can be, and leaves the others. */
    const fv_id minus_most = fv_graph_ints(graph, &(int64_t){-FV_MAX_ELEMENTS}, 1);
    const fv_id flipped = fv_graph_binary(graph, FV_MULTIPLY, sizes, minus_most);
    const fv_id lengths = fv_graph_binary(graph, FV_MAXIMUM, sizes, flipped);
    const fv_id ends = fv_graph_binary(graph, FV_ADD, starts, lengths);
    return FV_NODE(graph, FV_OP_SLICE, NULL, fv_node_input(node, 0), starts, ends);
}

fv_id fv_lower_permute(fv_node *node, const int64_t *axes, int32_t rank)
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

fv_id fv_lower_transpose(fv_node *node)
{
    int64_t axes[FV_MAX_RANK];
    return fv_lower_permute(node, axes, fv_node_ints(node, 1, axes, FV_MAX_RANK));
}

fv_id fv_lower_squeeze(fv_node *node, const int64_t *axes, int32_t count)
{
    const fv_id listed = count ? fv_graph_ints(node->graph, axes, count) : FV_NO_VALUE;
    return FV_NODE(node->graph, FV_OP_SQUEEZE, NULL, fv_node_input(node, 0), listed);
}

fv_id fv_lower_stack(fv_node *node, int64_t axis)
{
    fv_id *parts = fv_import_alloc(node->import, (size_t)node->input_count, sizeof *parts);
    if (!parts) return FV_NO_VALUE;
    const fv_id axes = fv_graph_ints(node->graph, &axis, 1);
    for (int32_t i = 0; i < node->input_count; i++)
        parts[i] = FV_NODE(node->graph, FV_OP_UNSQUEEZE, NULL, node->inputs[i], axes);
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, axis)};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, parts, node->input_count);
}

fv_id fv_lower_concat(fv_node *node, int32_t input_count, int64_t axis)
{
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, axis)};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, node->inputs, input_count);
}

fv_id fv_lower_resize(fv_node *node, fv_id x, bool nearest, bool align_corners, bool half_pixel)
{
    if (align_corners && half_pixel)
        return fv_node_decline(node, "with both align_corners and half_pixel_centers");
    fv_attrs attrs = {.resize = {FV_SAMPLE_ASYMMETRIC, FV_LINEAR}};
    if (align_corners) attrs.resize.sampling = FV_SAMPLE_ALIGN_CORNERS;
    if (half_pixel) attrs.resize.sampling = FV_SAMPLE_HALF_PIXEL;
    if (nearest)
        attrs.resize.interpolation =
            align_corners || half_pixel ? FV_NEAREST_HALF_UP : FV_NEAREST_FLOOR;
    return FV_NODE(node->graph, FV_OP_RESIZE, &attrs, x, fv_node_input(node, 1));
}

fv_id fv_lower_per_channel(fv_node *node, fv_binary_kind kind, fv_id x, fv_id vector)
{
    fv_graph *graph = node->graph;
    const int32_t rank = fv_node_rank(node, fv_node_input(node, 0));
    if (rank == 4) {
        const fv_id image = fv_graph_to_channels_last(graph, x);
        return fv_graph_to_channels_first(graph, fv_graph_binary(graph, kind, image, vector));
    }
    if (rank >= 2) {
        const int64_t column[FV_MAX_RANK] = {-1, 1, 1, 1, 1, 1, 1, 1};
        const fv_id dimensions = fv_graph_ints(graph, column, rank - 1);
        return fv_graph_binary(graph, kind, x,
                               FV_NODE(graph, FV_OP_RESHAPE, NULL, vector, dimensions));
    }
    /* With the axes reversed the channels are last but one, whatever the rank turns out to be. */
    const fv_id dimensions = fv_graph_ints(graph, (const int64_t[]){-1, 1}, 2);
    const fv_id column = FV_NODE(graph, FV_OP_RESHAPE, NULL, vector, dimensions);
    const fv_id reversed = FV_NODE(graph, FV_OP_TRANSPOSE, NULL, x);
    return FV_NODE(graph, FV_OP_TRANSPOSE, NULL, fv_graph_binary(graph, kind, reversed, column));
}

fv_affine fv_lower_statistics(fv_graph *graph, fv_id scale, fv_id bias, fv_id mean, fv_id variance,
                              float epsilon)
{
    const fv_id padded = fv_graph_binary(graph, FV_ADD, variance, fv_graph_scalar(graph, epsilon));
    const fv_id inverse = fv_graph_unary(graph, (fv_activation){.kind = FV_ACT_RSQRT}, padded);
    const fv_id factor = fv_graph_binary(graph, FV_MULTIPLY, scale, inverse);
    const fv_id shift = fv_graph_binary(graph, FV_MULTIPLY, mean, factor);
    return (fv_affine){factor, fv_graph_binary(graph, FV_SUBTRACT, bias, shift)};
}
