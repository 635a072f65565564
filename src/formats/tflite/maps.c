/* Element-wise operators, reductions, softmax and normalisation. */
#include "formats/lower/maps.h"
#include "formats/tflite/tflite.h"

/* The fields of the operators' options. */
enum { ONLY_OPTION = 0 };
enum { CUMSUM_EXCLUSIVE, CUMSUM_REVERSE };
enum { LRN_RADIUS, LRN_BIAS, LRN_ALPHA, LRN_BETA };

enum { TYPE_INT32 = 2 };

static fv_id arithmetic(fv_file_node *node)
{
    return fv_tflite_activate(node, ONLY_OPTION, fv_lower_chain(node));
}

static fv_id leaky_relu(fv_file_node *node)
{
    const float slope = fv_flat_float(fv_tflite_options(node), ONLY_OPTION);
    return fv_graph_unary(node->graph, (fv_activation){FV_ACT_LEAKY_RELU, slope, 0},
                          fv_node_input(node, 0));
}

static fv_id gelu(fv_file_node *node)
{
    const bool approximate = fv_flat_byte(fv_tflite_options(node), ONLY_OPTION);
    return fv_graph_apply(node->graph, approximate ? FV_ACT_GELU_TANH : FV_ACT_GELU,
                          fv_node_input(node, 0));
}

static fv_id reduce(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    const uint8_t option = fv_flat_byte(fv_tflite_options(node), ONLY_OPTION);
    if (attrs.reduce.kind < FV_REDUCE_ARG_MAXIMUM)
        attrs.reduce.keeps_axes = option;
    else if (option == TYPE_INT32)
        attrs.reduce.index_type = FV_INT32;
    return fv_graph_node(node->graph, FV_OP_REDUCE, &attrs, node->inputs, node->input_count);
}

static fv_id cumsum(fv_file_node *node)
{
    const fv_flat_table options = fv_tflite_options(node);
    const fv_attrs attrs = {.scan = {.exclusive = fv_flat_byte(options, CUMSUM_EXCLUSIVE),
                                     .reverse = fv_flat_byte(options, CUMSUM_REVERSE)}};
    return fv_graph_node(node->graph, FV_OP_SCAN, &attrs, node->inputs, node->input_count);
}

static fv_id softmax(fv_file_node *node)
{
    const float beta = fv_flat_float(fv_tflite_options(node), ONLY_OPTION);
    return FV_NODE(node->graph, FV_OP_SOFTMAX, &(fv_attrs){.softmax.axis = -1},
                   fv_lower_times(node->graph, fv_node_input(node, 0), beta));
}

static fv_id lrn(fv_file_node *node)
{
    const fv_flat_table options = fv_tflite_options(node);
    const int32_t radius = fv_flat_int(options, LRN_RADIUS, 0);
    const fv_attrs attrs = {.lrn = {-1, radius, radius, fv_flat_float(options, LRN_BIAS),
                                    fv_flat_float(options, LRN_ALPHA),
                                    fv_flat_float(options, LRN_BETA)}};
    return FV_NODE(node->graph, FV_OP_LRN, &attrs, fv_node_input(node, 0));
}

static fv_id l2_norm(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0);
    const fv_id norm = fv_lower_reduce_from(graph, FV_REDUCE_L2, x, -1, FV_AXES_LISTED);
    const fv_id floored = fv_graph_with(graph, FV_MAXIMUM, norm, 1e-6f);
    return fv_tflite_activate(node, ONLY_OPTION, fv_graph_binary(graph, FV_DIVIDE, x, floored));
}

#define REDUCE(how) reduce, .op = FV_OP_REDUCE, .attrs.reduce.kind = (how)

const fv_rule fv_tflite_map_rules[] = {
    {"ADD", arithmetic, FV_BINARY_RULE(FV_ADD)},
    {"SUB", arithmetic, FV_BINARY_RULE(FV_SUBTRACT)},
    {"MUL", arithmetic, FV_BINARY_RULE(FV_MULTIPLY)},
    {"DIV", arithmetic, FV_BINARY_RULE(FV_DIVIDE)},
    {"ADD_N", fv_lower_chain, FV_BINARY_RULE(FV_ADD)},
    {"FLOOR_DIV", FV_BINARY_RULE(FV_FLOOR_DIVIDE)},
    {"FLOOR_MOD", FV_BINARY_RULE(FV_MODULO)},
    {"POW", FV_BINARY_RULE(FV_POWER)},
    {"MAXIMUM", FV_BINARY_RULE(FV_MAXIMUM)},
    {"MINIMUM", FV_BINARY_RULE(FV_MINIMUM)},
    {"PRELU", FV_BINARY_RULE(FV_PRELU)},
    {"SQUARED_DIFFERENCE", FV_BINARY_RULE(FV_SQUARED_DIFFERENCE)},
    {"ATAN2", FV_BINARY_RULE(FV_ATAN2)},
    {"EQUAL", FV_BINARY_RULE(FV_EQUAL)},
    {"NOT_EQUAL", FV_BINARY_RULE(FV_NOT_EQUAL)},
    {"LESS", FV_BINARY_RULE(FV_LESS)},
    {"LESS_EQUAL", FV_BINARY_RULE(FV_LESS_EQUAL)},
    {"GREATER", FV_BINARY_RULE(FV_GREATER)},
    {"GREATER_EQUAL", FV_BINARY_RULE(FV_GREATER_EQUAL)},
    {"LOGICAL_AND", FV_BINARY_RULE(FV_AND)},
    {"LOGICAL_OR", FV_BINARY_RULE(FV_OR)},
    {"BITWISE_XOR", FV_BINARY_RULE(FV_XOR)},
    {"RIGHT_SHIFT", FV_BINARY_RULE(FV_SHIFT_RIGHT)},
    {"SELECT", .op = FV_OP_SELECT, .attrs.select_picks_rows = true},
    {"SELECT_V2", .op = FV_OP_SELECT},

    {"RELU", FV_RELU_RULE},
    {"RELU6", FV_UNARY_RULE(FV_ACT_CLIP, 0, 6)},
    {"RELU_N1_TO_1", FV_UNARY_RULE(FV_ACT_CLIP, -1, 1)},
    {"RELU_0_TO_1", FV_UNARY_RULE(FV_ACT_CLIP, 0, 1)},
    {"LEAKY_RELU", .lower = leaky_relu},
    {"ELU", FV_UNARY_RULE(FV_ACT_ELU, 1, 1)},
    {"GELU", .lower = gelu},
    {"LOGISTIC", FV_FUNCTION_RULE(FV_ACT_SIGMOID)},
    {"TANH", FV_FUNCTION_RULE(FV_ACT_TANH)},
    {"HARD_SWISH", FV_FUNCTION_RULE(FV_ACT_HARD_SWISH)},
    {"ABS", FV_FUNCTION_RULE(FV_ACT_ABS)},
    {"NEG", FV_FUNCTION_RULE(FV_ACT_NEGATE)},
    {"SIGN", FV_FUNCTION_RULE(FV_ACT_SIGN)},
    {"SQUARE", FV_FUNCTION_RULE(FV_ACT_SQUARE)},
    {"SQRT", FV_FUNCTION_RULE(FV_ACT_SQRT)},
    {"RSQRT", FV_FUNCTION_RULE(FV_ACT_RSQRT)},
    {"EXP", FV_FUNCTION_RULE(FV_ACT_EXP)},
    {"LOG", FV_FUNCTION_RULE(FV_ACT_LOG)},
    {"FLOOR", FV_FUNCTION_RULE(FV_ACT_FLOOR)},
    {"CEIL", FV_FUNCTION_RULE(FV_ACT_CEIL)},
    {"ROUND", FV_FUNCTION_RULE(FV_ACT_ROUND)},
    {"SIN", FV_FUNCTION_RULE(FV_ACT_SIN)},
    {"COS", FV_FUNCTION_RULE(FV_ACT_COS)},
    {"LOGICAL_NOT", FV_FUNCTION_RULE(FV_ACT_NOT)},

    {"SUM", REDUCE(FV_REDUCE_SUM)},
    {"MEAN", REDUCE(FV_REDUCE_MEAN)},
    {"REDUCE_MAX", REDUCE(FV_REDUCE_MAXIMUM)},
    {"REDUCE_MIN", REDUCE(FV_REDUCE_MINIMUM)},
    {"REDUCE_PROD", REDUCE(FV_REDUCE_PRODUCT)},
    {"REDUCE_ALL", REDUCE(FV_REDUCE_MINIMUM)},
    {"REDUCE_ANY", REDUCE(FV_REDUCE_MAXIMUM)},
    {"ARG_MAX", REDUCE(FV_REDUCE_ARG_MAXIMUM)},
    {"ARG_MIN", REDUCE(FV_REDUCE_ARG_MINIMUM)},
    {"CUMSUM", cumsum, .op = FV_OP_SCAN},
    {"SOFTMAX", .lower = softmax},
    {"LOG_SOFTMAX", .op = FV_OP_SOFTMAX, .attrs.softmax = {FV_LOG_SOFTMAX, -1, false}},
    {"LOCAL_RESPONSE_NORMALIZATION", .lower = lrn},
    {"L2_NORMALIZATION", .lower = l2_norm},
    {0},
};
