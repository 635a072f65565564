/* Batches of matrix products, and convolutions that are transposed or 3-D. */
#include "formats/lower/dense.h"
#include "formats/tflite/tflite.h"

/* The fields of the operators' options. Strides and dilations come width first. */
enum { ADJOINT_A, ADJOINT_B };
enum { PADDING, STRIDES, TRANSPOSED_ACTIVATION = 3 };
enum { ACTIVATION_3D = 4, DILATIONS_3D }; /* with the depth before the width */

static fv_id batch_matmul(fv_file_node *node)
{
    const fv_flat_table options = fv_tflite_options(node);
    return fv_lower_product(node, fv_node_input(node, 0), fv_flat_byte(options, ADJOINT_A),
                            fv_node_input(node, 1), fv_flat_byte(options, ADJOINT_B));
}

static fv_convolution convolution_of(const fv_file_node *node, int32_t sides)
{
    static const int fields[2][FV_MAX_SIDES] = {{1, 0}, {0, 2, 1}};
    const fv_flat_table options = fv_tflite_options(node);
    fv_convolution conv = fv_convolution_of(node, sides, FV_FILTER_HWIO);
    conv.padding = fv_flat_byte(options, PADDING) ? FV_PAD_EXPLICIT : FV_PAD_SAME_UPPER;
    for (int32_t side = 0; side < sides; side++) {
        const int field = fields[sides - 2][side];
        conv.strides[side] = fv_flat_int(options, STRIDES + field, 0);
        if (sides == 3) conv.dilations[side] = fv_flat_int(options, DILATIONS_3D + field, 1);
    }
    return conv;
}

static fv_id convolution_3d(fv_file_node *node)
{
    const fv_convolution conv = convolution_of(node, 3);
    return fv_tflite_activate(node, ACTIVATION_3D, fv_lower_convolution(node, &conv));
}

/* The result's shape, the filter, x and a bias. In 2-D the filter starts with the result's
 * channels. */
static fv_id transposed_convolution(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int32_t sides = fv_bytes_are(node->type, "TRANSPOSE_CONV") ? 2 : 3;
    fv_convolution conv = convolution_of(node, sides);
    conv.x = fv_node_input(node, 2);
    conv.bias = fv_node_input(node, 3);
    conv.groups = 1;
    if (sides == 2) conv.filter = fv_lower_move_axis(graph, conv.filter, 4, 0, 2);
    const fv_id shape = fv_lower_cast(graph, fv_node_input(node, 0), FV_INT64);
    const fv_id sizes = fv_lower_range(graph, shape, 0, 1, 1 + sides);
    const fv_id y =
        fv_lower_transposed_convolution(node, &conv, fv_lower_int(graph, 1), sizes, NULL);
    return fv_tflite_activate(node, sides == 2 ? TRANSPOSED_ACTIVATION : ACTIVATION_3D, y);
}

const fv_rule fv_tflite_dense_rules[] = {
    {"BATCH_MATMUL", .lower = batch_matmul},
    {"CONV_3D", .lower = convolution_3d},
    {"TRANSPOSE_CONV", .lower = transposed_convolution},
    {"CONV_3D_TRANSPOSE", .lower = transposed_convolution},
    {0},
};
