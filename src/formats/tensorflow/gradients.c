/* Losses, and the gradients of element-wise functions. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

/* These take the gradient, then the function's input or result. */

static fv_id relu6(fv_file_node *node)
{
    const fv_id headroom = PLUS(APPLY(NEGATE, INPUT(1)), NUMBER(6));
    return COMBINE(GATE, INPUT(0), COMBINE(MINIMUM, headroom, INPUT(1)));
}

static fv_id leaky_relu(fv_file_node *node)
{
    const fv_id passed = COMBINE(GATE, INPUT(0), INPUT(1));
    const fv_id slope = NUMBER(fv_tf_float(fv_tf_message(node), "alpha", 0.2f));
    return PLUS(TIMES(MINUS(INPUT(0), passed), slope), passed);
}

static fv_id elu(fv_file_node *node)
{
    const fv_activation function = node->rule->attrs.unary;
    const fv_id below = PLUS(INPUT(1), NUMBER(function.alpha * function.beta));
    const fv_id is_below = COMBINE(LESS, INPUT(1), NUMBER(0));
    return TIMES(INPUT(0), PLAIN(SELECT, is_below, below, NUMBER(function.beta)));
}

static fv_id softplus(fv_file_node *node)
{
    return TIMES(APPLY(SIGMOID, INPUT(1)), INPUT(0));
}

static fv_id softsign(fv_file_node *node)
{
    return OVER(INPUT(0), APPLY(SQUARE, PLUS(APPLY(ABS, INPUT(1)), NUMBER(1))));
}

/* These take the function's result, then the gradient. */

static fv_id sigmoid(fv_file_node *node)
{
    return TIMES(TIMES(ONE_MINUS(INPUT(0)), INPUT(0)), INPUT(1));
}

static fv_id hyperbolic_tangent(fv_file_node *node)
{
    return TIMES(ONE_MINUS(APPLY(SQUARE, INPUT(0))), INPUT(1));
}

/* The derivative is the rule's function of the result, times its alpha. */
static fv_id power(fv_file_node *node)
{
    const fv_activation function = node->rule->attrs.unary;
    const fv_id raised = fv_graph_apply(node->graph, function.kind, INPUT(0));
    return TIMES(TIMES(raised, INPUT(1)), NUMBER(function.alpha));
}

static fv_id bias_add(fv_file_node *node)
{
    const fv_attrs attrs = {.reduce = {.kind = FV_REDUCE_SUM, .axes = FV_AXES_OTHERS}};
    const fv_id channels = LIST(fv_tf_is_channels_first(node) ? 1 : -1);
    return FV_NODE(node->graph, FV_OP_REDUCE, &attrs, INPUT(0), channels);
}

static fv_id l2_loss(fv_file_node *node)
{
    return TIMES(REDUCE(SUM_OF_SQUARES, INPUT(0), FV_NO_VALUE), NUMBER(0.5f));
}

static fv_id log_softmax(fv_file_node *node)
{
    const fv_attrs attrs = {.softmax = {FV_LOG_SOFTMAX, 1, false}};
    return FV_NODE(node->graph, FV_OP_SOFTMAX, &attrs, INPUT(0));
}

static fv_id cross_entropy(fv_file_node *node)
{
    const fv_id logarithms = log_softmax(node);
    if (node->output_count > 1) node->outputs[1] = MINUS(APPLY(EXP, logarithms), INPUT(1));
    return REDUCE(SUM, TIMES(APPLY(NEGATE, logarithms), INPUT(1)), LIST(1));
}

/* Both results index by the labels, so that either refuses one that is no class. */
static fv_id sparse_cross_entropy(fv_file_node *node)
{
    const fv_id logarithms = log_softmax(node), axis = LIST(1);
    const fv_id one_each = fv_lower_dimensions(node->graph, logarithms, 0, 1);
    const fv_id labels = PLAIN(UNSQUEEZE, RESHAPE(INPUT(1), one_each), axis);
    const fv_attrs attrs = {
        .index = {.kind = FV_INDEX_ELEMENTS, .axis = 1, .combines = true, .combination = FV_ADD}};
    const fv_id minus_one = PLAIN(CAST_LIKE, NUMBER(-1), logarithms);
    if (node->output_count > 1)
        node->outputs[1] =
            FV_NODE(node->graph, FV_OP_SCATTER, &attrs, APPLY(EXP, logarithms), labels, minus_one);
    const fv_id picked = FV_NODE(node->graph, FV_OP_GATHER, &attrs, logarithms, labels);
    return APPLY(NEGATE, PLAIN(SQUEEZE, picked, axis));
}

const fv_rule fv_tf_gradient_rules[] = {
    {"ReluGrad", FV_BINARY_RULE(FV_GATE)},
    {"Relu6Grad", .lower = relu6},
    {"LeakyReluGrad", leaky_relu, .known = "alpha"},
    {"EluGrad", elu, FV_UNARY_RULE(FV_ACT_ELU, 1, 1)},
    {"SeluGrad", elu, FV_SELU_RULE},
    {"SoftplusGrad", .lower = softplus},
    {"SoftsignGrad", .lower = softsign},
    {"SigmoidGrad", .lower = sigmoid},
    {"TanhGrad", .lower = hyperbolic_tangent},
    {"SqrtGrad", power, FV_UNARY_RULE(FV_ACT_RECIPROCAL, 0.5f, 0)},
    {"RsqrtGrad", power, FV_UNARY_RULE(FV_ACT_CUBE, -0.5f, 0)},
    {"ReciprocalGrad", power, FV_UNARY_RULE(FV_ACT_SQUARE, -1, 0)},
    {"InvGrad", power, FV_UNARY_RULE(FV_ACT_SQUARE, -1, 0)},
    {"BiasAddGrad", bias_add, .known = "data_format"},

    {"L2Loss", .lower = l2_loss},
    {"SoftmaxCrossEntropyWithLogits", .lower = cross_entropy},
    {"SparseSoftmaxCrossEntropyWithLogits", .lower = sparse_cross_entropy},
    {0},
};
