/* Constants, and operators that only move elements. */
#include "formats/onnx/onnx.h"

static fv_id constant(fv_file_node *node)
{
    static const char *const names[] = {"value",     "value_float", "value_floats",
                                        "value_int", "value_ints",  "sparse_value"};
    for (size_t i = 0; i < FV_COUNT_OF(names); i++)
        if (fv_onnx_has(node, names[i])) return fv_onnx_operand(node, names[i], -1);
    return fv_node_decline(node, "with no value");
}

/* An empty tensor, padded with the value. */
static fv_id constant_of_shape(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_shape nothing = {.rank = fv_node_length(node, fv_node_input(node, 0))};
    const fv_id value = fv_onnx_operand(node, "value", -1);
    fv_view stored = {.dtype = FV_FLOAT32};
    if (nothing.rank < 1 || (value != FV_NO_VALUE && !fv_node_stored(node, value, &stored)))
        return fv_node_decline(node, "with an unknown number of axes");
    fv_id empty;
    fv_graph_new_constant(graph, stored.dtype, &nothing, &empty);
    const fv_id before = fv_graph_ints(graph, nothing.dims, nothing.rank);
    const fv_id amounts = FV_NODE(graph, FV_OP_CONCAT, NULL, before, node->inputs[0]);
    return FV_NODE(graph, FV_OP_PAD, NULL, empty, amounts, value);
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

/* The result is a matrix. We multiply out the side of `axis` that has a known number of axes. */
static fv_id flatten(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id x = fv_node_input(node, 0);
    const int64_t axis = fv_onnx_int(node, "axis", 1);
    if (axis < -FV_MAX_RANK || axis > FV_MAX_RANK)
        return fv_node_decline(node, "with no such axis");
    fv_id size = fv_lower_int(graph, 1);
    for (int64_t i = fv_min(axis, 0); i < fv_max(axis, 0); i++)
        size = fv_graph_binary(graph, FV_MULTIPLY, size,
                               fv_lower_dimensions(graph, x, i, i == -1 ? FV_TO_THE_END : i + 1));
    const fv_id rest = fv_lower_int(graph, -1);
    const fv_id sides =
        FV_NODE(graph, FV_OP_CONCAT, NULL, axis < 0 ? rest : size, axis < 0 ? size : rest);
    const fv_id result = FV_NODE(graph, FV_OP_RESHAPE, NULL, x, sides);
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

static fv_id split_by_computed_sizes(fv_file_node *node, fv_id sizes, int64_t axis)
{
    fv_graph *graph = node->graph;
    fv_id start = fv_lower_int(graph, 0);
    for (int32_t i = 0; i < node->output_count; i++) {
        const fv_id size = fv_lower_range(graph, sizes, 0, i, i + 1);
        const fv_id end = fv_graph_binary(graph, FV_ADD, start, size);
        node->outputs[i] = fv_lower_between(graph, node->inputs[0], axis, start, end);
        start = end;
    }
    return node->outputs[0];
}

static fv_id split(fv_file_node *node)
{
    const fv_id given = fv_node_input(node, 1);
    if (given != FV_NO_VALUE && !fv_node_stored(node, given, &(fv_view){0}))
        return split_by_computed_sizes(node, given, fv_onnx_int(node, "axis", 0));
    int64_t *sizes = fv_import_alloc(node->import, (size_t)node->output_count, sizeof *sizes);
    if (!sizes) return FV_NO_VALUE;
    const int32_t count = fv_onnx_ints_or_input(node, "split", 1, sizes, node->output_count);
    return fv_lower_split(node, fv_node_input(node, 0), fv_onnx_int(node, "axis", 0), sizes,
                          (size_t)count);
}

static fv_id slice(fv_file_node *node)
{
    const fv_id starts = fv_onnx_operand(node, "starts", 1),
                ends = fv_onnx_operand(node, "ends", 2);
    return FV_NODE(node->graph, FV_OP_SLICE, NULL, fv_node_input(node, 0), starts, ends,
                   fv_node_input(node, 4), fv_onnx_operand(node, "axes", 3));
}

static fv_id gather(fv_file_node *node)
{
    return fv_lower_gather(node, fv_onnx_int(node, "axis", 0));
}

static fv_id pad(fv_file_node *node)
{
    fv_onnx_choice(node, "mode", "constant");
    if (fv_node_input(node, 3) != FV_NO_VALUE) return fv_node_decline(node, "with axes");
    const fv_id amounts = fv_onnx_operand(node, "pads", 1);
    return FV_NODE(node->graph, FV_OP_PAD, NULL, fv_node_input(node, 0), amounts,
                   fv_onnx_operand(node, "value", 2));
}

const fv_rule fv_onnx_move_rules[] = {
    {"Constant", constant,
     .known = "value value_float value_floats value_int value_ints sparse_value"},
    {"ConstantOfShape", constant_of_shape, .known = "value"},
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
    {"Gather", gather, .known = "axis"},
    {"Pad", pad, .known = "mode pads value"},
    {0},
};
