#include "formats/tensorflow/tensorflow.h"

static fv_wire message_of(const fv_file_node *node)
{
    return *(const fv_wire *)node->details;
}

static bool is_channels_first(fv_file_node *node)
{
    const fv_bytes format = fv_tf_string(message_of(node), "data_format", "NHWC");
    return fv_node_choice(node, "data_format", format, "NHWC NCHW");
}

/* An attribute with `each` numbers for every axis of an image: gives those of height and width. */
static void spatial(fv_file_node *node, const char *name, size_t each, int32_t idle,
                    int32_t *sides[2])
{
    int64_t listed[8];
    const size_t count = fv_tf_ints(message_of(node), name, listed, FV_COUNT_OF(listed));
    if (!count) return;
    const size_t height = is_channels_first(node) ? 2 : 1;
    bool plain = count == 4 * each;
    for (size_t i = 0; plain && i < count; i++) {
        const size_t axis = i / each - height;
        if (axis < 2)
            sides[axis][i % each] = fv_node_narrow(node, listed[i]);
        else
            plain = listed[i] == idle;
    }
    if (!plain) fv_node_decline(node, "with %s beyond height and width", name);
}

static void pair(fv_file_node *node, const char *name, int32_t values[2])
{
    spatial(node, name, 1, 1, (int32_t *[]){&values[0], &values[1]});
}

static fv_window window_of(fv_file_node *node)
{
    fv_window window = FV_PLAIN_WINDOW;
    pair(node, "strides", window.strides);
    pair(node, "dilations", window.dilations);
    spatial(node, "explicit_paddings", 2, 0, (int32_t *[]){window.pads[0], window.pads[1]});
    const fv_bytes padding = fv_tf_string(message_of(node), "padding", "");
    if (fv_node_choice(node, "padding", padding, "SAME VALID EXPLICIT") == 0)
        window.padding = FV_PAD_SAME_UPPER;
    return window;
}

static fv_id conv(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.conv.window = window_of(node);
    attrs.conv.layout = FV_FILTER_HWIO;
    return fv_lower_on_image(node, is_channels_first(node), FV_OP_CONV, &attrs,
                             fv_node_input(node, 1), FV_NO_VALUE);
}

static fv_id pool(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.pool.window = window_of(node);
    pair(node, "ksize", attrs.pool.size);
    return fv_lower_on_image(node, is_channels_first(node), FV_OP_POOL, &attrs, FV_NO_VALUE,
                             FV_NO_VALUE);
}

static fv_id matmul(fv_file_node *node)
{
    fv_id x = fv_node_input(node, 0);
    if (fv_tf_flag(message_of(node), "transpose_a", false))
        x = FV_NODE(node->graph, FV_OP_TRANSPOSE, NULL, x);
    return fv_lower_dense(node, x, 1, fv_node_input(node, 1),
                          fv_tf_flag(message_of(node), "transpose_b", false), FV_NO_VALUE);
}

static fv_id bias_add(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), bias = fv_node_input(node, 1);
    return is_channels_first(node) ? fv_lower_per_channel(node, FV_ADD, x, bias)
                                   : fv_graph_binary(node->graph, FV_ADD, x, bias);
}

static fv_id batch_norm(fv_file_node *node)
{
    const fv_statistics stored = {fv_node_input(node, 1), fv_node_input(node, 2),
                                  fv_node_input(node, 3), fv_node_input(node, 4),
                                  fv_tf_float(message_of(node), "epsilon", 1e-4f)};
    if (!fv_tf_flag(message_of(node), "is_training", true))
        return fv_lower_batch_norm(node, is_channels_first(node), &stored);
    const fv_attrs attrs = {.normalize.epsilon = stored.epsilon};
    return fv_lower_on_image(node, is_channels_first(node), FV_OP_NORMALIZE, &attrs, stored.scale,
                             stored.bias);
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
    return fv_lower_on_image(node, is_channels_first(node), FV_OP_DEPTH_TO_SPACE, &attrs,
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
    const fv_wire message = message_of(node);
    const fv_attrs attrs = {
        .slice = {.begin_mask = (uint32_t)fv_tf_int(message, "begin_mask", 0),
                  .end_mask = (uint32_t)fv_tf_int(message, "end_mask", 0),
                  .ellipsis_mask = (uint32_t)fv_tf_int(message, "ellipsis_mask", 0),
                  .new_axis_mask = (uint32_t)fv_tf_int(message, "new_axis_mask", 0),
                  .shrink_mask = (uint32_t)fv_tf_int(message, "shrink_axis_mask", 0)}};
    return fv_graph_node(node->graph, FV_OP_SLICE, &attrs, node->inputs, node->input_count);
}

#define WINDOW "data_format strides padding explicit_paddings "
#define BATCH_NORM batch_norm, .known = "data_format epsilon is_training exponential_avg_factor"
#define RESIZE(how) \
    resize, .attrs.resize.interpolation = (how), .known = "align_corners half_pixel_centers"

const fv_rule fv_tf_rules[] = {
    {"Conv2D", conv, .known = WINDOW "dilations use_cudnn_on_gpu"},
    {"DepthwiseConv2dNative", conv, .attrs.conv.depthwise_hwcm = true, .known = WINDOW "dilations"},
    {"MaxPool", pool, .known = WINDOW "ksize"},
    {"AvgPool", pool, .attrs.pool.average = true, .known = WINDOW "ksize"},
    {"MatMul", matmul, .known = "transpose_a transpose_b grad_a grad_b"},
    {"BiasAdd", bias_add, .known = "data_format"},
    {"FusedBatchNorm", BATCH_NORM},
    {"FusedBatchNormV2", BATCH_NORM},
    {"FusedBatchNormV3", BATCH_NORM},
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
