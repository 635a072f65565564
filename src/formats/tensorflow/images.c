/* Pooling, resizing, and the operators of detectors. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

static bool flag(const fv_file_node *node, const char *name, bool fallback)
{
    return fv_tf_flag(fv_tf_message(node), name, fallback);
}

static fv_id pool(fv_file_node *node)
{
    fv_pool_index_attrs attrs = {.plane = node->rule->attrs.pool,
                                 .numbering = flag(node, "include_batch_in_index", false)
                                                  ? FV_NUMBER_CHANNELS_LAST
                                                  : FV_NUMBER_WITHIN_IMAGE};
    attrs.plane.window = fv_tf_window(node);
    fv_tf_pair(node, "ksize", attrs.plane.size);
    const fv_id y = fv_lower_pool(node, INPUT(0), 2, fv_tf_is_channels_first(node), &attrs);
    if (node->output_count > 1 && fv_tf_dtype(fv_tf_message(node), "Targmax", FV_INT64) == FV_INT32)
        node->outputs[1] = fv_lower_cast(node->graph, node->outputs[1], FV_INT32);
    return y;
}

/* From an input if there is one, else from the attribute: the numbers for the spatial axes. */
static void spatial_list(fv_file_node *node, const char *name, int32_t input, int32_t axes,
                         bool channels_first, int32_t *const sides[3])
{
    int64_t listed[5];
    const size_t count = INPUT(input) == FV_NO_VALUE
                             ? fv_tf_ints(fv_tf_message(node), name, listed, FV_COUNT_OF(listed))
                             : (size_t)fv_node_ints(node, input, listed, FV_COUNT_OF(listed));
    if (count != (size_t)axes + 2 || listed[0] != 1 || listed[channels_first ? 1 : axes + 1] != 1) {
        fv_node_decline(node, "with %s beyond the spatial axes", name);
        return;
    }
    for (int32_t i = 0; i < axes; i++)
        *sides[3 - axes + i] = fv_node_narrow(node, listed[1 + channels_first + i]);
}

/* MaxPoolV2, whose window is an input, and the pools of volumes. */
static fv_id listed_pool(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const int32_t axes = fv_bytes_are(node->type, "MaxPoolV2") ? 2 : 3;
    const fv_bytes format = fv_tf_string(message, "data_format", "NHWC");
    const bool channels_first =
        fv_node_choice(node, "data_format", format, "NHWC NCHW NDHWC NCDHW") % 2;
    fv_pool_attrs idle = {FV_PLAIN_WINDOW, {1, 1}, .average = node->rule->attrs.pool.average};
    if (fv_node_choice(node, "padding", fv_tf_string(message, "padding", ""), "VALID SAME"))
        idle.window.padding = FV_PAD_SAME_UPPER;
    fv_pool_index_attrs attrs = {.plane = idle, .depth = idle};
    int32_t *const sizes = attrs.plane.size, *const strides = attrs.plane.window.strides;
    spatial_list(node, "ksize", 1, axes, channels_first,
                 (int32_t *[]){attrs.depth.size, sizes, sizes + 1});
    spatial_list(node, "strides", 2, axes, channels_first,
                 (int32_t *[]){attrs.depth.window.strides, strides, strides + 1});
    return fv_lower_pool(node, INPUT(0), axes, channels_first, &attrs);
}

/* Whatever an image's type, what is interpolated from it is float32. */
static fv_id image_as_floats(fv_file_node *node)
{
    const bool is_float = fv_tf_dtype(fv_tf_message(node), "T", FV_FLOAT32) == FV_FLOAT32;
    return is_float ? INPUT(0) : fv_lower_cast(node->graph, INPUT(0), FV_FLOAT32);
}

static fv_id resize(fv_file_node *node)
{
    const fv_interpolation how = node->rule->attrs.resize.interpolation;
    if (node->input_count && how != FV_NEAREST_FLOOR) node->inputs[0] = image_as_floats(node);
    return fv_lower_resize(node, how, flag(node, "align_corners", false),
                           flag(node, "half_pixel_centers", false));
}

static fv_id crop(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const bool nearest = fv_node_choice(node, "method", fv_tf_string(message, "method", "bilinear"),
                                        "bilinear nearest");
    const fv_attrs attrs = {.sample = {.interpolation = nearest ? FV_NEAREST_HALF_UP : FV_LINEAR,
                                       .outside = fv_tf_float(message, "extrapolation_value", 0)}};
    return FV_NODE(node->graph, FV_OP_CROP, &attrs, image_as_floats(node), INPUT(1), INPUT(2),
                   INPUT(3));
}

/* Before V3 there is no score threshold, and in the first the overlap's is an attribute. */
static fv_id suppress(fv_file_node *node)
{
    if (node->input_count == 3) {
        const fv_id overlap = NUMBER(fv_tf_float(fv_tf_message(node), "iou_threshold", 0.5f));
        fv_file_node whole = *node;
        whole.inputs = (fv_id[]){INPUT(0), INPUT(1), INPUT(2), overlap};
        whole.input_count = 4;
        return fv_lower_suppress(&whole, false, false);
    }
    return fv_lower_suppress(node, false, flag(node, "pad_to_max_output_size", false));
}

enum { BOXES, SCORES, MOST_OF_A_CLASS, MOST_IN_ALL, OVERLAP, FLOOR };

static fv_id permuted(fv_file_node *node, fv_id x, fv_transpose_attrs order)
{
    return FV_NODE(node->graph, FV_OP_TRANSPOSE, &(fv_attrs){.transpose = order}, x);
}

/* One or more of the best of each image, by their places in its row of x. */
static fv_id of_each_image(fv_file_node *node, fv_id x, fv_id places)
{
    const fv_attrs attrs = {.index = {.axis = 1, .batch_axes = 1}};
    return FV_NODE(node->graph, FV_OP_GATHER, &attrs, x, places);
}

/* Zeros stand for what is not valid, and make the rows up to `length`. */
static fv_id filled_up(fv_file_node *node, fv_id x, fv_id valid, fv_id length, bool are_boxes)
{
    const fv_id missing = MINUS(length, fv_lower_dimensions(node->graph, x, 1, 2));
    const fv_id amounts = are_boxes ? PLAIN(CONCAT, LIST(0, 0, 0, 0), missing, LIST(0))
                                    : PLAIN(CONCAT, LIST(0, 0, 0), missing);
    const fv_id mask = are_boxes ? PLAIN(UNSQUEEZE, valid, LIST(2)) : valid;
    return PLAIN(PAD, PLAIN(SELECT, mask, x, NUMBER(0)), amounts);
}

/* Boxes are (images, n, sets, 4), with one set for all classes or one for each. */
static fv_id combined_suppress(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (node->output_count < 4) return FV_NO_VALUE;
    const fv_id images = fv_lower_dimensions(graph, INPUT(SCORES), 0, 1);
    const fv_id n = fv_lower_dimensions(graph, INPUT(SCORES), 1, 2);
    const fv_id classes = fv_lower_dimensions(graph, INPUT(SCORES), 2, 3);
    const fv_id sets = fv_lower_dimensions(graph, INPUT(BOXES), 2, 3), groups = TIMES(images, sets);
    const fv_id boxes = permuted(node, INPUT(BOXES), (fv_transpose_attrs){4, {0, 2, 1, 3}});
    const fv_id scores = RESHAPE(permuted(node, INPUT(SCORES), (fv_transpose_attrs){3, {0, 2, 1}}),
                                 PLAIN(CONCAT, groups, OVER(classes, sets), n));
    const fv_id kept =
        AS_INT64(PLAIN(SUPPRESS, RESHAPE(boxes, PLAIN(CONCAT, groups, n, LIST(4))), scores,
                       INPUT(MOST_OF_A_CLASS), INPUT(OVERLAP), INPUT(FLOOR)));
    const fv_attrs along_rows = {.index = {.kind = FV_INDEX_ELEMENTS, .axis = 2, .wraps = true}};
    const fv_id own = FV_NODE(graph, FV_OP_GATHER, &along_rows, scores, kept);
    const fv_id marks = PLAIN(SELECT, COMBINE(LESS, kept, LIST(0)), NUMBER(-INFINITY), own);

    const fv_id each = fv_lower_dimensions(graph, kept, 2, 3), all = TIMES(classes, each);
    const fv_id rows = PLAIN(CONCAT, images, all), listed = RESHAPE(marks, rows);
    fv_id length = TIMES(AS_INT64(INPUT(MOST_IN_ALL)), LIST(1));
    if (flag(node, "pad_per_class", false))
        length = COMBINE(MINIMUM, length, TIMES(AS_INT64(INPUT(MOST_OF_A_CLASS)), classes));
    const fv_id best = FV_NODE(graph, FV_OP_TOP_K, &(fv_attrs){.top_k.axis = 1}, listed,
                               COMBINE(MINIMUM, length, all));
    const fv_id index = of_each_image(node, RESHAPE(kept, rows), best), label = OVER(best, each);
    const fv_id valid = COMBINE(GREATER_EQUAL, index, LIST(0));
    const fv_id place =
        PLUS(TIMES(COMBINE(MODULO, label, sets), n), COMBINE(MAXIMUM, index, LIST(0)));
    fv_id found = of_each_image(node, RESHAPE(boxes, PLAIN(CONCAT, images, LIST(-1, 4))), place);
    if (flag(node, "clip_boxes", true))
        found = fv_graph_unary(graph, (fv_activation){FV_ACT_CLIP, 0, 1}, found);
    node->outputs[1] = filled_up(node, of_each_image(node, listed, best), valid, length, false);
    node->outputs[2] =
        filled_up(node, fv_lower_cast(graph, label, FV_FLOAT32), valid, length, false);
    node->outputs[3] = REDUCE(SUM, fv_lower_cast(graph, valid, FV_INT32), LIST(1));
    return filled_up(node, found, valid, length, true);
}

#define WINDOW "data_format strides padding ksize "
#define RESIZE(how) \
    resize, .attrs.resize.interpolation = (how), .known = "align_corners half_pixel_centers"

const fv_rule fv_tf_image_rules[] = {
    {"MaxPool", pool, .known = WINDOW "explicit_paddings"},
    {"MaxPoolWithArgmax", pool, .known = WINDOW "include_batch_in_index"},
    {"AvgPool", pool, .attrs.pool.average = true, .known = WINDOW},
    {"MaxPoolV2", listed_pool, .known = WINDOW},
    {"MaxPool3D", listed_pool, .known = WINDOW},
    {"AvgPool3D", listed_pool, .attrs.pool.average = true, .known = WINDOW},
    {"ResizeBilinear", RESIZE(FV_LINEAR)},
    {"ResizeNearestNeighbor", RESIZE(FV_NEAREST_FLOOR)},
    {"ResizeBicubic", RESIZE(FV_CUBIC)},
    {"ResizeArea", resize, .attrs.resize.interpolation = FV_AREA, .known = "align_corners"},
    {"CropAndResize", crop, .known = "method extrapolation_value"},
    {"NonMaxSuppression", suppress, .known = "iou_threshold"},
    {"NonMaxSuppressionV2", .lower = suppress},
    {"NonMaxSuppressionV3", .lower = suppress},
    {"NonMaxSuppressionV4", suppress, .known = "pad_to_max_output_size"},
    {"NonMaxSuppressionV5", suppress, .known = "pad_to_max_output_size"},
    {"CombinedNonMaxSuppression", combined_suppress, .known = "pad_per_class clip_boxes"},
    {0},
};
