/* Operators that work along axes: reductions, running sums, softmax and normalisation. */
#include "formats/lower/maps.h"
#include "formats/onnx/onnx.h"

enum { FIRST_SOFTMAX_ON_ONE_AXIS = 13, FIRST_GROUP_NORM_BY_CHANNEL = 21 };

static int64_t opset_of(const fv_file_node *node)
{
    return ((const fv_onnx_node *)node->details)->model->opset;
}

static int32_t axis_of(fv_file_node *node, int32_t fallback)
{
    return fv_node_narrow(node, fv_onnx_int(node, "axis", fallback));
}

static float epsilon_of(const fv_file_node *node)
{
    return fv_onnx_float(node, "epsilon", 1e-5f);
}

static fv_id reduce(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.reduce.keeps_axes = fv_onnx_int(node, "keepdims", 1);
    fv_id axes = fv_onnx_operand(node, "axes", 1);
    if (!fv_onnx_int(node, "noop_with_empty_axes", 0))
        attrs.reduce.axes = FV_AXES_LISTED_OR_ALL;
    else if (axes == FV_NO_VALUE)
        axes = fv_graph_ints(node->graph, &(int64_t){0}, 0);
    return FV_NODE(node->graph, FV_OP_REDUCE, &attrs, fv_node_input(node, 0), axes);
}

static fv_id arg_extreme(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.reduce.keeps_axes = fv_onnx_int(node, "keepdims", 1);
    attrs.reduce.last_of_equals = fv_onnx_int(node, "select_last_index", 0);
    return FV_NODE(node->graph, FV_OP_REDUCE, &attrs, fv_node_input(node, 0),
                   fv_lower_int(node->graph, axis_of(node, 0)));
}

static fv_id scan(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.scan.exclusive = fv_onnx_int(node, "exclusive", 0);
    attrs.scan.reverse = fv_onnx_int(node, "reverse", 0);
    return fv_graph_node(node->graph, FV_OP_SCAN, &attrs, node->inputs, node->input_count);
}

static fv_id softmax(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.softmax.onward = opset_of(node) < FIRST_SOFTMAX_ON_ONE_AXIS;
    attrs.softmax.axis = axis_of(node, attrs.softmax.onward ? 1 : -1);
    return FV_NODE(node->graph, FV_OP_SOFTMAX, &attrs, fv_node_input(node, 0));
}

static fv_id standardised(fv_file_node *node, fv_id x, int32_t axis)
{
    const fv_attrs attrs = {.layer_norm = {axis, epsilon_of(node)}};
    return FV_NODE(node->graph, FV_OP_LAYER_NORM, &attrs, x);
}

static fv_id inverse_root(const fv_file_node *node, fv_id variance)
{
    return fv_graph_apply(node->graph, FV_ACT_RSQRT,
                          fv_graph_with(node->graph, FV_ADD, variance, epsilon_of(node)));
}

/* The scale and bias may broadcast in any way. A plan joins them on where they are vectors. */
static fv_id layer_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0), bias = fv_node_input(node, 2);
    const int32_t axis = axis_of(node, -1);
    if (node->output_count > 1) {
        const fv_dtype stash = fv_onnx_dtype(fv_onnx_int(node, "stash_type", 1));
        if (!stash) return fv_node_decline(node, "with statistics in bfloat16");
        const fv_id mean = fv_lower_reduce_from(graph, FV_REDUCE_MEAN, x, axis, FV_AXES_ONWARD);
        const fv_id squares = fv_graph_binary(graph, FV_SQUARED_DIFFERENCE, x, mean);
        const fv_id variance =
            fv_lower_reduce_from(graph, FV_REDUCE_MEAN, squares, axis, FV_AXES_ONWARD);
        node->outputs[1] = fv_lower_cast(graph, mean, stash);
        if (node->output_count > 2)
            node->outputs[2] = fv_lower_cast(graph, inverse_root(node, variance), stash);
    }
    const fv_id y =
        fv_graph_binary(graph, FV_MULTIPLY, standardised(node, x, axis), fv_node_input(node, 1));
    return bias == FV_NO_VALUE ? y : fv_graph_binary(graph, FV_ADD, y, bias);
}

static fv_id rms_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0), squares = fv_graph_apply(graph, FV_ACT_SQUARE, x);
    const fv_id mean =
        fv_lower_reduce_from(graph, FV_REDUCE_MEAN, squares, axis_of(node, -1), FV_AXES_ONWARD);
    const fv_id y = fv_graph_binary(graph, FV_MULTIPLY, x, inverse_root(node, mean));
    return fv_graph_binary(graph, FV_MULTIPLY, y, fv_node_input(node, 1));
}

static fv_id with_channel_terms(fv_file_node *node, fv_id x)
{
    const fv_id scaled = fv_lower_per_channel(node, FV_MULTIPLY, x, fv_node_input(node, 1));
    return fv_lower_per_channel(node, FV_ADD, scaled, fv_node_input(node, 2));
}

static fv_id instance_norm(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0);
    if (fv_node_rank(node, x) != 4) return with_channel_terms(node, standardised(node, x, 2));
    const fv_attrs attrs = {.normalize = {.epsilon = epsilon_of(node), .per_image = true}};
    return fv_lower_on_image(node, true, FV_OP_NORMALIZE, &attrs, fv_node_input(node, 1),
                             fv_node_input(node, 2));
}

static fv_id group_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int64_t groups = fv_onnx_int(node, "num_groups", 0);
    if (groups < 1) return fv_node_decline(node, "without groups");
    const bool by_channel = opset_of(node) >= FIRST_GROUP_NORM_BY_CHANNEL;
    const fv_id x = fv_node_input(node, 0);
    const fv_id in_groups = fv_graph_ints(graph, (const int64_t[]){0, groups, -1}, 3);
    fv_id y = standardised(node, FV_NODE(graph, FV_OP_RESHAPE, NULL, x, in_groups), 2);
    for (int32_t i = 1; !by_channel && i <= 2; i++) {
        const fv_id column =
            FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, fv_node_input(node, i), fv_lower_int(graph, 1));
        y = fv_graph_binary(graph, i == 1 ? FV_MULTIPLY : FV_ADD, y, column);
    }
    y = FV_NODE(graph, FV_OP_RESHAPE, NULL, y, fv_lower_dimensions(graph, x, 0, FV_TO_THE_END));
    fv_node_set_rank(node, y, fv_node_rank(node, x));
    return by_channel ? with_channel_terms(node, y) : y;
}

/* Puts the batch's own statistics in the place of the stored ones, and gives the running ones. */
static void measure_batch(fv_file_node *node, fv_statistics *statistics)
{
    fv_graph *graph = node->graph;
    const float momentum = fv_onnx_float(node, "momentum", 0.9f);
    const fv_id x = fv_node_input(node, 0);
    const fv_id mean = fv_lower_reduce_from(graph, FV_REDUCE_MEAN, x, 1, FV_AXES_OTHERS);
    const fv_id squares = fv_graph_binary(graph, FV_SQUARED_DIFFERENCE, x, mean);
    const fv_id own[] = {mean,
                         fv_lower_reduce_from(graph, FV_REDUCE_MEAN, squares, 1, FV_AXES_OTHERS)};
    for (int32_t i = 0; i < 2; i++) {
        fv_id *statistic = i ? &statistics->variance : &statistics->mean;
        const fv_id old = fv_lower_times(graph, *statistic, momentum);
        *statistic = FV_NODE(graph, FV_OP_RESHAPE, NULL, own[i], fv_lower_int(graph, -1));
        if (1 + i < node->output_count)
            node->outputs[1 + i] = fv_graph_binary(graph, FV_ADD, old,
                                                   fv_lower_times(graph, *statistic, 1 - momentum));
    }
}

static fv_id batch_norm(fv_file_node *node)
{
    if (!fv_onnx_int(node, "spatial", 1)) return fv_node_decline(node, "with spatial 0");
    fv_statistics statistics = {fv_node_input(node, 1), fv_node_input(node, 2),
                                fv_node_input(node, 3), fv_node_input(node, 4), epsilon_of(node)};
    if (fv_onnx_int(node, "training_mode", 0) || node->output_count > 1)
        measure_batch(node, &statistics);
    return fv_lower_batch_norm(node, true, &statistics);
}

static fv_id lrn(fv_file_node *node)
{
    const int32_t size = fv_node_narrow(node, fv_onnx_int(node, "size", 0));
    if (size < 1) return fv_node_decline(node, "without a size");
    const fv_attrs attrs = {.lrn = {.axis = 1,
                                    .before = (size - 1) / 2,
                                    .after = size / 2,
                                    .bias = fv_onnx_float(node, "bias", 1),
                                    .alpha = fv_onnx_float(node, "alpha", 1e-4f) / (float)size,
                                    .beta = fv_onnx_float(node, "beta", 0.75f)}};
    return FV_NODE(node->graph, FV_OP_LRN, &attrs, fv_node_input(node, 0));
}

static fv_id lp_norm(fv_file_node *node)
{
    const int64_t p = fv_onnx_int(node, "p", 2);
    if (p != 1 && p != 2) return fv_node_decline(node, "with p other than 1 and 2");
    const fv_id x = fv_node_input(node, 0);
    const fv_id norm = fv_lower_reduce_from(node->graph, p == 1 ? FV_REDUCE_L1 : FV_REDUCE_L2, x,
                                            axis_of(node, -1), FV_AXES_LISTED);
    return fv_graph_binary(node->graph, FV_DIVIDE_OR_ZERO, x, norm);
}

static fv_id mean_variance_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0);
    const fv_id axes = fv_onnx_has(node, "axes")
                           ? fv_onnx_operand(node, "axes", -1)
                           : fv_graph_ints(graph, (const int64_t[]){0, 2, 3}, 3);
    const fv_attrs average = {.reduce = {FV_REDUCE_MEAN, true, .axes = FV_AXES_LISTED_OR_ALL}};
    const fv_id mean = FV_NODE(graph, FV_OP_REDUCE, &average, x, axes);
    const fv_id centred = fv_graph_binary(graph, FV_SUBTRACT, x, mean);
    const fv_id squares = fv_graph_apply(graph, FV_ACT_SQUARE, centred);
    const fv_id deviation =
        fv_graph_apply(graph, FV_ACT_SQRT, FV_NODE(graph, FV_OP_REDUCE, &average, squares, axes));
    return fv_graph_binary(
        graph, FV_DIVIDE, centred,
        fv_graph_with(graph, FV_ADD, deviation, fv_onnx_float(node, "epsilon", 1e-9f)));
}

#define REDUCE(how) \
    reduce, .attrs.reduce.kind = (how), .known = "axes keepdims noop_with_empty_axes"
#define ARG(how) arg_extreme, .attrs.reduce.kind = (how), .known = "axis keepdims select_last_index"

const fv_rule fv_onnx_reduction_rules[] = {
    {"ReduceSum", REDUCE(FV_REDUCE_SUM)},
    {"ReduceMean", REDUCE(FV_REDUCE_MEAN)},
    {"ReduceMax", REDUCE(FV_REDUCE_MAXIMUM)},
    {"ReduceMin", REDUCE(FV_REDUCE_MINIMUM)},
    {"ReduceProd", REDUCE(FV_REDUCE_PRODUCT)},
    {"ReduceSumSquare", REDUCE(FV_REDUCE_SUM_OF_SQUARES)},
    {"ReduceL1", REDUCE(FV_REDUCE_L1)},
    {"ReduceL2", REDUCE(FV_REDUCE_L2)},
    {"ReduceLogSum", REDUCE(FV_REDUCE_LOG_SUM)},
    {"ReduceLogSumExp", REDUCE(FV_REDUCE_LOG_SUM_EXP)},
    {"ArgMax", ARG(FV_REDUCE_ARG_MAXIMUM)},
    {"ArgMin", ARG(FV_REDUCE_ARG_MINIMUM)},
    {"CumSum", scan, .known = "exclusive reverse"},
    {"CumProd", scan, .attrs.scan.multiplies = true, .known = "exclusive reverse"},

    {"Softmax", softmax, .attrs.softmax.kind = FV_SOFTMAX, .known = "axis"},
    {"LogSoftmax", softmax, .attrs.softmax.kind = FV_LOG_SOFTMAX, .known = "axis"},
    {"Hardmax", softmax, .attrs.softmax.kind = FV_HARDMAX, .known = "axis"},
    {"LayerNormalization", layer_norm, .known = "axis epsilon stash_type"},
    {"RMSNormalization", rms_norm, .known = "axis epsilon stash_type"},
    {"InstanceNormalization", instance_norm, .known = "epsilon"},
    {"GroupNormalization", group_norm, .known = "epsilon num_groups stash_type"},
    {"BatchNormalization", batch_norm, .known = "epsilon momentum spatial is_test training_mode"},
    {"LRN", lrn, .known = "size bias alpha beta"},
    {"LpNormalization", lp_norm, .known = "axis p"},
    {"MeanVarianceNormalization", mean_variance_norm, .known = "axes epsilon"},
    {0},
};
