/* Element-wise operators. */
#include "formats/lower/maps.h"
#include "formats/onnx/onnx.h"

/* The rule holds the defaults, and knows the names of the first parameter and the second. */
static fv_id function(fv_file_node *node)
{
    static const char *const names[] = {"alpha", "lambd", "beta", "gamma", "bias"};
    fv_activation chosen = node->rule->attrs.unary;
    for (size_t i = 0; i < FV_COUNT_OF(names); i++) {
        float *parameter = i < 2 ? &chosen.alpha : &chosen.beta;
        *parameter = fv_onnx_float(node, names[i], *parameter);
    }
    return fv_graph_unary(node->graph, chosen, fv_node_input(node, 0));
}

static fv_id gelu(fv_file_node *node)
{
    const bool approximate = fv_onnx_choice(node, "approximate", "none tanh");
    return fv_graph_apply(node->graph, approximate ? FV_ACT_GELU_TANH : FV_ACT_GELU,
                          fv_node_input(node, 0));
}

static fv_id is_infinite(fv_file_node *node)
{
    const fv_activation test = {FV_ACT_IS_INFINITE, (float)fv_onnx_int(node, "detect_positive", 1),
                                (float)fv_onnx_int(node, "detect_negative", 1)};
    return fv_graph_unary(node->graph, test, fv_node_input(node, 0));
}

static fv_id clip(fv_file_node *node)
{
    const fv_id low = fv_onnx_operand(node, "min", 1), high = fv_onnx_operand(node, "max", 2);
    return fv_lower_clip(node, fv_node_input(node, 0), low, high);
}

static fv_id combine(fv_file_node *node, fv_binary_kind kind)
{
    return fv_graph_binary(node->graph, kind, fv_node_input(node, 0), fv_node_input(node, 1));
}

static fv_id modulo(fv_file_node *node)
{
    return combine(node, fv_onnx_int(node, "fmod", 0) ? FV_REMAINDER : FV_MODULO);
}

static fv_id shift(fv_file_node *node)
{
    return combine(node, fv_onnx_choice(node, "direction", "LEFT RIGHT") ? FV_SHIFT_RIGHT
                                                                         : FV_SHIFT_LEFT);
}

static fv_id mean(fv_file_node *node)
{
    return fv_graph_with(node->graph, FV_DIVIDE, fv_lower_chain(node), (float)node->input_count);
}

static fv_id cast(fv_file_node *node)
{
    const fv_dtype dtype = fv_onnx_dtype(fv_onnx_int(node, "to", 0));
    if (dtype == FV_DTYPE_NONE)
        return fv_node_decline(node, "to a type that is not a plain number");
    return fv_lower_cast(node->graph, fv_node_input(node, 0), dtype);
}

static fv_id cast_like(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), like = fv_node_input(node, 1);
    const fv_dtype stated = like == FV_NO_VALUE ? FV_DTYPE_NONE : node->graph->values[like].dtype;
    return stated ? fv_lower_cast(node->graph, x, stated)
                  : FV_NODE(node->graph, FV_OP_CAST_LIKE, NULL, x, like);
}

/* Before opset 7, a vector of slopes ran along the channels. */
static fv_id prelu(fv_file_node *node)
{
    const fv_id x = fv_node_input(node, 0), slopes = fv_node_input(node, 1);
    if (((const fv_onnx_node *)node->details)->model->opset < 7 && fv_node_rank(node, slopes) == 1)
        return fv_lower_per_channel(node, FV_PRELU, x, slopes);
    return fv_graph_binary(node->graph, FV_PRELU, x, slopes);
}

const fv_rule fv_onnx_map_rules[] = {
    {"Add", FV_BINARY_RULE(FV_ADD)},
    {"Sub", FV_BINARY_RULE(FV_SUBTRACT)},
    {"Mul", FV_BINARY_RULE(FV_MULTIPLY)},
    {"Div", FV_BINARY_RULE(FV_DIVIDE)},
    {"Pow", FV_BINARY_RULE(FV_POWER)},
    {"PRelu", .lower = prelu},
    {"Mod", modulo, .known = "fmod"},
    {"Sum", fv_lower_chain, FV_BINARY_RULE(FV_ADD)},
    {"Mean", mean, FV_BINARY_RULE(FV_ADD)},
    {"Max", fv_lower_chain, FV_BINARY_RULE(FV_MAXIMUM)},
    {"Min", fv_lower_chain, FV_BINARY_RULE(FV_MINIMUM)},
    {"Equal", FV_BINARY_RULE(FV_EQUAL)},
    {"Less", FV_BINARY_RULE(FV_LESS)},
    {"LessOrEqual", FV_BINARY_RULE(FV_LESS_EQUAL)},
    {"Greater", FV_BINARY_RULE(FV_GREATER)},
    {"GreaterOrEqual", FV_BINARY_RULE(FV_GREATER_EQUAL)},
    {"And", FV_BINARY_RULE(FV_AND)},
    {"Or", FV_BINARY_RULE(FV_OR)},
    {"Xor", FV_BINARY_RULE(FV_XOR)},
    {"BitwiseAnd", FV_BINARY_RULE(FV_AND)},
    {"BitwiseOr", FV_BINARY_RULE(FV_OR)},
    {"BitwiseXor", FV_BINARY_RULE(FV_XOR)},
    {"BitShift", shift, .known = "direction"},
    {"Where", .op = FV_OP_SELECT},

    {"Relu", FV_RELU_RULE},
    {"Clip", clip, .known = "min max"},
    {"LeakyRelu", function, FV_UNARY_RULE(FV_ACT_LEAKY_RELU, 0.01f, 0), .known = "alpha"},
    {"ThresholdedRelu", function, FV_UNARY_RULE(FV_ACT_THRESHOLD, 1, 0), .known = "alpha"},
    {"Elu", function, FV_UNARY_RULE(FV_ACT_ELU, 1, 1), .known = "alpha"},
    {"Selu", function, FV_SELU_RULE, .known = "alpha gamma"},
    {"Celu", function, FV_UNARY_RULE(FV_ACT_CELU, 1, 0), .known = "alpha"},
    {"Swish", function, FV_UNARY_RULE(FV_ACT_SWISH, 1, 0), .known = "alpha"},
    {"Shrink", function, FV_UNARY_RULE(FV_ACT_SHRINK, 0.5f, 0), .known = "lambd bias"},
    {"HardSigmoid", function, FV_UNARY_RULE(FV_ACT_HARD_SIGMOID, 0.2f, 0.5f),
     .known = "alpha beta"},
    {"Gelu", gelu, .known = "approximate"},
    {"HardSwish", FV_FUNCTION_RULE(FV_ACT_HARD_SWISH)},
    {"Sigmoid", FV_FUNCTION_RULE(FV_ACT_SIGMOID)},
    {"Tanh", FV_FUNCTION_RULE(FV_ACT_TANH)},
    {"Softplus", FV_FUNCTION_RULE(FV_ACT_SOFTPLUS)},
    {"Softsign", FV_FUNCTION_RULE(FV_ACT_SOFTSIGN)},
    {"Mish", FV_FUNCTION_RULE(FV_ACT_MISH)},
    {"Abs", FV_FUNCTION_RULE(FV_ACT_ABS)},
    {"Neg", FV_FUNCTION_RULE(FV_ACT_NEGATE)},
    {"Sign", FV_FUNCTION_RULE(FV_ACT_SIGN)},
    {"Reciprocal", FV_FUNCTION_RULE(FV_ACT_RECIPROCAL)},
    {"Sqrt", FV_FUNCTION_RULE(FV_ACT_SQRT)},
    {"Exp", FV_FUNCTION_RULE(FV_ACT_EXP)},
    {"Log", FV_FUNCTION_RULE(FV_ACT_LOG)},
    {"Log1p", FV_FUNCTION_RULE(FV_ACT_LOG1P)},
    {"Expm1", FV_FUNCTION_RULE(FV_ACT_EXPM1)},
    {"Erf", FV_FUNCTION_RULE(FV_ACT_ERF)},
    {"Floor", FV_FUNCTION_RULE(FV_ACT_FLOOR)},
    {"Ceil", FV_FUNCTION_RULE(FV_ACT_CEIL)},
    {"Round", FV_FUNCTION_RULE(FV_ACT_ROUND)},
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
    {"Not", FV_FUNCTION_RULE(FV_ACT_NOT)},
    {"BitwiseNot", FV_FUNCTION_RULE(FV_ACT_INVERT)},
    {"IsNaN", FV_FUNCTION_RULE(FV_ACT_IS_NAN)},
    {"IsInf", is_infinite, .known = "detect_positive detect_negative"},

    {"Cast", cast, .known = "to saturate round_mode"},
    {"CastLike", cast_like, .known = "saturate round_mode"},
    {0},
};
