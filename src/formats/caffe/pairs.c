/* Layers that line their first bottom up with another blob, from some axis on. */
#include "formats/caffe/caffe.h"

/* The place of the layer's axis in the first bottom, and that bottom's rank. */
static bool find_axis(fv_file_node *node, int32_t fallback, int32_t *axis, int32_t *rank)
{
    *rank = fv_node_rank(node, fv_node_input(node, 0));
    *axis = fv_caffe_number(node, "axis", fallback);
    if (*axis < 0) *axis += fv_max(*rank, 0);
    if (*axis >= 0 && *axis < *rank) return true;
    fv_node_decline(node, "on a bottom that may have no such axis");
    return false;
}

/* x and an operand whose axes are x's from `axis` on, with `behind` more to follow. */
static fv_id combine(fv_file_node *node, fv_binary_kind kind, fv_id x, fv_id operand,
                     int32_t behind)
{
    static const int64_t last[FV_MAX_RANK] = {-1, -2, -3, -4, -5, -6, -7, -8};
    const fv_id axes = fv_graph_ints(node->graph, last, behind);
    return fv_graph_binary(node->graph, kind, x,
                           FV_NODE(node->graph, FV_OP_UNSQUEEZE, NULL, operand, axes));
}

/* Also the Bias layer. The operand is a second bottom, or else the first of the weights. */
static fv_id scale(fv_file_node *node)
{
    const fv_binary_kind kind = node->rule->attrs.binary.kind;
    const bool stored = node->input_count < 2, has_bias = fv_caffe_switch(node, "bias_term", false);
    int32_t own =
        stored ? fv_caffe_number(node, "num_axes", 1) : fv_node_rank(node, node->inputs[1]);
    const bool per_channel = stored && own == 1 && fv_caffe_number(node, "axis", 1) == 1;
    int32_t axis = 0, rank = own;
    if (!per_channel && own && !find_axis(node, 1, &axis, &rank)) return FV_NO_VALUE;
    if (stored && own == -1) own = rank - axis;
    if (own < 0 || own > rank - axis) return fv_node_decline(node, "with axes that do not line up");

    fv_shape any = {.rank = own};
    for (int32_t i = 0; i < own; i++) any.dims[i] = -1;
    fv_id operands[2] = {fv_node_input(node, 1)}, x = fv_node_input(node, 0);
    if (stored || has_bias)
        fv_caffe_blobs(node, (fv_shape[]){any, any}, stored + has_bias, operands + !stored);
    for (int i = 0; i <= has_bias; i++)
        x = per_channel ? fv_lower_per_channel(node, i ? FV_ADD : kind, x, operands[i])
                        : combine(node, i ? FV_ADD : kind, x, operands[i], rank - axis - own);
    return x;
}

/* Cuts the first bottom to the second's sizes. One offset serves for every axis. */
static fv_id crop(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    int32_t first, rank;
    if (!find_axis(node, 2, &first, &rank)) return FV_NO_VALUE;
    const fv_text *offset = fv_caffe_parameter(node, "offset");
    const bool each = offset && fv_text_find_next(offset);
    int64_t offsets[FV_MAX_RANK], axes[FV_MAX_RANK];
    for (int32_t i = 0; i < rank - first; i++) {
        axes[i] = first + i;
        offsets[i] = fv_caffe_int(node->import, offset, each ? -1 : 0);
        if (offsets[i] < 0) return fv_node_decline(node, "with offsets that do not fit its axes");
        if (each) offset = fv_text_find_next(offset);
    }
    const fv_id x = node->inputs[0], starts = fv_graph_ints(graph, offsets, rank - first);
    const fv_id sizes = fv_lower_dimensions(graph, fv_node_input(node, 1), first, FV_TO_THE_END);
    const fv_id ends = fv_graph_binary(graph, FV_ADD, starts, sizes);
    const fv_id part = FV_NODE(graph, FV_OP_SLICE, NULL, x, starts, ends, FV_NO_VALUE,
                               fv_graph_ints(graph, axes, rank - first));
    /* A slice would stop at the edge, where Caffe fails. */
    const fv_id shape =
        FV_NODE(graph, FV_OP_CONCAT, NULL, fv_lower_dimensions(graph, x, 0, first), sizes);
    const fv_id result = FV_NODE(graph, FV_OP_RESHAPE, NULL, part, shape);
    fv_node_set_rank(node, result, rank);
    return result;
}

const fv_rule fv_caffe_pair_rules[] = {
    {"Scale", scale, FV_BINARY_RULE(FV_MULTIPLY), .known = "scale_param axis num_axes bias_term"},
    {"Bias", scale, FV_BINARY_RULE(FV_ADD), .known = "bias_param axis num_axes"},
    {"Crop", crop, .known = "crop_param axis offset"},
    {0},
};
