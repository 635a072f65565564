#include "formats/onnx/onnx.h"

/* The rule holds the defaults. */
static fv_id activation(fv_file_node *node)
{
    fv_activation function = node->rule->attrs.unary;
    function.alpha = fv_onnx_float(node, "alpha", function.alpha);
    function.beta = fv_onnx_float(node, "beta", function.beta);
    return fv_graph_unary(node->graph, function, fv_node_input(node, 0));
}

/* Takes a stored float into `bound`, where it can be fused, or else applies the input to x. */
static fv_id clip_side(fv_file_node *node, int32_t input, fv_binary_kind kind, fv_id x,
                       float *bound)
{
    const fv_id limit = fv_node_input(node, input);
    fv_view stored;
    if (limit == FV_NO_VALUE) return x;
    if (!fv_node_stored(node, limit, &stored) || fv_shape_elements(&stored.shape) != 1 ||
        stored.dtype != FV_FLOAT32)
        return fv_graph_binary(node->graph, kind, x, limit);
    *bound = (float)fv_view_get(&stored, 0);
    return x;
}

static fv_id clip(fv_file_node *node)
{
    fv_activation range = {FV_ACT_CLIP, fv_onnx_float(node, "min", -INFINITY),
                           fv_onnx_float(node, "max", INFINITY)};
    fv_id x = clip_side(node, 1, FV_MAXIMUM, fv_node_input(node, 0), &range.alpha);
    x = clip_side(node, 2, FV_MINIMUM, x, &range.beta);
    return range.alpha == -INFINITY && range.beta == INFINITY
               ? x
               : fv_graph_unary(node->graph, range, x);
}

static fv_id gemm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_id x = fv_node_input(node, 0);
    if (fv_onnx_int(node, "transA", 0)) x = FV_NODE(graph, FV_OP_TRANSPOSE, NULL, x);
    const fv_id product =
        fv_lower_times(graph,
                       fv_lower_dense(node, x, -1, fv_node_input(node, 1),
                                      fv_onnx_int(node, "transB", 0), FV_NO_VALUE),
                       fv_onnx_float(node, "alpha", 1));
    if (fv_node_input(node, 2) == FV_NO_VALUE) return product;
    return fv_graph_binary(graph, FV_ADD, product,
                           fv_lower_times(graph, node->inputs[2], fv_onnx_float(node, "beta", 1)));
}

static fv_id matmul(fv_file_node *node)
{
    return fv_lower_dense(node, fv_node_input(node, 0), -1, fv_node_input(node, 1), false,
                          FV_NO_VALUE);
}

static fv_id cast(fv_file_node *node)
{
    const fv_dtype dtype = fv_onnx_dtype(fv_onnx_int(node, "to", 0));
    if (dtype == FV_DTYPE_NONE)
        return fv_node_decline(node, "to a type that is not a plain number");
    return fv_lower_cast(node->graph, fv_node_input(node, 0), dtype);
}

const fv_rule fv_onnx_arithmetic_rules[] = {
    {"Gemm", gemm, .known = "alpha beta transA transB broadcast"},
    {"MatMul", .lower = matmul},
    {"Add", FV_BINARY_RULE(FV_ADD)},
    {"Sub", FV_BINARY_RULE(FV_SUBTRACT)},
    {"Mul", FV_BINARY_RULE(FV_MULTIPLY)},
    {"Div", FV_BINARY_RULE(FV_DIVIDE)},
    {"PRelu", FV_BINARY_RULE(FV_PRELU)},
    {"Sum", fv_lower_chain, FV_BINARY_RULE(FV_ADD)},
    {"Max", fv_lower_chain, FV_BINARY_RULE(FV_MAXIMUM)},
    {"Min", fv_lower_chain, FV_BINARY_RULE(FV_MINIMUM)},
    {"Abs", FV_ABS_RULE},
    {"Relu", FV_RELU_RULE},
    {"LeakyRelu", activation, FV_UNARY_RULE(FV_ACT_LEAKY_RELU, 0.01f, 0), .known = "alpha"},
    {"Clip", clip, .known = "min max"},
    {"Sigmoid", FV_UNARY_RULE(FV_ACT_SIGMOID, 0, 0)},
    {"Tanh", FV_UNARY_RULE(FV_ACT_TANH, 0, 0)},
    {"HardSigmoid", activation, FV_UNARY_RULE(FV_ACT_HARD_SIGMOID, 0.2f, 0.5f),
     .known = "alpha beta"},
    {"HardSwish", FV_UNARY_RULE(FV_ACT_HARD_SWISH, 0, 0)},
    {"Cast", cast, .known = "to saturate round_mode"},
    {0},
};
