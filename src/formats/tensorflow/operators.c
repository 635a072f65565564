#include "formats/tensorflow/geometry.h"

static fv_wire message_of(const fv_file_node *node)
{
    return *(const fv_wire *)node->details;
}

static fv_id bias_add(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), bias = fv_node_input(node, 1);
    return fv_tf_is_channels_first(node) ? fv_lower_per_channel(node, FV_ADD, x, bias)
                                         : fv_graph_binary(node->graph, FV_ADD, x, bias);
}

/* Also Shape. */
static fv_id cast(fv_file_node *node)
{
    const char *name = node->rule->op == FV_OP_SHAPE ? "out_type" : "DstT";
    const fv_attrs attrs = {.cast = fv_tf_dtype(message_of(node), name, FV_INT32)};
    if (attrs.cast == FV_DTYPE_NONE)
        return fv_node_decline(node, "to a type that is not a plain number");
    return FV_NODE(node->graph, node->rule->op, &attrs, fv_node_input(node, 0));
}

static fv_id squeeze(fv_file_node *node)
{
    int64_t axes[FV_MAX_RANK];
    const size_t count = fv_tf_ints(message_of(node), "squeeze_dims", axes, FV_MAX_RANK);
    if (count > FV_MAX_RANK) return fv_node_decline(node, "with %zu axes", count);
    return fv_lower_squeeze(node, axes, (int32_t)count);
}

static fv_id concat_axis_first(fv_file_node *node)
{
    if (!fv_node_stored(node, fv_node_input(node, 0), &(fv_view){0}))
        return fv_graph_node(node->graph, FV_OP_CONCAT_ALONG, NULL, node->inputs,
                             node->input_count);
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, fv_node_int(node, 0))};
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, node->inputs + 1,
                         node->input_count - 1);
}

static fv_id concat_axis_last(fv_file_node *node)
{
    for (int32_t i = node->input_count - 1; i > 0; i--) {
        const fv_id axis = node->inputs[i];
        node->inputs[i] = node->inputs[i - 1];
        node->inputs[i - 1] = axis;
    }
    return concat_axis_first(node);
}

static fv_id pack(fv_file_node *node)
{
    return fv_lower_stack(node, fv_tf_int(message_of(node), "axis", 0));
}

static fv_id unpack(fv_file_node *node)
{
    return fv_lower_unstack(node, fv_tf_int(message_of(node), "axis", 0));
}

static fv_id strided_slice(fv_file_node *node)
{
    const fv_attrs attrs = {.slice = fv_tf_slice_masks(node)};
    return fv_graph_node(node->graph, FV_OP_SLICE, &attrs, node->inputs, node->input_count);
}

const fv_rule fv_tf_rules[] = {
    {"BiasAdd", bias_add, .known = "data_format"},

    {"Cast", cast, .op = FV_OP_CAST},

    {"Shape", cast, .op = FV_OP_SHAPE, .known = "out_type"},
    {"Reshape", .op = FV_OP_RESHAPE, .attrs.reshape_keeps_zeros = true},
    {"Squeeze", squeeze, .known = "squeeze_dims"},
    {"ExpandDims", .op = FV_OP_UNSQUEEZE},
    {"Transpose", .lower = fv_lower_transpose},
    {"Concat", .lower = concat_axis_first},
    {"ConcatV2", .lower = concat_axis_last},
    {"Pack", pack, .known = "axis"},
    {"Unpack", unpack, .known = "axis num"},
    {"Split", fv_lower_axis_split, .known = "num_split"},
    {"SplitV", fv_lower_sized_split, .known = "num_split"},
    {"Slice", .lower = fv_lower_sized_slice},
    {"StridedSlice", strided_slice,
     .known = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"},
    {"Pad", .op = FV_OP_PAD},
    {"PadV2", .op = FV_OP_PAD},
    {0},
};
