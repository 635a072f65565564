#include "core/half.h"
#include "formats/lower/dense.h"
#include "formats/lower/maps.h"
#include "formats/tflite/tflite.h"

/* The fields of the operators' options. */
enum { WINDOW_PADDING, WINDOW_STRIDE_W, WINDOW_STRIDE_H };
enum { CONV_ACTIVATION = 3, DEPTHWISE_ACTIVATION = 4 }; /* the dilations follow: width, height */
enum { POOL_WIDTH = 3, POOL_HEIGHT, POOL_ACTIVATION };
enum { BILINEAR_ALIGN_CORNERS = 2, NEAREST_ALIGN_CORNERS = 0 }; /* half_pixel_centers follows */
enum { CONCAT_AXIS, CONCAT_ACTIVATION };
enum { SLICE_BEGIN, SLICE_END, SLICE_ELLIPSIS, SLICE_NEW_AXIS, SLICE_SHRINK, SLICE_OFFSET };
enum { DENSE_ACTIVATION, DENSE_WEIGHTS_FORMAT, DENSE_KEEPS_AXES };
enum { PACK_AXIS = 1, ONLY_OPTION = 0 };

fv_flat_table fv_tflite_options(const fv_file_node *node)
{
    return ((const fv_tflite_operator *)node->details)->options;
}

static bool keeps_batch(const fv_file_node *node)
{
    return ((const fv_tflite_operator *)node->details)->keeps_batch;
}

static fv_dtype result_type(const fv_file_node *node)
{
    const fv_tflite_operator *details = node->details;
    const int32_t index = fv_flat_int_at(details->outputs, 0);
    return fv_tflite_describe(details->model, fv_tflite_tensor(details->model, index)).dtype;
}

static int32_t listed_option(fv_file_node *node, int64_t values[FV_MAX_RANK])
{
    const fv_flat_vector list = fv_flat_items(fv_tflite_options(node), ONLY_OPTION, 4);
    if (list.count > FV_MAX_RANK) {
        fv_node_decline(node, "with %zu axes", list.count);
        return 0;
    }
    for (size_t i = 0; i < list.count; i++) values[i] = fv_flat_int_at(list, i);
    return (int32_t)list.count;
}

fv_id fv_tflite_activate(fv_file_node *node, int field, fv_id x)
{
    static const fv_activation fused[] = {
        {FV_ACT_NONE, 0, 0}, {FV_ACT_CLIP, 0, INFINITY}, {FV_ACT_CLIP, -1, 1}, {FV_ACT_CLIP, 0, 6}};
    const uint8_t code = fv_flat_byte(fv_tflite_options(node), field);
    if (code >= FV_COUNT_OF(fused)) return fv_node_decline(node, "with fused activation %d", code);
    return fv_graph_unary(node->graph, fused[code], x);
}

static fv_window window_of(const fv_file_node *node)
{
    const fv_flat_table options = fv_tflite_options(node);
    return (fv_window){.strides = {fv_flat_int(options, WINDOW_STRIDE_H, 0),
                                   fv_flat_int(options, WINDOW_STRIDE_W, 0)},
                       .dilations = {1, 1},
                       .padding = fv_flat_byte(options, WINDOW_PADDING) ? FV_PAD_EXPLICIT
                                                                        : FV_PAD_SAME_UPPER};
}

static fv_id convolve(fv_file_node *node, fv_filter_layout layout, fv_id filter,
                      int activation_field)
{
    fv_attrs attrs = {.conv = {.window = window_of(node), .layout = layout}};
    attrs.conv.window.dilations[0] = fv_flat_int(fv_tflite_options(node), activation_field + 2, 1);
    attrs.conv.window.dilations[1] = fv_flat_int(fv_tflite_options(node), activation_field + 1, 1);
    return fv_tflite_activate(node, activation_field,
                              FV_NODE(node->graph, FV_OP_CONV, &attrs, fv_node_input(node, 0),
                                      filter, fv_node_input(node, 2)));
}

static fv_id conv(fv_file_node *node)
{
    return convolve(node, FV_FILTER_OHWI, fv_node_input(node, 1), CONV_ACTIVATION);
}

/* The filter is 1, H, W, O: the same numbers as H, W, 1, O. */
static fv_id depthwise(fv_file_node *node)
{
    const fv_attrs order = {.transpose = {4, {1, 2, 0, 3}}};
    const fv_id filter = FV_NODE(node->graph, FV_OP_TRANSPOSE, &order, fv_node_input(node, 1));
    return convolve(node, FV_FILTER_HWIO, filter, DEPTHWISE_ACTIVATION);
}

static fv_id pool(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.pool.window = window_of(node);
    attrs.pool.size[0] = fv_flat_int(fv_tflite_options(node), POOL_HEIGHT, 0);
    attrs.pool.size[1] = fv_flat_int(fv_tflite_options(node), POOL_WIDTH, 0);
    const bool squares = fv_bytes_are(node->type, "L2_POOL_2D");
    fv_id x = fv_node_input(node, 0);
    if (squares) x = fv_graph_apply(node->graph, FV_ACT_SQUARE, x);
    x = FV_NODE(node->graph, FV_OP_POOL, &attrs, x);
    if (squares) x = fv_graph_apply(node->graph, FV_ACT_SQRT, x);
    return fv_tflite_activate(node, POOL_ACTIVATION, x);
}

static fv_id fully_connected(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (fv_flat_byte(fv_tflite_options(node), DENSE_WEIGHTS_FORMAT))
        return fv_node_decline(node, "with shuffled weights");
    const fv_id weights = fv_node_input(node, 1);
    fv_id x = fv_node_input(node, 0);
    if (!fv_flat_byte(fv_tflite_options(node), DENSE_KEEPS_AXES)) {
        const fv_id depth = fv_lower_dimensions(graph, weights, 1, 2);
        const fv_id rows = FV_NODE(graph, FV_OP_CONCAT, NULL, fv_lower_int(graph, -1), depth);
        x = FV_NODE(graph, FV_OP_RESHAPE, NULL, x, rows);
    }
    return fv_tflite_activate(node, DENSE_ACTIVATION,
                              fv_lower_dense(node, x, -1, weights, true, fv_node_input(node, 2)));
}

static fv_id resize(fv_file_node *node)
{
    const bool nearest = node->rule->attrs.resize.interpolation != FV_LINEAR;
    const int field = nearest ? NEAREST_ALIGN_CORNERS : BILINEAR_ALIGN_CORNERS;
    return fv_lower_resize(node, node->rule->attrs.resize.interpolation,
                           fv_flat_byte(fv_tflite_options(node), field),
                           fv_flat_byte(fv_tflite_options(node), field + 1));
}

static fv_id cast(fv_file_node *node)
{
    const fv_dtype dtype = result_type(node);
    if (dtype == FV_DTYPE_NONE)
        return fv_node_decline(node, "to a type that is not a plain number");
    return FV_NODE(node->graph, node->rule->op, &(fv_attrs){.cast = dtype}, fv_node_input(node, 0));
}

/* Weights are widened here, once, and not by each program that uses them. */
static fv_id dequantize(fv_file_node *node)
{
    fv_view halves;
    if (!fv_node_stored(node, fv_node_input(node, 0), &halves) || halves.dtype != FV_FLOAT16)
        return fv_lower_cast(node->graph, fv_node_input(node, 0), FV_FLOAT32);
    fv_id id;
    const fv_stored widened = {.dtype = FV_FLOAT32, .shape = halves.shape};
    float *floats = fv_import_new_constant(node->import, &widened, &id);
    const int64_t count = floats ? fv_shape_elements(&halves.shape) : 0;
    for (int64_t i = 0; i < count; i++) floats[i] = fv_half_to_float(((uint16_t *)halves.data)[i]);
    return id;
}

static fv_id reshape(fv_file_node *node)
{
    fv_attrs attrs = {.reshape_keeps_zeros = true};
    const fv_id x = fv_node_input(node, 0), wanted = fv_node_input(node, 1);
    const int32_t wanted_rank = fv_node_rank(node, wanted);
    const bool is_input = wanted != FV_NO_VALUE && (wanted_rank == 1 || wanted_rank < 0);
    fv_view stored;
    if (is_input && !fv_node_stored(node, fv_node_input(node, 1), &stored))
        return FV_NODE(node->graph, FV_OP_RESHAPE, &attrs, x, wanted);

    int64_t dims[FV_MAX_RANK];
    const int32_t rank =
        is_input ? fv_node_ints(node, 1, dims, FV_MAX_RANK) : listed_option(node, dims);
    bool follows_batch = keeps_batch(node) && rank > 1 && dims[0] == 1;
    for (int32_t i = 0; i < rank; i++) follows_batch &= dims[i] != 0;
    if (follows_batch) {
        attrs.reshape_keeps_zeros = false;
        dims[0] = 0;
    }
    const bool as_stored = is_input && !follows_batch;
    return FV_NODE(node->graph, FV_OP_RESHAPE, &attrs, x,
                   as_stored ? wanted : fv_graph_ints(node->graph, dims, rank));
}

static fv_id squeeze(fv_file_node *node)
{
    int64_t axes[FV_MAX_RANK];
    const int32_t count = listed_option(node, axes);
    return fv_lower_squeeze(node, axes, count);
}

static fv_id concatenation(fv_file_node *node)
{
    const int32_t axis = fv_flat_int(fv_tflite_options(node), CONCAT_AXIS, 0);
    return fv_tflite_activate(node, CONCAT_ACTIVATION,
                              fv_lower_concat(node, node->input_count, axis));
}

static fv_id pack(fv_file_node *node)
{
    return fv_lower_stack(node, fv_flat_int(fv_tflite_options(node), PACK_AXIS, 0));
}

static fv_id unpack(fv_file_node *node)
{
    return fv_lower_unstack(node, fv_flat_int(fv_tflite_options(node), PACK_AXIS, 0));
}

static fv_id slice(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (keeps_batch(node) && node->input_count > 2) {
        const fv_id sizes = fv_lower_cast(graph, node->inputs[2], FV_INT64);
        const fv_id others = fv_lower_range(graph, sizes, 0, 1, FV_TO_THE_END);
        node->inputs[2] = FV_NODE(graph, FV_OP_CONCAT, NULL, fv_lower_int(graph, -1), others);
    }
    return fv_lower_sized_slice(node);
}

static fv_id strided_slice(fv_file_node *node)
{
    const fv_flat_table options = fv_tflite_options(node);
    if (fv_flat_byte(options, SLICE_OFFSET)) return fv_node_decline(node, "with offset");
    const fv_attrs attrs = {
        .slice = {.begin_mask = (uint32_t)fv_flat_int(options, SLICE_BEGIN, 0),
                  .end_mask = (uint32_t)fv_flat_int(options, SLICE_END, 0) | keeps_batch(node),
                  .ellipsis_mask = (uint32_t)fv_flat_int(options, SLICE_ELLIPSIS, 0),
                  .new_axis_mask = (uint32_t)fv_flat_int(options, SLICE_NEW_AXIS, 0),
                  .shrink_mask = (uint32_t)fv_flat_int(options, SLICE_SHRINK, 0)}};
    return fv_graph_node(node->graph, FV_OP_SLICE, &attrs, node->inputs, node->input_count);
}

const fv_rule fv_tflite_rules[] = {
    {"CONV_2D", .lower = conv},
    {"DEPTHWISE_CONV_2D", .lower = depthwise},
    {"MAX_POOL_2D", .lower = pool},
    {"L2_POOL_2D", pool, .attrs.pool.average = true},
    {"AVERAGE_POOL_2D", pool, .attrs.pool.average = true},
    {"FULLY_CONNECTED", .lower = fully_connected},
    {"RESIZE_BILINEAR", resize, .attrs.resize.interpolation = FV_LINEAR},
    {"RESIZE_NEAREST_NEIGHBOR", resize, .attrs.resize.interpolation = FV_NEAREST_FLOOR},

    {"CAST", cast, .op = FV_OP_CAST},
    {"DEQUANTIZE", .lower = dequantize},
    {"DENSIFY", .op = FV_OP_IDENTITY},

    {"SHAPE", cast, .op = FV_OP_SHAPE},
    {"RESHAPE", .lower = reshape},
    {"SQUEEZE", .lower = squeeze},
    {"EXPAND_DIMS", .op = FV_OP_UNSQUEEZE},
    {"TRANSPOSE", .lower = fv_lower_transpose},
    {"CONCATENATION", .lower = concatenation},
    {"PACK", .lower = pack},
    {"UNPACK", .lower = unpack},
    {"SPLIT", .lower = fv_lower_axis_split},
    {"SPLIT_V", .lower = fv_lower_sized_split},
    {"SLICE", .lower = slice},
    {"STRIDED_SLICE", .lower = strided_slice},
    {"PAD", .op = FV_OP_PAD},
    {"PADV2", .op = FV_OP_PAD},
    {0},
};
