/* Layers that work on each element, or along axes. */
#include "formats/lower/maps.h"
#include "formats/caffe/caffe.h"

/* scale * x + shift */
static fv_id inner_value(fv_file_node *node)
{
    const float shift = fv_caffe_real(node, "shift", 0);
    const fv_id x =
        fv_lower_times(node->graph, fv_node_input(node, 0), fv_caffe_real(node, "scale", 1));
    return shift == 0 ? x : fv_graph_with(node->graph, FV_ADD, x, shift);
}

static float log_of_base(fv_file_node *node)
{
    const float base = fv_caffe_real(node, "base", -1);
    return base == -1 ? 1 : logf(base);
}

static fv_id power(fv_file_node *node)
{
    const float exponent = fv_caffe_real(node, "power", 1);
    const fv_id x = inner_value(node);
    return exponent == 1 ? x : fv_graph_with(node->graph, FV_POWER, x, exponent);
}

static fv_id exponential(fv_file_node *node)
{
    return fv_graph_apply(node->graph, FV_ACT_EXP,
                          fv_lower_times(node->graph, inner_value(node), log_of_base(node)));
}

static fv_id logarithm(fv_file_node *node)
{
    return fv_lower_times(node->graph, fv_graph_apply(node->graph, FV_ACT_LOG, inner_value(node)),
                          1 / log_of_base(node));
}

/* The rule holds the defaults. Swish calls its one parameter beta. */
static fv_id function(fv_file_node *node)
{
    fv_activation chosen = node->rule->attrs.unary;
    static const char *const first[] = {"alpha", "beta", "min"};
    for (size_t i = 0; i < FV_COUNT_OF(first); i++)
        chosen.alpha = fv_caffe_real(node, first[i], chosen.alpha);
    chosen.beta = fv_caffe_real(node, "max", chosen.beta);
    return fv_graph_unary(node->graph, chosen, fv_node_input(node, 0));
}

static fv_id threshold(fv_file_node *node)
{
    const fv_id above = fv_graph_with(node->graph, FV_GREATER, fv_node_input(node, 0),
                                      fv_caffe_real(node, "threshold", 0));
    return fv_lower_cast(node->graph, above, FV_FLOAT32);
}

static fv_id softmax(fv_file_node *node)
{
    const fv_attrs attrs = {.softmax.axis = fv_caffe_number(node, "axis", 1)};
    return FV_NODE(node->graph, FV_OP_SOFTMAX, &attrs, fv_node_input(node, 0));
}

/* Over a square of pixels, Caffe takes no account of k. */
static fv_id lrn_within_channel(fv_file_node *node, const fv_lrn_attrs *lrn, int32_t size)
{
    fv_graph *graph = node->graph;
    fv_attrs attrs = {
        .pool = {FV_PLAIN_WINDOW, {size, size}, .average = true, .counts_padding = true}};
    for (int i = 0; i < 4; i++) attrs.pool.window.pads[i / 2][i % 2] = size / 2;
    const fv_id x = fv_graph_to_channels_last(graph, fv_node_input(node, 0));
    const fv_id mean = FV_NODE(graph, FV_OP_POOL, &attrs, fv_graph_apply(graph, FV_ACT_SQUARE, x));
    const fv_id base = fv_graph_with(graph, FV_ADD, fv_lower_times(graph, mean, lrn->alpha), 1);
    const fv_id factor = fv_graph_with(graph, FV_POWER, base, -lrn->beta);
    return fv_graph_to_channels_first(graph, fv_graph_binary(graph, FV_MULTIPLY, x, factor));
}

static fv_id lrn(fv_file_node *node)
{
    const int32_t size = fv_caffe_number(node, "local_size", 5);
    if (size < 1 || size % 2 == 0) return fv_node_decline(node, "with a local_size of %d", size);
    fv_attrs attrs = {.lrn = {1, size / 2, size / 2, fv_caffe_real(node, "k", 1),
                              fv_caffe_real(node, "alpha", 1), fv_caffe_real(node, "beta", 0.75f)}};
    if (fv_caffe_choice(node, "norm_region", "ACROSS_CHANNELS WITHIN_CHANNEL 0 1", 0) % 2)
        return lrn_within_channel(node, &attrs.lrn, size);
    attrs.lrn.alpha /= (float)size;
    return FV_NODE(node->graph, FV_OP_LRN, &attrs, fv_node_input(node, 0));
}

static fv_id mean_variance_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int axis = fv_caffe_switch(node, "across_channels", false) ? 1 : 2;
    const fv_id x = fv_node_input(node, 0);
    const fv_id centred =
        fv_graph_binary(graph, FV_SUBTRACT, x,
                        fv_lower_reduce_from(graph, FV_REDUCE_MEAN, x, axis, FV_AXES_ONWARD));
    if (!fv_caffe_switch(node, "normalize_variance", true)) return centred;
    const fv_id variance = fv_lower_reduce_from(
        graph, FV_REDUCE_MEAN, fv_graph_apply(graph, FV_ACT_SQUARE, centred), axis, FV_AXES_ONWARD);
    const fv_id deviation = fv_graph_apply(graph, FV_ACT_SQRT, variance);
    return fv_graph_binary(
        graph, FV_DIVIDE, centred,
        fv_graph_with(graph, FV_ADD, deviation, fv_caffe_real(node, "eps", 1e-9f)));
}

/* SSD's layer. */
static fv_id normalize(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_id scales;
    fv_caffe_blobs(node, &FV_SHAPE(-1), 1, &scales);
    const fv_id x = fv_node_input(node, 0);
    const fv_id squares = fv_lower_reduce_from(
        graph, FV_REDUCE_SUM_OF_SQUARES, x, 1,
        fv_caffe_switch(node, "across_spatial", true) ? FV_AXES_ONWARD : FV_AXES_LISTED);
    const fv_id padded = fv_graph_with(graph, FV_ADD, squares, fv_caffe_real(node, "eps", 1e-10f));
    const fv_id unit =
        fv_graph_binary(graph, FV_MULTIPLY, x, fv_graph_apply(graph, FV_ACT_RSQRT, padded));
    return fv_lower_per_channel(node, FV_MULTIPLY, unit, scales);
}

static fv_id reduction(fv_file_node *node)
{
    static const fv_reduction kinds[] = {FV_REDUCE_SUM, FV_REDUCE_L1, FV_REDUCE_SUM_OF_SQUARES,
                                         FV_REDUCE_MEAN};
    const int chosen = fv_caffe_choice(node, "operation", "SUM ASUM SUMSQ MEAN 1 2 3 4", 0) % 4;
    const fv_attrs attrs = {.reduce = {.kind = kinds[chosen], .axes = FV_AXES_ONWARD}};
    const fv_id axis = fv_lower_int(node->graph, fv_caffe_number(node, "axis", 0));
    const fv_id result = FV_NODE(node->graph, FV_OP_REDUCE, &attrs, fv_node_input(node, 0), axis);
    return fv_lower_times(node->graph, result, fv_caffe_real(node, "coeff", 1));
}

/* Without an axis, it looks through each item of the batch, and gives the index before the value.
 */
static fv_id arg_max(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (fv_caffe_number(node, "top_k", 1) != 1) return fv_node_decline(node, "with top_k above 1");
    const bool on_axis = fv_caffe_parameter(node, "axis");
    fv_id x = fv_node_input(node, 0);
    if (!on_axis && fv_node_rank(node, x) == 2)
        x = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, x, fv_lower_int(graph, 2));
    const fv_id axis = fv_lower_int(graph, fv_caffe_number(node, "axis", 1));
    fv_attrs attrs = {.reduce = {FV_REDUCE_ARG_MAXIMUM, .keeps_axes = true, .last_of_equals = true,
                                 .axes = on_axis ? FV_AXES_LISTED : FV_AXES_ONWARD}};
    const fv_id index =
        fv_lower_cast(graph, FV_NODE(graph, FV_OP_REDUCE, &attrs, x, axis), FV_FLOAT32);
    if (!fv_caffe_switch(node, "out_max_val", false)) return index;
    attrs.reduce.kind = FV_REDUCE_MAXIMUM;
    const fv_id value = FV_NODE(graph, FV_OP_REDUCE, &attrs, x, axis);
    return on_axis ? value
                   : FV_NODE(graph, FV_OP_CONCAT, &(fv_attrs){.concat_axis = 1}, index, value);
}

const fv_rule fv_caffe_map_rules[] = {
    {"Power", power, .known = "power_param power scale shift"},
    {"Exp", exponential, .known = "exp_param base scale shift"},
    {"Log", logarithm, .known = "log_param base scale shift"},
    {"ELU", function, FV_UNARY_RULE(FV_ACT_ELU, 1, 1), .known = "elu_param alpha"},
    {"Swish", function, FV_UNARY_RULE(FV_ACT_SWISH, 1, 0), .known = "swish_param beta"},
    {"Clip", function, FV_UNARY_RULE(FV_ACT_CLIP, -INFINITY, INFINITY),
     .known = "clip_param min max"},
    {"BNLL", FV_FUNCTION_RULE(FV_ACT_SOFTPLUS)},
    {"Threshold", threshold, .known = "threshold_param threshold"},
    {"Softmax", softmax, .known = "softmax_param axis"},
    {"LRN", lrn, .known = "lrn_param local_size alpha beta k norm_region"},
    {"MVN", mean_variance_norm, .known = "mvn_param normalize_variance across_channels eps"},
    {"Normalize", normalize, .known = "norm_param across_spatial channel_shared scale_filler eps"},
    {"Reduction", reduction, .known = "reduction_param operation axis coeff"},
    {"ArgMax", arg_max, .known = "argmax_param out_max_val top_k axis"},
    {0},
};
