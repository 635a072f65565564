#include "formats/caffe/caffe.h"
#include "formats/lower/dense.h"
#include "formats/lower/picks.h"

/* A repeated number, as far as there is room. */
static int32_t numbers(fv_file_node *node, const fv_text *field, int64_t *values, int32_t capacity)
{
    int32_t count = 0;
    for (; field && count < capacity; field = fv_text_find_next(field))
        values[count++] = fv_caffe_int(node->import, field, 0);
    if (field) fv_node_decline(node, "with more than %d of %.*s", capacity, FV_QUOTE(field->name));
    return count;
}

/* Height and width: given once for both, twice, or under names of their own. */
static void sides(fv_file_node *node, const char *both, const char *height, const char *width,
                  int32_t fallback, int32_t pair[2])
{
    int64_t listed[2] = {fallback};
    if (numbers(node, fv_caffe_parameter(node, both), listed, 2) < 2) listed[1] = listed[0];
    pair[0] = fv_caffe_number(node, height, (int32_t)listed[0]);
    pair[1] = fv_caffe_number(node, width, (int32_t)listed[1]);
}

static fv_window window_of(fv_file_node *node, int32_t size[2])
{
    fv_window window = {0};
    int32_t pads[2];
    sides(node, "kernel_size", "kernel_h", "kernel_w", 0, size);
    sides(node, "stride", "stride_h", "stride_w", 1, window.strides);
    sides(node, "dilation", "", "", 1, window.dilations);
    sides(node, "pad", "pad_h", "pad_w", 0, pads);
    for (int axis = 0; axis < 2; axis++) window.pads[axis][0] = window.pads[axis][1] = pads[axis];
    return window;
}

/* Also Deconvolution, whose weights start with the input's channels. */
static fv_id convolution(fv_file_node *node)
{
    int32_t size[2];
    const fv_window window = window_of(node, size);
    fv_convolution conv = fv_convolution_of(node, 2, FV_FILTER_OIHW);
    conv.channels_first = true;
    conv.groups = (int32_t)fv_max(fv_caffe_number(node, "group", 1), 1);
    for (int side = 0; side < 2; side++) {
        conv.strides[side] = window.strides[side];
        conv.dilations[side] = window.dilations[side];
        conv.pads[0][side] = conv.pads[1][side] = window.pads[side][0];
    }
    if (fv_caffe_number(node, "axis", 1) != 1)
        return fv_node_decline(node, "with channels on another axis");
    if (node->input_count > 1) return fv_node_decline(node, "with several bottoms");
    const bool transposed = node->rule->name[0] == 'D';
    const int32_t units = fv_caffe_number(node, "num_output", 0);
    const fv_shape filter = transposed ? FV_SHAPE(-1, units / conv.groups, size[0], size[1])
                                       : FV_SHAPE(units, -1, size[0], size[1]);
    fv_id blobs[2] = {FV_NO_VALUE, FV_NO_VALUE};
    fv_caffe_blobs(node, (fv_shape[]){filter, FV_SHAPE(units)},
                   1 + fv_caffe_switch(node, "bias_term", true), blobs);
    conv.filter = blobs[0];
    conv.bias = blobs[1];
    if (!transposed) return fv_lower_convolution(node, &conv);
    return fv_lower_transposed_convolution(node, &conv, fv_lower_int(node->graph, conv.groups),
                                           FV_NO_VALUE, NULL);
}

static fv_id pooling(fv_file_node *node)
{
    fv_attrs attrs = {.pool = {.global = fv_caffe_switch(node, "global_pooling", false),
                               .average = fv_caffe_choice(node, "pool", "MAX AVE 0 1", 0) % 2,
                               .round_up = fv_caffe_switch(node, "ceil_mode", true) &&
                                           !fv_caffe_choice(node, "round_mode", "CEIL FLOOR", 0),
                               .counts_padding = true}};
    attrs.pool.window = window_of(node, attrs.pool.size);
    return fv_lower_on_image(node, true, FV_OP_POOL, &attrs, FV_NO_VALUE, FV_NO_VALUE);
}

static fv_id inner_product(fv_file_node *node)
{
    const int32_t units = fv_caffe_number(node, "num_output", 0);
    const bool unit_rows = !fv_caffe_switch(node, "transpose", false);
    const fv_shape matrix = unit_rows ? FV_SHAPE(units, -1) : FV_SHAPE(-1, units);
    fv_id blobs[2] = {FV_NO_VALUE, FV_NO_VALUE};
    fv_caffe_blobs(node, (fv_shape[]){matrix, FV_SHAPE(units)},
                   1 + fv_caffe_switch(node, "bias_term", true), blobs);
    return fv_lower_dense(node, fv_node_input(node, 0), fv_caffe_number(node, "axis", 1), blobs[0],
                          unit_rows, blobs[1]);
}

static fv_id relu(fv_file_node *node)
{
    const fv_activation leaky = {FV_ACT_LEAKY_RELU, fv_caffe_real(node, "negative_slope", 0), 0};
    return fv_graph_unary(node->graph, leaky.alpha == 0 ? FV_RELU : leaky, fv_node_input(node, 0));
}

static fv_id prelu(fv_file_node *node)
{
    fv_id slopes;
    fv_caffe_blobs(node, &FV_SHAPE(fv_caffe_switch(node, "channel_shared", false) ? 1 : -1), 1,
                   &slopes);
    return fv_lower_per_channel(node, FV_PRELU, fv_node_input(node, 0), slopes);
}

/* The blobs are sums over training, and the count to divide them by. */
static fv_id batch_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (!fv_caffe_switch(node, "use_global_stats", true))
        return fv_node_decline(node, "with use_global_stats false");
    fv_id blobs[3];
    fv_caffe_blobs(node, (fv_shape[]){FV_SHAPE(-1), FV_SHAPE(-1), FV_SHAPE(1)}, 3, blobs);
    fv_view count;
    if (!fv_node_stored(node, blobs[2], &count)) return fv_node_decline(node, "in float64");
    const float share = fv_view_get(&count, 0) == 0 ? 0 : 1 / (float)fv_view_get(&count, 0);
    fv_statistics stored = {.epsilon = fv_caffe_real(node, "eps", 1e-5f)};
    stored.scale = fv_graph_scalar(graph, 1);
    stored.bias = fv_graph_scalar(graph, 0);
    stored.mean = fv_lower_times(graph, blobs[0], share);
    stored.variance = fv_lower_times(graph, blobs[1], share);
    return fv_lower_batch_norm(node, true, &stored);
}

static fv_id eltwise(fv_file_node *node)
{
    static const fv_binary_kind kinds[] = {FV_MULTIPLY, FV_ADD, FV_MAXIMUM};
    const fv_binary_kind kind =
        kinds[fv_caffe_choice(node, "operation", "PROD SUM MAX 0 1 2", 1) % 3];
    const fv_text *coefficient = kind == FV_ADD ? fv_caffe_parameter(node, "coeff") : NULL;
    fv_id result = FV_NO_VALUE;
    for (int32_t i = 0; i < node->input_count; i++) {
        const fv_id term = fv_lower_times(node->graph, node->inputs[i],
                                          fv_caffe_float(node->import, coefficient, 1));
        result = i ? fv_graph_binary(node->graph, kind, result, term) : term;
        if (coefficient) coefficient = fv_text_find_next(coefficient);
    }
    return result;
}

static fv_id concat(fv_file_node *node)
{
    return fv_lower_concat(node, node->input_count,
                           fv_caffe_number(node, "axis", fv_caffe_number(node, "concat_dim", 1)));
}

static fv_id slice(fv_file_node *node)
{
    int64_t *sizes = fv_import_alloc(node->import, (size_t)node->output_count, sizeof *sizes);
    if (!sizes) return FV_NO_VALUE;
    const int32_t cuts =
        numbers(node, fv_caffe_parameter(node, "slice_point"), sizes, node->output_count - 1);
    for (int32_t i = cuts - 1; i > 0; i--) sizes[i] -= sizes[i - 1];
    sizes[cuts] = -1;
    return fv_lower_split(node, fv_node_input(node, 0),
                          fv_caffe_number(node, "axis", fv_caffe_number(node, "slice_dim", 1)),
                          sizes, cuts ? (size_t)cuts + 1 : 0);
}

static fv_id tile(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), one = fv_lower_int(node->graph, 1);
    const fv_id ones = FV_NODE(node->graph, FV_OP_EXPAND, NULL, one, fv_lower_rank(node, x));
    const fv_id axis = fv_lower_int(node->graph, fv_caffe_number(node, "axis", 1));
    const fv_id tiles = fv_lower_int(node->graph, fv_caffe_number(node, "tiles", 1));
    const fv_attrs attrs = {.index.wraps = true};
    return fv_lower_repeat(node, FV_NODE(node->graph, FV_OP_SCATTER, &attrs, ones, axis, tiles));
}

static fv_id copies(fv_file_node *node)
{
    for (int32_t i = 0; i < node->output_count; i++) node->outputs[i] = fv_node_input(node, 0);
    return node->outputs[0];
}

/* Puts `dims` in the place of the axes from `start` to just before `end`. */
static fv_id replace_axes(fv_file_node *node, int64_t start, int64_t end, const int64_t *dims,
                          int32_t count)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0), before = fv_lower_dimensions(graph, x, 0, start);
    const fv_id middle = fv_graph_ints(graph, dims, count);
    const fv_id after = fv_lower_dimensions(graph, x, end, FV_TO_THE_END);
    const fv_id shape = FV_NODE(graph, FV_OP_CONCAT, NULL, before, middle, after);
    const fv_id result = FV_NODE(graph, FV_OP_RESHAPE, NULL, x, shape);
    if (end == FV_TO_THE_END && start >= 0 && start <= FV_MAX_RANK)
        fv_node_set_rank(node, result, (int32_t)start + count);
    return result;
}

static fv_id flatten(fv_file_node *node)
{
    const int64_t last = fv_caffe_number(node, "end_axis", -1);
    return replace_axes(node, fv_caffe_number(node, "axis", 1),
                        last == -1 ? FV_TO_THE_END : last + 1, &(int64_t){-1}, 1);
}

static fv_id reshape(fv_file_node *node)
{
    int64_t dims[FV_MAX_RANK];
    const int32_t count =
        numbers(node, fv_text_find(fv_caffe_parameter(node, "shape"), "dim"), dims, FV_MAX_RANK);
    int64_t start = fv_caffe_number(node, "axis", 0);
    const int64_t replaced = fv_caffe_number(node, "num_axes", -1);
    if (start < 0) start += fv_node_rank(node, fv_node_input(node, 0)) + 1; /* -1: after the last */
    if (start < 0) return fv_node_decline(node, "with no such axis");
    return replace_axes(node, start, replaced < 0 ? FV_TO_THE_END : start + replaced, dims, count);
}

/* The axes that it does not list follow, in their order. */
static fv_id permute(fv_file_node *node)
{
    int64_t axes[FV_MAX_RANK];
    int32_t count = numbers(node, fv_caffe_parameter(node, "order"), axes, FV_MAX_RANK);
    const int32_t rank = fv_node_rank(node, fv_node_input(node, 0));
    for (int32_t axis = 0; axis < rank && count < rank; axis++) {
        bool listed = false;
        for (int32_t i = 0; i < count; i++) listed |= axes[i] == axis;
        if (!listed) axes[count++] = axis;
    }
    return count ? fv_lower_permute(node, axes, count) : fv_node_input(node, 0);
}

#define CONVOLUTION "convolution_param num_output bias_term group dilation axis force_nd_im2col"
#define WINDOW " kernel_size kernel_h kernel_w stride stride_h stride_w pad pad_h pad_w"

const fv_rule fv_caffe_rules[] = {
    {"Convolution", convolution, .known = CONVOLUTION WINDOW},
    {"Deconvolution", convolution, .known = CONVOLUTION WINDOW},
    {"Pooling", pooling, .known = "pooling_param pool global_pooling round_mode ceil_mode" WINDOW},
    {"InnerProduct", inner_product,
     .known = "inner_product_param num_output bias_term axis transpose"},
    {"BatchNorm", batch_norm,
     .known = "batch_norm_param use_global_stats moving_average_fraction eps"},
    {"Eltwise", eltwise, .known = "eltwise_param operation coeff stable_prod_grad"},
    {"ReLU", relu, .known = "relu_param negative_slope"},
    {"PReLU", prelu, .known = "prelu_param channel_shared"},
    {"ReLU6", FV_UNARY_RULE(FV_ACT_CLIP, 0, 6), .known = "relu6_param"},
    {"Sigmoid", FV_UNARY_RULE(FV_ACT_SIGMOID, 0, 0)},
    {"TanH", FV_UNARY_RULE(FV_ACT_TANH, 0, 0)},
    {"AbsVal", FV_ABS_RULE},

    {"Dropout", copies, .known = "dropout_param dropout_ratio"},
    {"Split", .lower = copies},
    {"Concat", concat, .known = "concat_param axis concat_dim"},
    {"Slice", slice, .known = "slice_param axis slice_dim slice_point"},
    {"Tile", tile, .known = "tile_param axis tiles"},
    {"Flatten", flatten, .known = "flatten_param axis end_axis"},
    {"Reshape", reshape, .known = "reshape_param shape axis num_axes"},
    {"Permute", permute, .known = "permute_param order"},
    {0},
};
