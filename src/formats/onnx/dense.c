/* Matrix products and convolutions. */
#include "formats/lower/dense.h"
#include "formats/onnx/onnx.h"

static fv_id scaled(fv_file_node *node, fv_id x, const char *attribute)
{
    fv_graph *graph = node->graph;
    const float factor = fv_onnx_float(node, attribute, 1);
    if (factor == 1) return x;
    for (int32_t i = 0; i < node->input_count && factor != truncf(factor); i++) {
        const fv_id input = node->inputs[i];
        const fv_dtype dtype = input == FV_NO_VALUE ? FV_DTYPE_NONE : graph->values[input].dtype;
        if (dtype && !fv_dtype_is_float(dtype))
            return fv_node_decline(node, "of integers with a fraction for %s", attribute);
    }
    const fv_id alike = FV_NODE(graph, FV_OP_CAST_LIKE, NULL, fv_graph_scalar(graph, factor), x);
    return fv_graph_binary(graph, FV_MULTIPLY, x, alike);
}

static fv_id gemm(fv_file_node *node)
{
    const fv_id product =
        fv_lower_product(node, fv_node_input(node, 0), fv_onnx_int(node, "transA", 0),
                         fv_node_input(node, 1), fv_onnx_int(node, "transB", 0));
    const fv_id y = scaled(node, product, "alpha"), c = fv_node_input(node, 2);
    if (c == FV_NO_VALUE || fv_onnx_float(node, "beta", 1) == 0) return y;
    return fv_graph_binary(node->graph, FV_ADD, y, scaled(node, c, "beta"));
}

static fv_id matmul(fv_file_node *node)
{
    return fv_lower_product(node, fv_node_input(node, 0), false, fv_node_input(node, 1), false);
}

static fv_id einsum(fv_file_node *node)
{
    return fv_lower_einsum(node, fv_onnx_string(node, "equation"));
}

static int32_t count_sides(fv_file_node *node)
{
    static const char *const lists[] = {"kernel_shape", "strides", "dilations"};
    int64_t listed[FV_MAX_RANK];
    for (int32_t i = 0; i < 2; i++)
        if (fv_node_rank(node, fv_node_input(node, i)) >= 0)
            return fv_node_rank(node, node->inputs[i]) - 2;
    for (size_t i = 0; i < FV_COUNT_OF(lists); i++)
        if (fv_onnx_has(node, lists[i])) return fv_onnx_ints(node, lists[i], listed, FV_MAX_RANK);
    return 2;
}

/* `parts` numbers for each side. Leaves `values` alone, and says so, if the attribute is absent. */
static bool for_sides(fv_file_node *node, const char *name, int32_t sides, int32_t parts,
                      int64_t (*values)[FV_MAX_SIDES])
{
    int64_t listed[2 * FV_MAX_RANK];
    const int32_t count = fv_onnx_ints(node, name, listed, FV_COUNT_OF(listed));
    if (!count || sides > FV_MAX_SIDES) return false;
    if (count != sides * parts) {
        fv_node_decline(node, "with %d numbers in %s", count, name);
        return false;
    }
    for (int32_t i = 0; i < count; i++)
        values[i / sides][i % sides] = fv_node_narrow(node, listed[i]);
    return true;
}

static fv_convolution convolution_of(fv_file_node *node)
{
    static const fv_padding paddings[] = {FV_PAD_EXPLICIT, FV_PAD_EXPLICIT, FV_PAD_SAME_UPPER,
                                          FV_PAD_SAME_LOWER};
    fv_convolution conv = fv_convolution_of(node, count_sides(node), FV_FILTER_OIHW);
    conv.channels_first = true;
    conv.groups = fv_node_narrow(node, fv_onnx_int(node, "group", 1));
    conv.padding = paddings[fv_onnx_choice(node, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")];
    for_sides(node, "strides", conv.sides, 1, &conv.strides);
    for_sides(node, "dilations", conv.sides, 1, &conv.dilations);
    for_sides(node, "pads", conv.sides, 2, conv.pads);
    return conv;
}

static fv_id convolution(fv_file_node *node)
{
    const fv_convolution conv = convolution_of(node);
    return fv_lower_convolution(node, &conv);
}

static fv_id transposed_convolution(fv_file_node *node)
{
    fv_convolution conv = convolution_of(node);
    int64_t extra[FV_MAX_SIDES] = {0}, listed[FV_MAX_SIDES];
    for_sides(node, "output_padding", conv.sides, 1, &extra);
    fv_id sizes = FV_NO_VALUE;
    if (for_sides(node, "output_shape", conv.sides, 1, &listed)) {
        sizes = fv_graph_ints(node->graph, listed, conv.sides);
        if (conv.padding == FV_PAD_EXPLICIT) conv.padding = FV_PAD_SAME_LOWER;
    }
    return fv_lower_transposed_convolution(node, &conv, fv_lower_int(node->graph, conv.groups),
                                           sizes, extra);
}

#define WINDOW "auto_pad kernel_shape strides dilations pads group"

const fv_rule fv_onnx_dense_rules[] = {
    {"Gemm", gemm, .known = "alpha beta transA transB broadcast"},
    {"MatMul", .lower = matmul},
    {"Einsum", einsum, .known = "equation"},
    {"Conv", convolution, .known = WINDOW},
    {"ConvTranspose", transposed_convolution, .known = WINDOW " output_padding output_shape"},
    {0},
};
