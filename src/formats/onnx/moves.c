/* Constants, and operators that only move elements. */
#include "formats/lower/shorthand.h"
#include "formats/onnx/onnx.h"

static fv_id constant(fv_file_node *node)
{
    static const char *const names[] = {"value",     "value_float", "value_floats",
                                        "value_int", "value_ints",  "sparse_value"};
    for (size_t i = 0; i < FV_COUNT_OF(names); i++)
        if (fv_onnx_has(node, names[i])) return fv_onnx_operand(node, names[i], -1);
    return fv_node_decline(node, "with no value");
}

static fv_id dropout(fv_file_node *node)
{
    if (fv_node_input(node, 2) != FV_NO_VALUE && fv_node_int(node, 2))
        return fv_node_decline(node, "in training mode");
    return fv_node_input(node, 0);
}

static fv_id shape(fv_file_node *node)
{
    return fv_lower_dimensions(node->graph, fv_node_input(node, 0), fv_onnx_int(node, "start", 0),
                               fv_onnx_int(node, "end", FV_TO_THE_END));
}

static fv_id reshape(fv_file_node *node)
{
    const fv_attrs attrs = {.reshape_keeps_zeros = fv_onnx_int(node, "allowzero", 0)};
    return FV_NODE(node->graph, FV_OP_RESHAPE, &attrs, fv_node_input(node, 0),
                   fv_onnx_operand(node, "shape", 1));
}

static fv_id flatten(fv_file_node *node)
{
    const int64_t axis = fv_onnx_int(node, "axis", 1);
    if (axis < -FV_MAX_RANK || axis > FV_MAX_RANK)
        return fv_node_decline(node, "with no such axis");
    fv_id sides[] = {fv_lower_dimensions(node->graph, INPUT(0), 0, axis),
                     fv_lower_dimensions(node->graph, INPUT(0), axis, FV_TO_THE_END)};
    for (int i = 0; i < 2; i++)
        sides[i] = fv_graph_reduce(node->graph, FV_REDUCE_PRODUCT, sides[i], FV_NO_VALUE, true);
    const fv_id result = RESHAPE(INPUT(0), PLAIN(CONCAT, sides[0], sides[1]));
    fv_node_set_rank(node, result, 2);
    return result;
}

/* Squeeze and Unsqueeze. */
static fv_id with_axes(fv_file_node *node)
{
    return FV_NODE(node->graph, node->rule->op, NULL, fv_node_input(node, 0),
                   fv_onnx_operand(node, "axes", 1));
}

static fv_id transpose(fv_file_node *node)
{
    int64_t axes[FV_MAX_RANK];
    return fv_lower_permute(node, axes, fv_onnx_ints(node, "perm", axes, FV_MAX_RANK));
}

static fv_id concat(fv_file_node *node)
{
    return fv_lower_concat(node, node->input_count, fv_onnx_int(node, "axis", 1));
}

static fv_id split(fv_file_node *node)
{
    const fv_id sizes = fv_onnx_operand(node, "split", 1),
                axis = LIST(fv_onnx_int(node, "axis", 0));
    return fv_lower_split_by(node, INPUT(0), axis,
                             fv_node_length(node, sizes) ? sizes : FV_NO_VALUE);
}

static fv_id slice(fv_file_node *node)
{
    const fv_id starts = fv_onnx_operand(node, "starts", 1),
                ends = fv_onnx_operand(node, "ends", 2);
    return FV_NODE(node->graph, FV_OP_SLICE, NULL, fv_node_input(node, 0), starts, ends,
                   fv_node_input(node, 4), fv_onnx_operand(node, "axes", 3));
}

const fv_rule fv_onnx_move_rules[] = {
    {"Constant", constant,
     .known = "value value_float value_floats value_int value_ints sparse_value"},
    {"Identity", .op = FV_OP_IDENTITY},
    {"Dropout", dropout, .known = "ratio seed is_test"},
    {"Shape", shape, .known = "start end"},
    {"Reshape", reshape, .known = "allowzero shape"},
    {"Flatten", flatten, .known = "axis"},
    {"Squeeze", with_axes, .op = FV_OP_SQUEEZE, .known = "axes"},
    {"Unsqueeze", with_axes, .op = FV_OP_UNSQUEEZE, .known = "axes"},
    {"Transpose", transpose, .known = "perm"},
    {"Concat", concat, .known = "axis"},
    {"Split", split, .known = "axis split num_outputs"},
    {"Slice", slice, .known = "starts ends axes"},
    {0},
};
