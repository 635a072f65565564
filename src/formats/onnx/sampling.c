/* Operators that resample or rearrange images, which are channels-first. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/onnx/onnx.h"

enum { FIRST_RESIZE_WITH_MODES = 11, FIRST_ALIGNED_ROI = 16, FIRST_GRID_OF_ANY_RANK = 20 };

static int64_t opset_of(const fv_file_node *node)
{
    return ((const fv_onnx_node *)node->details)->model->opset;
}

static fv_id blocks(fv_file_node *node)
{
    const fv_attrs attrs = {
        .depth_to_space = {.block = fv_node_narrow(node, fv_onnx_int(node, "blocksize", 0)),
                           .channels_outermost = fv_onnx_choice(node, "mode", "DCR CRD")}};
    return fv_lower_on_image(node, true, node->rule->op, &attrs, FV_NO_VALUE, FV_NO_VALUE);
}

static fv_resize_attrs modes_of(fv_file_node *node)
{
    static const fv_sampling samplings[] = {FV_SAMPLE_HALF_PIXEL,    FV_SAMPLE_TORCH_HALF_PIXEL,
                                            FV_SAMPLE_ALIGN_CORNERS, FV_SAMPLE_ASYMMETRIC,
                                            FV_SAMPLE_CENTRED,       FV_SAMPLE_SHIFTED,
                                            FV_SAMPLE_REGION};
    static const fv_interpolation roundings[] = {FV_NEAREST_HALF_DOWN, FV_NEAREST_HALF_UP,
                                                 FV_NEAREST_FLOOR, FV_NEAREST_CEIL};
    const int sampling =
        fv_onnx_choice(node, "coordinate_transformation_mode",
                       "half_pixel pytorch_half_pixel align_corners asymmetric "
                       "half_pixel_symmetric tf_half_pixel_for_nn tf_crop_and_resize");
    const int rounding =
        fv_onnx_choice(node, "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil");
    return (fv_resize_attrs){.sampling = samplings[sampling],
                             .interpolation = roundings[rounding],
                             .fitting =
                                 (fv_fitting)fv_onnx_choice(node, "keep_aspect_ratio_policy",
                                                            "stretch not_larger not_smaller"),
                             .cubic_a = fv_onnx_float(node, "cubic_coeff_a", -0.75f),
                             .outside = fv_onnx_float(node, "extrapolation_value", 0),
                             .antialias = fv_onnx_int(node, "antialias", 0),
                             .excludes_outside = fv_onnx_int(node, "exclude_outside", 0)};
}

/* Before there were modes, ONNX's tests and ONNX Runtime rounded up to shrink. */
static fv_resize_attrs old_modes(const fv_view *factors)
{
    bool enlarges = !factors->dtype;
    for (int64_t i = 0; !enlarges && i < fv_shape_elements(&factors->shape); i++)
        enlarges = fv_view_get(factors, i) > 1;
    return (fv_resize_attrs){.interpolation = enlarges ? FV_NEAREST_FLOOR : FV_NEAREST_CEIL};
}

/* An image goes channels-last, as the convolutions round it do, unless it is so already. */
static fv_id resize_by(fv_file_node *node, const fv_attrs *attrs, fv_id wanted, fv_id region,
                       bool is_channels_last)
{
    int64_t axes[FV_MAX_RANK] = {0, 1, 2, 3};
    const int32_t named = fv_onnx_ints(node, "axes", axes, FV_MAX_RANK);
    const int32_t count = named ? named : 4;
    bool turns = !is_channels_last && (fv_node_rank(node, INPUT(0)) == 4 ||
                                       (!named && fv_node_length(node, wanted) == 4));
    for (int32_t i = 0; i < count; i++) turns &= axes[i] >= -4 && axes[i] < 4;
    for (int32_t i = 0; turns && i < count; i++) axes[i] = (int[]){0, 3, 1, 2}[(axes[i] + 4) % 4];
    const fv_id listed = named || turns ? fv_graph_ints(node->graph, axes, count) : FV_NO_VALUE;
    const fv_id x = turns ? fv_graph_to_channels_last(node->graph, INPUT(0)) : INPUT(0);
    const fv_id y = FV_NODE(node->graph, FV_OP_RESIZE, attrs, x, wanted, listed, region);
    return turns ? fv_graph_to_channels_first(node->graph, y) : y;
}

/* Also Upsample. */
static fv_id resize(fv_file_node *node)
{
    const bool has_modes =
        opset_of(node) >= FIRST_RESIZE_WITH_MODES && fv_bytes_are(node->type, "Resize");
    const fv_id scales = fv_onnx_operand(node, "scales", has_modes ? 2 : 1);
    fv_view factors = {0};
    const bool has_factors =
        fv_node_stored(node, scales, &factors) && fv_shape_elements(&factors.shape);
    const bool by_sizes =
        !has_factors && INPUT(3) != FV_NO_VALUE && fv_node_length(node, INPUT(3)) != 0;
    fv_attrs attrs = {.resize = has_modes ? modes_of(node) : old_modes(&factors)};
    const int mode = fv_onnx_choice(
        node, "mode", has_modes ? "nearest linear bilinear cubic" : "nearest linear bilinear");
    if (mode) attrs.resize.interpolation = mode == 3 ? FV_CUBIC : FV_LINEAR;
    attrs.resize.every_axis = true;
    const bool is_channels_last = has_factors && fv_shape_elements(&factors.shape) == 4 &&
                                  fv_view_get(&factors, 1) != 1 && fv_view_get(&factors, 3) == 1;
    const bool has_region =
        attrs.resize.sampling == FV_SAMPLE_REGION && fv_node_length(node, INPUT(1)) != 0;
    return resize_by(node, &attrs, by_sizes ? INPUT(3) : scales,
                     has_region ? INPUT(1) : FV_NO_VALUE, is_channels_last);
}

static fv_id roi_align(fv_file_node *node)
{
    static const char mode[] = "coordinate_transformation_mode";
    const bool has_mode = opset_of(node) >= FIRST_ALIGNED_ROI || fv_onnx_has(node, mode);
    const fv_attrs attrs = {
        .sample = {
            .scale = fv_onnx_float(node, "spatial_scale", 1),
            .samples = fv_node_narrow(node, fv_max(fv_onnx_int(node, "sampling_ratio", 0), 0)),
            .maximum = fv_onnx_choice(node, "mode", "avg max"),
            .aligned = has_mode && !fv_onnx_choice(node, mode, "half_pixel output_half_pixel")}};
    const fv_id size =
        LIST(fv_onnx_int(node, "output_height", 1), fv_onnx_int(node, "output_width", 1));
    const fv_id x = fv_graph_to_channels_last(node->graph, INPUT(0));
    return fv_graph_to_channels_first(
        node->graph, FV_NODE(node->graph, FV_OP_ROI_ALIGN, &attrs, x, INPUT(1), INPUT(2), size));
}

static fv_id grid_sample(fv_file_node *node)
{
    static const fv_interpolation modes[] = {FV_LINEAR, FV_LINEAR, FV_CUBIC, FV_CUBIC,
                                             FV_NEAREST_HALF_UP};
    static const fv_border borders[] = {FV_BORDER_ZEROS, FV_BORDER_EDGE, FV_BORDER_REFLECT};
    const fv_attrs attrs = {
        .sample = {.aligned = fv_onnx_int(node, "align_corners", 0),
                   .interpolation =
                       modes[fv_onnx_choice(node, "mode", "linear bilinear cubic bicubic nearest")],
                   .border =
                       borders[fv_onnx_choice(node, "padding_mode", "zeros border reflection")]}};
    int32_t rank = (int32_t)fv_max(fv_node_rank(node, INPUT(0)), fv_node_rank(node, INPUT(1)));
    if (rank < 0 && opset_of(node) < FIRST_GRID_OF_ANY_RANK) rank = 4;
    const fv_id x = fv_lower_turn(node, INPUT(0), rank, true);
    return fv_lower_turn(node, FV_NODE(node->graph, FV_OP_GRID_SAMPLE, &attrs, x, INPUT(1)), rank,
                         false);
}

const fv_rule fv_onnx_sampling_rules[] = {
    {"DepthToSpace", blocks, FV_OP_DEPTH_TO_SPACE, .known = "blocksize mode"},
    {"SpaceToDepth", blocks, FV_OP_SPACE_TO_DEPTH, .known = "blocksize mode"},
    {"Upsample", resize, .known = "mode scales"},
    {"Resize", resize,
     .known = "mode coordinate_transformation_mode nearest_mode axes antialias cubic_coeff_a "
              "exclude_outside extrapolation_value keep_aspect_ratio_policy"},
    {"RoiAlign", roi_align,
     .known = "coordinate_transformation_mode mode output_height output_width sampling_ratio "
              "spatial_scale"},
    {"GridSample", grid_sample, .known = "align_corners mode padding_mode"},
    {0},
};
