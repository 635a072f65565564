/* Element-wise operators, reductions, softmax and the older normalisations. */
#include "formats/lower/maps.h"
#include "formats/tensorflow/tensorflow.h"

static fv_id leaky_relu(fv_file_node *node)
{
    const float slope = fv_tf_float(fv_tf_message(node), "alpha", 0.2f);
    return fv_graph_unary(node->graph, (fv_activation){FV_ACT_LEAKY_RELU, slope, 0},
                          fv_node_input(node, 0));
}

static fv_id clip(fv_file_node *node)
{
    return fv_lower_clip(node, fv_node_input(node, 0), fv_node_input(node, 1),
                         fv_node_input(node, 2));
}

/* x * function(y), and 0 where x is. */
static fv_id times_function(fv_file_node *node)
{
    const fv_id y = fv_graph_unary(node->graph, node->rule->attrs.unary, fv_node_input(node, 1));
    return fv_graph_binary(node->graph, FV_MULTIPLY_OR_ZERO, y, fv_node_input(node, 0));
}

static fv_id divide_unless_zero(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0), is_zero = fv_graph_apply(graph, FV_ACT_NOT, x);
    return FV_NODE(graph, FV_OP_SELECT, NULL, is_zero, x,
                   fv_graph_binary(graph, FV_DIVIDE, x, fv_node_input(node, 1)));
}

static fv_id approximately_equal(fv_file_node *node)
{
    const fv_id distance = fv_graph_apply(node->graph, FV_ACT_ABS, fv_lower_chain(node));
    return fv_graph_with(node->graph, FV_LESS, distance,
                         fv_tf_float(fv_tf_message(node), "tolerance", 1e-5f));
}

static fv_id reduce(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.reduce.keeps_axes = fv_tf_flag(fv_tf_message(node), "keep_dims", false);
    attrs.reduce.index_type = fv_tf_dtype(fv_tf_message(node), "output_type", FV_INT64);
    return fv_graph_node(node->graph, FV_OP_REDUCE, &attrs, node->inputs, node->input_count);
}

static fv_id scan(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.scan.exclusive = fv_tf_flag(fv_tf_message(node), "exclusive", false);
    attrs.scan.reverse = fv_tf_flag(fv_tf_message(node), "reverse", false);
    return fv_graph_node(node->graph, FV_OP_SCAN, &attrs, node->inputs, node->input_count);
}

static fv_id lrn(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const int32_t radius = fv_node_narrow(node, fv_tf_int(message, "depth_radius", 5));
    const fv_attrs attrs = {.lrn = {-1, radius, radius, fv_tf_float(message, "bias", 1),
                                    fv_tf_float(message, "alpha", 1),
                                    fv_tf_float(message, "beta", 0.5f)}};
    return FV_NODE(node->graph, FV_OP_LRN, &attrs, fv_node_input(node, 0));
}

static fv_id global_batch_norm(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const bool scales = fv_tf_flag(message, "scale_after_normalization", false);
    const fv_statistics stored = {.mean = fv_node_input(node, 1),
                                  .variance = fv_node_input(node, 2),
                                  .bias = fv_node_input(node, 3),
                                  .scale = scales ? fv_node_input(node, 4)
                                                  : fv_graph_scalar(node->graph, 1),
                                  .epsilon = fv_tf_float(message, "variance_epsilon", 0)};
    return fv_lower_batch_norm(node, false, &stored);
}

#define REDUCE(how) reduce, .attrs.reduce.kind = (how), .known = "keep_dims output_type"

const fv_rule fv_tf_map_rules[] = {
    {"Add", FV_BINARY_RULE(FV_ADD)},
    {"AddV2", FV_BINARY_RULE(FV_ADD)},
    {"BiasAddV1", FV_BINARY_RULE(FV_ADD)},
    {"Sub", FV_BINARY_RULE(FV_SUBTRACT)},
    {"Mul", FV_BINARY_RULE(FV_MULTIPLY)},
    {"MulNoNan", FV_BINARY_RULE(FV_MULTIPLY_OR_ZERO)},
    {"Div", FV_BINARY_RULE(FV_DIVIDE)},
    {"RealDiv", FV_BINARY_RULE(FV_DIVIDE)},
    {"DivNoNan", FV_BINARY_RULE(FV_DIVIDE_OR_ZERO)},
    {"FloorDiv", FV_BINARY_RULE(FV_FLOOR_DIVIDE)},
    {"TruncateDiv", FV_BINARY_RULE(FV_TRUNCATE_DIVIDE)},
    {"FloorMod", FV_BINARY_RULE(FV_MODULO)},
    {"Mod", FV_BINARY_RULE(FV_REMAINDER)},
    {"TruncateMod", FV_BINARY_RULE(FV_REMAINDER)},
    {"Pow", FV_BINARY_RULE(FV_POWER)},
    {"Maximum", FV_BINARY_RULE(FV_MAXIMUM)},
    {"Minimum", FV_BINARY_RULE(FV_MINIMUM)},
    {"SquaredDifference", FV_BINARY_RULE(FV_SQUARED_DIFFERENCE)},
    {"Atan2", FV_BINARY_RULE(FV_ATAN2)},
    {"AddN", fv_lower_chain, FV_BINARY_RULE(FV_ADD)},
    {"AccumulateNV2", fv_lower_chain, FV_BINARY_RULE(FV_ADD), .known = "shape"},
    {"Xdivy", .lower = divide_unless_zero},
    {"Xlogy", times_function, FV_FUNCTION_RULE(FV_ACT_LOG)},
    {"Xlog1py", times_function, FV_FUNCTION_RULE(FV_ACT_LOG1P)},
    {"Equal", FV_BINARY_RULE(FV_EQUAL), .known = "incompatible_shape_error"},
    {"NotEqual", FV_BINARY_RULE(FV_NOT_EQUAL), .known = "incompatible_shape_error"},
    {"ApproximateEqual", approximately_equal, FV_BINARY_RULE(FV_SUBTRACT), .known = "tolerance"},
    {"Less", FV_BINARY_RULE(FV_LESS)},
    {"LessEqual", FV_BINARY_RULE(FV_LESS_EQUAL)},
    {"Greater", FV_BINARY_RULE(FV_GREATER)},
    {"GreaterEqual", FV_BINARY_RULE(FV_GREATER_EQUAL)},
    {"LogicalAnd", FV_BINARY_RULE(FV_AND)},
    {"LogicalOr", FV_BINARY_RULE(FV_OR)},
    {"BitwiseAnd", FV_BINARY_RULE(FV_AND)},
    {"BitwiseOr", FV_BINARY_RULE(FV_OR)},
    {"BitwiseXor", FV_BINARY_RULE(FV_XOR)},
    {"LeftShift", FV_BINARY_RULE(FV_SHIFT_LEFT)},
    {"RightShift", FV_BINARY_RULE(FV_SHIFT_RIGHT)},
    {"Select", .op = FV_OP_SELECT, .attrs.select_picks_rows = true},
    {"SelectV2", .op = FV_OP_SELECT},
    {"ClipByValue", .lower = clip},

    {"Relu", FV_RELU_RULE},
    {"Relu6", FV_UNARY_RULE(FV_ACT_CLIP, 0, 6)},
    {"LeakyRelu", leaky_relu, .known = "alpha"},
    {"Elu", FV_UNARY_RULE(FV_ACT_ELU, 1, 1)},
    {"Selu", FV_SELU_RULE},
    {"Sigmoid", FV_FUNCTION_RULE(FV_ACT_SIGMOID)},
    {"Tanh", FV_FUNCTION_RULE(FV_ACT_TANH)},
    {"Softplus", FV_FUNCTION_RULE(FV_ACT_SOFTPLUS)},
    {"Softsign", FV_FUNCTION_RULE(FV_ACT_SOFTSIGN)},
    {"Abs", FV_FUNCTION_RULE(FV_ACT_ABS)},
    {"Neg", FV_FUNCTION_RULE(FV_ACT_NEGATE)},
    {"Sign", FV_FUNCTION_RULE(FV_ACT_SIGN)},
    {"Square", FV_FUNCTION_RULE(FV_ACT_SQUARE)},
    {"Reciprocal", FV_FUNCTION_RULE(FV_ACT_RECIPROCAL)},
    {"Inv", FV_FUNCTION_RULE(FV_ACT_RECIPROCAL)},
    {"Sqrt", FV_FUNCTION_RULE(FV_ACT_SQRT)},
    {"Rsqrt", FV_FUNCTION_RULE(FV_ACT_RSQRT)},
    {"Exp", FV_FUNCTION_RULE(FV_ACT_EXP)},
    {"Expm1", FV_FUNCTION_RULE(FV_ACT_EXPM1)},
    {"Log", FV_FUNCTION_RULE(FV_ACT_LOG)},
    {"Log1p", FV_FUNCTION_RULE(FV_ACT_LOG1P)},
    {"Erf", FV_FUNCTION_RULE(FV_ACT_ERF)},
    {"Erfc", FV_FUNCTION_RULE(FV_ACT_ERFC)},
    {"Floor", FV_FUNCTION_RULE(FV_ACT_FLOOR)},
    {"Ceil", FV_FUNCTION_RULE(FV_ACT_CEIL)},
    {"Round", FV_FUNCTION_RULE(FV_ACT_ROUND)},
    {"Rint", FV_FUNCTION_RULE(FV_ACT_ROUND)},
    {"Sin", FV_FUNCTION_RULE(FV_ACT_SIN)},
    {"Cos", FV_FUNCTION_RULE(FV_ACT_COS)},
    {"Tan", FV_FUNCTION_RULE(FV_ACT_TAN)},
    {"Asin", FV_FUNCTION_RULE(FV_ACT_ASIN)},
    {"Acos", FV_FUNCTION_RULE(FV_ACT_ACOS)},
    {"Atan", FV_FUNCTION_RULE(FV_ACT_ATAN)},
    {"Sinh", FV_FUNCTION_RULE(FV_ACT_SINH)},
    {"Cosh", FV_FUNCTION_RULE(FV_ACT_COSH)},
    {"Asinh", FV_FUNCTION_RULE(FV_ACT_ASINH)},
    {"Acosh", FV_FUNCTION_RULE(FV_ACT_ACOSH)},
    {"Atanh", FV_FUNCTION_RULE(FV_ACT_ATANH)},
    {"LogicalNot", FV_FUNCTION_RULE(FV_ACT_NOT)},
    {"Invert", FV_FUNCTION_RULE(FV_ACT_INVERT)},
    {"IsNan", FV_FUNCTION_RULE(FV_ACT_IS_NAN)},
    {"IsFinite", FV_FUNCTION_RULE(FV_ACT_IS_FINITE)},
    {"IsInf", FV_UNARY_RULE(FV_ACT_IS_INFINITE, 1, 1)},

    {"Sum", REDUCE(FV_REDUCE_SUM)},
    {"Mean", REDUCE(FV_REDUCE_MEAN)},
    {"Max", REDUCE(FV_REDUCE_MAXIMUM)},
    {"Min", REDUCE(FV_REDUCE_MINIMUM)},
    {"Prod", REDUCE(FV_REDUCE_PRODUCT)},
    {"All", REDUCE(FV_REDUCE_MINIMUM)},
    {"Any", REDUCE(FV_REDUCE_MAXIMUM)},
    {"EuclideanNorm", REDUCE(FV_REDUCE_L2)},
    {"ArgMax", REDUCE(FV_REDUCE_ARG_MAXIMUM)},
    {"ArgMin", REDUCE(FV_REDUCE_ARG_MINIMUM)},
    {"Cumsum", scan, .known = "exclusive reverse"},
    {"Cumprod", scan, .attrs.scan.multiplies = true, .known = "exclusive reverse"},
    {"Softmax", .op = FV_OP_SOFTMAX, .attrs.softmax = {FV_SOFTMAX, -1, false}},
    {"LogSoftmax", .op = FV_OP_SOFTMAX, .attrs.softmax = {FV_LOG_SOFTMAX, -1, false}},
    {"LRN", lrn, .known = "depth_radius bias alpha beta"},
    {"BatchNormWithGlobalNormalization", global_batch_norm,
     .known = "variance_epsilon scale_after_normalization"},
    {0},
};
