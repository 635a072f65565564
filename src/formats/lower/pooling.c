/* Pooling over one, two or three axes, by the operator for two. Both a maximum and an average can
 * be taken over the planes first, and then through them. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"

fv_id fv_lower_turn(fv_file_node *node, fv_id x, int32_t rank, bool to_channels_last)
{
    if (rank < 0) {
        const fv_id end = fv_lower_rank(node, x), last = MINUS(end, LIST(1));
        const fv_id order =
            to_channels_last ? PLAIN(CONCAT, LIST(0), PLAIN(RANGE, LIST(2), end, LIST(1)), LIST(1))
                             : PLAIN(CONCAT, LIST(0, -1), PLAIN(RANGE, LIST(1), last, LIST(1)));
        return PLAIN(PERMUTE, x, order);
    }
    fv_attrs attrs = {.transpose.rank = rank};
    for (int32_t i = 1; i < rank; i++)
        attrs.transpose.axes[i] = 1 + (to_channels_last ? i : i + rank - 3) % (rank - 1);
    return FV_NODE(node->graph, FV_OP_TRANSPOSE, &attrs, x);
}

static fv_id pooled(fv_file_node *node, fv_id x, const fv_pool_attrs *attrs)
{
    return FV_NODE(node->graph, FV_OP_POOL, &(fv_attrs){.pool = *attrs}, x);
}

static fv_id pool_volume(fv_file_node *node, fv_id x, const fv_pool_index_attrs *attrs)
{
    fv_graph *graph = node->graph;
    const fv_id outer = fv_lower_dimensions(graph, x, 0, 2);
    const fv_id inner = fv_lower_dimensions(graph, x, 2, FV_TO_THE_END);
    const fv_id planes = pooled(node, RESHAPE(x, PLAIN(CONCAT, LIST(-1), inner)), &attrs->plane);
    const fv_id plane = fv_lower_dimensions(graph, planes, 1, 4);
    const fv_id channels = fv_lower_range(graph, plane, 0, 2, 3);
    const fv_id piles =
        pooled(node, RESHAPE(planes, PLAIN(CONCAT, outer, LIST(-1), channels)), &attrs->depth);
    return RESHAPE(piles, PLAIN(CONCAT, fv_lower_dimensions(graph, piles, 0, 2), plane));
}

static fv_id in_file_order(fv_file_node *node, fv_id y, int32_t axes, bool channels_first)
{
    if (channels_first) y = fv_lower_turn(node, y, axes == 3 ? 5 : 4, false);
    if (axes == 1) y = PLAIN(SQUEEZE, y, LIST(1 + channels_first));
    fv_node_set_rank(node, y, axes + 2);
    return y;
}

fv_id fv_lower_pool(fv_file_node *node, fv_id x, int32_t axes, bool channels_first,
                    const fv_pool_index_attrs *attrs)
{
    const int32_t rank = fv_node_rank(node, INPUT(0));
    if (axes < 1 || axes > 3) return fv_node_decline(node, "over %d axes", axes);
    if (rank >= 0 && rank != axes + 2) return fv_node_decline(node, "on %d dimensions", rank);
    if (axes == 1) x = PLAIN(UNSQUEEZE, x, LIST(1 + channels_first));
    if (channels_first) x = fv_lower_turn(node, x, axes == 3 ? 5 : 4, true);
    if (node->output_count > 1) {
        const fv_id places =
            FV_NODE(node->graph, FV_OP_POOL_INDEX, &(fv_attrs){.pool_index = *attrs}, x);
        node->outputs[1] = in_file_order(node, places, axes, channels_first);
    }
    const fv_id y = axes == 3 ? pool_volume(node, x, attrs) : pooled(node, x, &attrs->plane);
    return in_file_order(node, y, axes, channels_first);
}
