#include "formats/tensorflow/geometry.h"

static fv_wire message_of(const fv_file_node *node)
{
    return *(const fv_wire *)node->details;
}

static fv_id pool(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.pool.window = fv_tf_window(node);
    fv_tf_pair(node, "ksize", attrs.pool.size);
    return fv_lower_on_image(node, fv_tf_is_channels_first(node), FV_OP_POOL, &attrs, FV_NO_VALUE,
                             FV_NO_VALUE);
}

static fv_id bias_add(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), bias = fv_node_input(node, 1);
    return fv_tf_is_channels_first(node) ? fv_lower_per_channel(node, FV_ADD, x, bias)
                                         : fv_graph_binary(node->graph, FV_ADD, x, bias);
}

static fv_id resize(fv_file_node *node)
{
    return fv_lower_resize(node, node->rule->attrs.resize.interpolation != FV_LINEAR,
                           fv_tf_flag(message_of(node), "align_corners", false),
                           fv_tf_flag(message_of(node), "half_pixel_centers", false));
}

static fv_id depth_to_space(fv_file_node *node)
{
    const int64_t block = fv_tf_int(message_of(node), "block_size", 0);
    const fv_attrs attrs = {.depth_to_space.block = fv_node_narrow(node, block)};
    return fv_lower_on_image(node, fv_tf_is_channels_first(node), FV_OP_DEPTH_TO_SPACE, &attrs,
                             FV_NO_VALUE, FV_NO_VALUE);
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

static fv_id concat_axis_last(fv_file_node *node)
{
    const int32_t parts = (int32_t)fv_max(node->input_count - 1, 0);
    return fv_lower_concat(node, parts, fv_node_int(node, parts));
}

static fv_id concat_axis_first(fv_file_node *node)
{
    const fv_attrs attrs = {.concat_axis = fv_node_narrow(node, fv_node_int(node, 0))};
    if (!node->input_count) return FV_NO_VALUE;
    return fv_graph_node(node->graph, FV_OP_CONCAT, &attrs, node->inputs + 1,
                         node->input_count - 1);
}

static fv_id pack(fv_file_node *node)
{
    return fv_lower_stack(node, fv_tf_int(message_of(node), "axis", 0));
}

static fv_id unpack(fv_file_node *node)
{
    return fv_lower_unstack(node, fv_tf_int(message_of(node), "axis", 0));
}

static fv_id gather(fv_file_node *node)
{
    if (fv_tf_int(message_of(node), "batch_dims", 0))
        return fv_node_decline(node, "with batch_dims");
    return fv_lower_gather(node, node->input_count > 2 ? fv_node_int(node, 2) : 0);
}

static fv_id strided_slice(fv_file_node *node)
{
    const fv_attrs attrs = {.slice = fv_tf_slice_masks(node)};
    return fv_graph_node(node->graph, FV_OP_SLICE, &attrs, node->inputs, node->input_count);
}

#define WINDOW "data_format strides padding explicit_paddings "
#define RESIZE(how) \
    resize, .attrs.resize.interpolation = (how), .known = "align_corners half_pixel_centers"

const fv_rule fv_tf_rules[] = {
    {"MaxPool", pool, .known = WINDOW "ksize"},
    {"AvgPool", pool, .attrs.pool.average = true, .known = WINDOW "ksize"},
    {"BiasAdd", bias_add, .known = "data_format"},
    {"ResizeBilinear", RESIZE(FV_LINEAR)},
    {"ResizeNearestNeighbor", RESIZE(FV_NEAREST_FLOOR)},
    {"DepthToSpace", depth_to_space, .known = "block_size data_format"},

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
    {"Gather", gather, .known = "validate_indices"},
    {"GatherV2", gather, .known = "batch_dims"},
    {"Slice", .lower = fv_lower_sized_slice},
    {"StridedSlice", strided_slice,
     .known = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"},
    {"Pad", .op = FV_OP_PAD},
    {"PadV2", .op = FV_OP_PAD},
    {0},
};
