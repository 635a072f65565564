/* Operators that are a few others in a row. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/onnx/onnx.h"

/* Each pixel's place from -1 to 1, last axis first, times each image's matrix. */
static fv_id affine_grid(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id theta = INPUT(0), sides = fv_lower_range(graph, INPUT(1), 0, 2, FV_TO_THE_END);
    const fv_id image = PLAIN(EXPAND, LIST(0), sides), last = MINUS(sides, LIST(1));
    const fv_id pixels = fv_lower_unravel(node, COUNT_TO(SIZE_OF(image)), image);
    const fv_id span =
        fv_onnx_int(node, "align_corners", 0) ? COMBINE(MAXIMUM, last, LIST(1)) : sides;
    const fv_id centred = PLAIN(CAST_LIKE, MINUS(PLUS(pixels, pixels), last), theta);
    const fv_id places = PLAIN(REVERSE, OVER(centred, PLAIN(CAST_LIKE, span, theta)), LIST(1));
    const fv_id rows = PLAIN(PAD, places, LIST(0, 0, 0, 1), PLAIN(CAST_LIKE, NUMBER(1), theta));
    const fv_id moved =
        FV_NODE(graph, FV_OP_MATMUL, &(fv_attrs){.matmul.transposes[1] = true}, rows, theta);
    return RESHAPE(moved, PLAIN(CONCAT, fv_lower_dimensions(graph, theta, 0, 1), sides,
                                fv_lower_dimensions(graph, theta, 1, 2)));
}

static fv_id center_crop_pad(fv_file_node *node)
{
    const fv_id shape = SHAPE_OF(INPUT(0)), axes = fv_onnx_operand(node, "axes", -1);
    fv_id wanted = AS_INT64(INPUT(1));
    if (axes != FV_NO_VALUE)
        wanted = FV_NODE(node->graph, FV_OP_SCATTER, &(fv_attrs){.index.wraps = true}, shape, axes,
                         wanted);
    const fv_id growth = MINUS(wanted, shape), before = OVER(growth, LIST(2));
    return PLAIN(PAD, INPUT(0), PLAIN(CONCAT, before, MINUS(growth, before)));
}

const fv_rule fv_onnx_composite_rules[] = {
    {"AffineGrid", affine_grid, .known = "align_corners"},
    {"CenterCropPad", center_crop_pad, .known = "axes"},
    {0},
};
