/* Lowerings of operators that compute. */
#include "formats/lower/lower.h"

fv_id fv_lower_chain(fv_file_node *node)
{
    fv_id result = fv_node_input(node, 0);
    for (int32_t i = 1; i < node->input_count; i++)
        result =
            fv_graph_binary(node->graph, node->rule->attrs.binary.kind, result, node->inputs[i]);
    return result;
}

fv_id fv_lower_times(fv_graph *graph, fv_id x, float factor)
{
    return factor == 1 ? x : fv_graph_binary(graph, FV_MULTIPLY, x, fv_graph_scalar(graph, factor));
}

fv_id fv_lower_resize(fv_file_node *node, fv_interpolation how, bool align_corners, bool half_pixel)
{
    if (align_corners && half_pixel)
        return fv_node_decline(node, "with both align_corners and half_pixel_centers");
    fv_attrs attrs = {.resize = {.interpolation = how,
                                 .cubic_a = half_pixel ? -0.5f : -0.75f,
                                 .excludes_outside = half_pixel,
                                 .rounds_steps = true}};
    const bool nearest = how == FV_NEAREST_FLOOR;
    if (align_corners) attrs.resize.sampling = FV_SAMPLE_ALIGN_CORNERS;
    if (align_corners && nearest) attrs.resize.interpolation = FV_NEAREST_HALF_UP;
    if (half_pixel) attrs.resize.sampling = nearest ? FV_SAMPLE_SHIFTED : FV_SAMPLE_HALF_PIXEL;
    return FV_NODE(node->graph, FV_OP_RESIZE, &attrs, fv_node_input(node, 0),
                   fv_node_input(node, 1));
}

fv_id fv_lower_on_image(fv_file_node *node, bool channels_first, fv_op_kind op,
                        const fv_attrs *attrs, fv_id second, fv_id third)
{
    fv_graph *graph = node->graph;
    fv_id operands[] = {fv_node_input(node, 0), second, third};
    const int32_t rank = fv_node_rank(node, operands[0]);
    if (rank >= 0 && rank != 4) return fv_node_decline(node, "on %d dimensions", rank);
    if (channels_first) operands[0] = fv_graph_to_channels_last(graph, operands[0]);
    const int32_t count = third != FV_NO_VALUE ? 3 : second != FV_NO_VALUE ? 2 : 1;
    const fv_id result = fv_graph_node(graph, op, attrs, operands, count);
    return channels_first ? fv_graph_to_channels_first(graph, result) : result;
}

fv_id fv_lower_per_channel(fv_file_node *node, fv_binary_kind kind, fv_id x, fv_id vector)
{
    fv_graph *graph = node->graph;
    const int32_t rank = fv_node_rank(node, fv_node_input(node, 0));
    if (rank == 4) {
        const fv_id image = fv_graph_to_channels_last(graph, x);
        return fv_graph_to_channels_first(graph, fv_graph_binary(graph, kind, image, vector));
    }
    if (rank == 1) return fv_graph_binary(graph, kind, x, vector); /* of one channel */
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

fv_id fv_lower_batch_norm(fv_file_node *node, bool channels_first, const fv_statistics *stored)
{
    fv_graph *graph = node->graph;
    const fv_id epsilon = fv_graph_scalar(graph, stored->epsilon);
    const fv_id padded = fv_graph_binary(graph, FV_ADD, stored->variance, epsilon);
    const fv_id inverse = fv_graph_unary(graph, (fv_activation){.kind = FV_ACT_RSQRT}, padded);
    const fv_id factor = fv_graph_binary(graph, FV_MULTIPLY, inverse, stored->scale);
    const fv_id shift = fv_graph_binary(graph, FV_MULTIPLY, stored->mean, factor);
    const fv_id offset = fv_graph_binary(graph, FV_SUBTRACT, stored->bias, shift);
    const fv_id x = fv_node_input(node, 0);
    if (!channels_first)
        return fv_graph_binary(graph, FV_ADD, fv_graph_binary(graph, FV_MULTIPLY, x, factor),
                               offset);
    return fv_lower_per_channel(node, FV_ADD, fv_lower_per_channel(node, FV_MULTIPLY, x, factor),
                                offset);
}
