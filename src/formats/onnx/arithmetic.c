#include "formats/onnx/onnx.h"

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

const fv_rule fv_onnx_arithmetic_rules[] = {
    {"Gemm", gemm, .known = "alpha beta transA transB broadcast"},
    {"MatMul", .lower = matmul},
    {0},
};
