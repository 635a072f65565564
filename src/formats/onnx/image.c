/* Operators on images, which are channels-first. */
#include "formats/lower/maps.h"
#include "formats/onnx/onnx.h"

enum { FIRST_RESIZE_WITH_MODES = 11 };

/* Leaves `values` alone where the attribute is absent. */
static void fixed_list(fv_file_node *node, const char *name, int32_t *values, int32_t count)
{
    int64_t listed[2 * FV_MAX_RANK];
    const int32_t found = fv_onnx_ints(node, name, listed, FV_COUNT_OF(listed));
    if (found && found != count) fv_node_decline(node, "that is not 2-D");
    for (int32_t i = 0; found == count && i < count; i++)
        values[i] = fv_node_narrow(node, listed[i]);
}

static fv_window window_of(fv_file_node *node, int32_t size[2])
{
    static const fv_padding paddings[] = {FV_PAD_EXPLICIT, FV_PAD_EXPLICIT, FV_PAD_SAME_UPPER,
                                          FV_PAD_SAME_LOWER};
    fv_window window = FV_PLAIN_WINDOW;
    int32_t pads[4] = {0};
    fixed_list(node, "kernel_shape", size, 2);
    fixed_list(node, "strides", window.strides, 2);
    fixed_list(node, "dilations", window.dilations, 2);
    fixed_list(node, "pads", pads, 4);
    for (int i = 0; i < 4; i++) window.pads[i % 2][i / 2] = pads[i];
    window.padding =
        paddings[fv_onnx_choice(node, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER")];
    return window;
}

static fv_id pool(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.pool.window = window_of(node, attrs.pool.size);
    attrs.pool.round_up = fv_onnx_int(node, "ceil_mode", 0);
    attrs.pool.counts_padding = fv_onnx_int(node, "count_include_pad", 0);
    return fv_lower_on_image(node, true, FV_OP_POOL, &attrs, FV_NO_VALUE, FV_NO_VALUE);
}

static fv_id global_pool(fv_file_node *node)
{
    const fv_reduction kind = node->rule->attrs.pool.average ? FV_REDUCE_MEAN : FV_REDUCE_MAXIMUM;
    return fv_lower_reduce_from(node->graph, kind, fv_node_input(node, 0), 2, FV_AXES_ONWARD);
}

static fv_id depth_to_space(fv_file_node *node)
{
    const fv_attrs attrs = {
        .depth_to_space = {.block = fv_node_narrow(node, fv_onnx_int(node, "blocksize", 0)),
                           .channels_outermost = fv_onnx_choice(node, "mode", "DCR CRD")}};
    return fv_lower_on_image(node, true, FV_OP_DEPTH_TO_SPACE, &attrs, FV_NO_VALUE, FV_NO_VALUE);
}

static fv_resize_attrs resize_attrs(fv_file_node *node, bool has_modes)
{
    static const fv_sampling samplings[] = {FV_SAMPLE_HALF_PIXEL, FV_SAMPLE_TORCH_HALF_PIXEL,
                                            FV_SAMPLE_ALIGN_CORNERS, FV_SAMPLE_ASYMMETRIC};
    static const fv_interpolation roundings[] = {FV_NEAREST_HALF_DOWN, FV_NEAREST_HALF_UP,
                                                 FV_NEAREST_FLOOR, FV_NEAREST_CEIL};
    fv_resize_attrs attrs = {.interpolation = FV_NEAREST_FLOOR};
    if (has_modes) {
        attrs.sampling =
            samplings[fv_onnx_choice(node, "coordinate_transformation_mode",
                                     "half_pixel pytorch_half_pixel align_corners asymmetric")];
        attrs.interpolation = roundings[fv_onnx_choice(
            node, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil")];
    }
    if (fv_onnx_choice(node, "mode", "nearest linear bilinear")) attrs.interpolation = FV_LINEAR;
    fv_onnx_choice(node, "keep_aspect_ratio_policy", "stretch");
    if (fv_onnx_int(node, "antialias", 0)) fv_node_decline(node, "with antialias");
    return attrs;
}

/* The height and width out of four sizes or factors. The other two must leave their axes alone, and
 * only a plan can tell: if they do not, the result is far below zero, which the resize refuses. */
static fv_id height_and_width(fv_file_node *node, fv_id all, bool are_sizes)
{
    fv_graph *graph = node->graph;
    const fv_id same = are_sizes ? fv_lower_dimensions(graph, fv_node_input(node, 0), 0, 2)
                                 : fv_graph_scalar(graph, 1);
    const fv_id change =
        fv_graph_binary(graph, FV_SUBTRACT, fv_lower_range(graph, all, 0, 0, 2), same);
    const fv_id much =
        are_sizes ? fv_lower_int(graph, FV_MAX_ELEMENTS) : fv_graph_scalar(graph, 1e30f);
    const fv_id penalty = fv_graph_binary(
        graph, FV_MULTIPLY, fv_graph_binary(graph, FV_MULTIPLY, change, change), much);
    return fv_graph_binary(graph, FV_SUBTRACT, fv_lower_range(graph, all, 0, 2, FV_TO_THE_END),
                           penalty);
}

/* Also Upsample. */
static fv_id resize(fv_file_node *node)
{
    const fv_onnx *model = ((const fv_onnx_node *)node->details)->model;
    const bool has_modes =
        model->opset >= FIRST_RESIZE_WITH_MODES && fv_bytes_are(node->type, "Resize");
    const fv_attrs attrs = {.resize = resize_attrs(node, has_modes)};
    const fv_id sizes = fv_node_input(node, 3);
    const bool by_sizes = sizes != FV_NO_VALUE && fv_node_length(node, sizes) != 0;
    fv_id wanted = by_sizes ? sizes : fv_onnx_operand(node, "scales", has_modes ? 2 : 1);

    int64_t axes[FV_MAX_RANK];
    const int32_t named = fv_onnx_ints(node, "axes", axes, FV_MAX_RANK);
    bool spatial = !named || (named == 2 && (axes[0] == 2 || axes[0] == -2) &&
                              (axes[1] == 3 || axes[1] == -1));
    fv_view factors;
    if (!named && !by_sizes && fv_node_stored(node, wanted, &factors))
        spatial = fv_shape_elements(&factors.shape) == 4 && fv_view_get(&factors, 0) == 1 &&
                  fv_view_get(&factors, 1) == 1;
    if (!spatial) return fv_node_decline(node, "of other axes than height and width");
    if (!named) wanted = height_and_width(node, wanted, by_sizes);
    return fv_lower_on_image(node, true, FV_OP_RESIZE, &attrs, wanted, FV_NO_VALUE);
}

#define WINDOW "auto_pad kernel_shape strides dilations pads "

const fv_rule fv_onnx_image_rules[] = {
    {"MaxPool", pool, .known = WINDOW "ceil_mode storage_order"},
    {"AveragePool", pool, .attrs.pool.average = true,
     .known = WINDOW "ceil_mode count_include_pad"},
    {"GlobalMaxPool", .lower = global_pool},
    {"GlobalAveragePool", global_pool, .attrs.pool.average = true},
    {"DepthToSpace", depth_to_space, .known = "blocksize mode"},
    {"Upsample", resize, .known = "mode scales"},
    {"Resize", resize,
     .known = "mode coordinate_transformation_mode nearest_mode axes antialias cubic_coeff_a "
              "exclude_outside extrapolation_value keep_aspect_ratio_policy"},
    {0},
};
