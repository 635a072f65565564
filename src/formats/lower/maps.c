#include "formats/lower/maps.h"

fv_id fv_graph_apply(fv_graph *graph, fv_activation_kind kind, fv_id x)
{
    return fv_graph_unary(graph, (fv_activation){.kind = kind}, x);
}

fv_id fv_graph_with(fv_graph *graph, fv_binary_kind kind, fv_id x, float number)
{
    return fv_graph_binary(graph, kind, x, fv_graph_scalar(graph, number));
}

fv_id fv_graph_reduce(fv_graph *graph, fv_reduction kind, fv_id x, fv_id axes, bool keeps_axes)
{
    const fv_attrs attrs = {.reduce = {.kind = kind, .keeps_axes = keeps_axes}};
    return FV_NODE(graph, FV_OP_REDUCE, &attrs, x, axes);
}

fv_id fv_lower_reduce_from(fv_graph *graph, fv_reduction kind, fv_id x, int64_t axis,
                           fv_axes_meaning meaning)
{
    const fv_attrs attrs = {.reduce = {.kind = kind, .keeps_axes = true, .axes = meaning}};
    return FV_NODE(graph, FV_OP_REDUCE, &attrs, x, fv_lower_int(graph, axis));
}

/* Whether a bound is absent, or one stored float, which other operators can take on. */
static bool is_plain_bound(const fv_file_node *node, fv_id bound, float *number)
{
    fv_view stored;
    if (bound == FV_NO_VALUE) return true;
    if (!fv_node_stored(node, bound, &stored) || fv_shape_elements(&stored.shape) != 1 ||
        (stored.dtype != FV_FLOAT32 && stored.dtype != FV_FLOAT16))
        return false;
    *number = (float)fv_view_get(&stored, 0);
    return true;
}

fv_id fv_lower_clip(fv_file_node *node, fv_id x, fv_id low, fv_id high)
{
    fv_activation range = {FV_ACT_CLIP, -INFINITY, INFINITY};
    if (is_plain_bound(node, low, &range.alpha) && is_plain_bound(node, high, &range.beta))
        return fv_graph_unary(node->graph, range, x);
    if (low != FV_NO_VALUE) x = fv_graph_binary(node->graph, FV_MAXIMUM, x, low);
    return high == FV_NO_VALUE ? x : fv_graph_binary(node->graph, FV_MINIMUM, x, high);
}
