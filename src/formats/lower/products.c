/* Lowerings of matrix products, and the shape arithmetic that they share with convolutions. */
#include "formats/lower/dense.h"
#include "formats/lower/maps.h"

fv_id fv_lower_reshape(fv_graph *graph, fv_id x, fv_id dimensions)
{
    return FV_NODE(graph, FV_OP_RESHAPE, &(fv_attrs){.reshape_keeps_zeros = true}, x, dimensions);
}

fv_id fv_lower_size(fv_graph *graph, fv_id x, int64_t start, int64_t end)
{
    const fv_id dimensions = fv_lower_dimensions(graph, x, start, end);
    return fv_graph_reduce(graph, FV_REDUCE_PRODUCT, dimensions, FV_NO_VALUE, true);
}

fv_id fv_lower_move_axis(fv_graph *graph, fv_id x, int32_t rank, int32_t from, int32_t to)
{
    fv_attrs attrs = {.transpose.rank = rank};
    for (int32_t axis = 0, next = 0; axis < rank; axis++) {
        next += next == from;
        attrs.transpose.axes[axis] = axis == to ? from : next++;
    }
    return FV_NODE(graph, FV_OP_TRANSPOSE, &attrs, x);
}

fv_id fv_lower_product(fv_file_node *node, fv_id a, bool transposes_a, fv_id b, bool transposes_b)
{
    const fv_attrs attrs = {.matmul.transposes = {transposes_a, transposes_b}};
    const fv_id product = FV_NODE(node->graph, FV_OP_MATMUL, &attrs, a, b);
    const int32_t left = fv_node_rank(node, a), right = fv_node_rank(node, b);
    if (left > 0 && right > 0)
        fv_node_set_rank(node, product, (int32_t)fv_max(left, right) - (left == 1 || right == 1));
    return product;
}

fv_id fv_lower_dense(fv_file_node *node, fv_id x, int64_t axis, fv_id weights, bool unit_rows,
                     fv_id bias)
{
    fv_graph *graph = node->graph;
    const int32_t rank = fv_node_rank(node, weights), x_rank = fv_node_rank(node, x);
    if (rank >= 0 && rank != 2) return fv_node_decline(node, "with weights of %d dimensions", rank);
    if (axis != -1) {
        const fv_id outer = fv_lower_dimensions(graph, x, 0, axis);
        const fv_id depth = fv_lower_size(graph, x, axis, FV_TO_THE_END);
        x = fv_lower_reshape(graph, x, FV_JOIN(graph, outer, depth));
        const int64_t kept = axis < 0 ? axis + x_rank : axis;
        if (kept >= 0 && kept < FV_MAX_RANK) fv_node_set_rank(node, x, (int32_t)kept + 1);
    }
    const fv_id product = fv_lower_product(node, x, false, weights, unit_rows);
    return bias == FV_NO_VALUE ? product : fv_graph_binary(graph, FV_ADD, product, bias);
}
