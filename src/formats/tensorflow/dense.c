/* Matrix products and convolutions. */
#include "formats/lower/dense.h"
#include "formats/tensorflow/tensorflow.h"

static fv_id matmul(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const bool batched = !fv_bytes_are(node->type, "MatMul");
    return fv_lower_product(
        node, fv_node_input(node, 0), fv_tf_flag(message, batched ? "adj_x" : "transpose_a", false),
        fv_node_input(node, 1), fv_tf_flag(message, batched ? "adj_y" : "transpose_b", false));
}

static fv_id einsum(fv_file_node *node)
{
    return fv_lower_einsum(node, fv_tf_string(fv_tf_message(node), "equation", ""));
}

/* An attribute with `each` numbers for every axis of x: gives those of the sides. */
static void for_sides(fv_file_node *node, const fv_convolution *conv, const char *name, size_t each,
                      int64_t (*values)[FV_MAX_SIDES])
{
    int64_t listed[2 * (FV_MAX_SIDES + 2)];
    const size_t count = fv_tf_ints(fv_tf_message(node), name, listed, FV_COUNT_OF(listed));
    const int64_t idle = values[0][0];
    bool plain = !count || count == (size_t)(conv->sides + 2) * each;
    for (size_t i = 0; plain && i < count; i++) {
        const size_t side = i / each - 1 - conv->channels_first;
        if (side < (size_t)conv->sides)
            values[i % each][side] = listed[i];
        else
            plain = listed[i] == idle;
    }
    if (!plain) fv_node_decline(node, "with %s beyond height and width", name);
}

static fv_convolution convolution_of(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const bool is_3d = fv_bytes_among(node->type, "Conv3D Conv3DBackpropInputV2") >= 0;
    fv_convolution conv = fv_convolution_of(node, is_3d ? 3 : 2, FV_FILTER_HWIO);
    conv.bias = FV_NO_VALUE;
    const fv_bytes format = fv_tf_string(message, "data_format", is_3d ? "NDHWC" : "NHWC");
    conv.channels_first =
        fv_node_choice(node, "data_format", format, is_3d ? "NDHWC NCDHW" : "NHWC NCHW");
    for_sides(node, &conv, "strides", 1, &conv.strides);
    for_sides(node, &conv, "dilations", 1, &conv.dilations);
    for_sides(node, &conv, "explicit_paddings", 2, conv.pads);
    const fv_bytes padding = fv_tf_string(message, "padding", "");
    if (fv_node_choice(node, "padding", padding, "SAME VALID EXPLICIT") == 0)
        conv.padding = FV_PAD_SAME_UPPER;
    return conv;
}

/* A depthwise filter of H, W, C, M is one of H, W, 1, C * M. */
static fv_id filter_of(const fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id filter = fv_node_input(node, 1);
    if (!node->rule->attrs.conv.depthwise_hwcm) return filter;
    const fv_id window = fv_lower_dimensions(graph, filter, 0, 2);
    const fv_id rest = fv_graph_ints(graph, (const int64_t[]){1, -1}, 2);
    return fv_lower_reshape(graph, filter, FV_JOIN(graph, window, rest));
}

static fv_id convolution(fv_file_node *node)
{
    fv_convolution conv = convolution_of(node);
    conv.depthwise_hwcm = node->rule->attrs.conv.depthwise_hwcm;
    return fv_lower_convolution(node, &conv);
}

/* The result's shape, the filter, and x. */
static fv_id input_gradient(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_convolution conv = convolution_of(node);
    conv.x = fv_node_input(node, 2);
    conv.filter = filter_of(node);
    const fv_id shape = fv_lower_cast(graph, fv_node_input(node, 0), FV_INT64);
    if (fv_node_length(node, fv_node_input(node, 0)) == conv.sides)
        return fv_lower_transposed_convolution(node, &conv, fv_lower_int(graph, 1), shape, NULL);
    const int32_t first = 1 + conv.channels_first, axis = conv.channels_first ? 1 : conv.sides + 1;
    const fv_id sizes = fv_lower_range(graph, shape, 0, first, first + conv.sides);
    const fv_id channels = fv_lower_range(graph, shape, 0, axis, axis + 1);
    const fv_id each = fv_lower_dimensions(graph, conv.filter, -2, -1);
    const fv_id groups = fv_graph_binary(graph, FV_DIVIDE, channels, each);
    return fv_lower_transposed_convolution(node, &conv, groups, sizes, NULL);
}

#define WINDOW .known = "data_format strides dilations padding explicit_paddings use_cudnn_on_gpu"
#define DEPTHWISE .attrs.conv.depthwise_hwcm = true
#define BATCHED matmul, .known = "adj_x adj_y grad_x grad_y"

const fv_rule fv_tf_dense_rules[] = {
    {"MatMul", matmul, .known = "transpose_a transpose_b grad_a grad_b"},
    {"BatchMatMul", BATCHED},
    {"BatchMatMulV2", BATCHED},
    {"BatchMatMulV3", BATCHED},
    {"Einsum", einsum, .known = "equation"},
    {"Conv2D", convolution, WINDOW},
    {"Conv3D", convolution, WINDOW},
    {"DepthwiseConv2dNative", convolution, DEPTHWISE, WINDOW},
    {"Conv2DBackpropInput", input_gradient, WINDOW},
    {"Conv3DBackpropInputV2", input_gradient, WINDOW},
    {"DepthwiseConv2dNativeBackpropInput", input_gradient, DEPTHWISE, WINDOW},
    {0},
};
