/* The gradients of operators on images. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

static fv_id channels_last(fv_file_node *node, fv_id image)
{
    return fv_tf_is_channels_first(node) ? fv_graph_to_channels_last(node->graph, image) : image;
}

static fv_id filter(fv_file_node *node)
{
    fv_attrs attrs = node->rule->attrs;
    attrs.gradient.window = fv_tf_window(node);
    const fv_id x = channels_last(node, INPUT(0)), dy = channels_last(node, INPUT(2));
    return FV_NODE(node->graph, FV_OP_FILTER_GRADIENT, &attrs, dy, INPUT(1), x);
}

static fv_id unpool(fv_file_node *node, fv_id dy, fv_id shape, fv_id x)
{
    fv_attrs attrs = {.gradient.window = fv_tf_window(node)};
    fv_tf_pair(node, "ksize", attrs.gradient.size);
    dy = channels_last(node, dy);
    const fv_id dx = FV_NODE(node->graph, FV_OP_POOL_GRADIENT, &attrs, dy, shape, x);
    return fv_tf_is_channels_first(node) ? fv_graph_to_channels_first(node->graph, dx) : dx;
}

static fv_id max_pool(fv_file_node *node)
{
    const fv_id x = channels_last(node, INPUT(0));
    return unpool(node, INPUT(2), SHAPE_OF(x), x);
}

static fv_id average_pool(fv_file_node *node)
{
    fv_id shape = INPUT(0);
    if (fv_tf_is_channels_first(node)) shape = PLAIN(GATHER, shape, LIST(0, 2, 3, 1));
    return unpool(node, INPUT(1), shape, FV_NO_VALUE);
}

/* The weights of a resize along one axis, with a row for each input, found by resizing the rows of
 * an identity matrix. `from` and `to` are vectors of one length each. */
static fv_id resize_weights(fv_file_node *node, fv_id from, fv_id to)
{
    const fv_id places = COUNT_TO(from), one = LIST(1);
    const fv_id identity = COMBINE(EQUAL, PLAIN(UNSQUEEZE, places, one), places);
    fv_id inputs[2];
    inputs[0] = PLAIN(UNSQUEEZE, fv_lower_cast(node->graph, identity, FV_FLOAT32), LIST(2, 3));
    inputs[1] = PLAIN(CONCAT, to, one);
    fv_file_node forward = *node;
    forward.inputs = inputs;
    forward.input_count = 2;
    const fv_id resized =
        fv_lower_resize(&forward, node->rule->attrs.resize.interpolation,
                        fv_tf_flag(fv_tf_message(node), "align_corners", false),
                        fv_tf_flag(fv_tf_message(node), "half_pixel_centers", false));
    if (forward.refusal[0]) return fv_node_decline(node, "%s", forward.refusal);
    return PLAIN(CAST_LIKE, PLAIN(SQUEEZE, resized, LIST(2, 3)), INPUT(0));
}

/* The second input is the image for a bilinear resize, and its sides for the nearest. */
static fv_id resize(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id dy = INPUT(0), sides = node->rule->attrs.resize.interpolation == FV_LINEAR
                                           ? fv_lower_dimensions(graph, INPUT(1), 1, 3)
                                           : AS_INT64(INPUT(1));
    fv_id weights[2];
    for (int axis = 0; axis < 2; axis++) {
        const fv_id from = fv_lower_range(graph, sides, 0, axis, axis + 1);
        weights[axis] =
            resize_weights(node, from, fv_lower_dimensions(graph, dy, 1 + axis, 2 + axis));
    }
    const fv_id narrowed = PLAIN(MATMUL, weights[1], dy);
    const fv_id lines = PLAIN(RESHAPE, narrowed, LIST(0, 0, -1));
    const fv_id batch = fv_lower_dimensions(graph, dy, 0, 1);
    const fv_id shape = PLAIN(CONCAT, batch, sides, fv_lower_dimensions(graph, dy, 3, 4));
    return RESHAPE(PLAIN(MATMUL, weights[0], lines), shape);
}

/* Sums over neighbouring channels are products with a band matrix. */
static fv_id lrn(fv_file_node *node)
{
    const fv_wire message = fv_tf_message(node);
    const float alpha = fv_tf_float(message, "alpha", 1), beta = fv_tf_float(message, "beta", 0.5f);
    const fv_id dy = INPUT(0), x = INPUT(1), y = INPUT(2);
    const fv_id channels = COUNT_TO(fv_lower_dimensions(node->graph, x, 3, 4));
    const fv_id apart = APPLY(ABS, MINUS(PLAIN(UNSQUEEZE, channels, LIST(1)), channels));
    const fv_id near = COMBINE(LESS_EQUAL, apart, LIST(fv_tf_int(message, "depth_radius", 5)));
    const fv_id band = PLAIN(CAST_LIKE, near, x);
    const fv_id squares = TIMES(PLAIN(MATMUL, APPLY(SQUARE, x), band), NUMBER(alpha));
    const fv_id norm = PLUS(squares, NUMBER(fv_tf_float(message, "bias", 1)));
    const fv_id shared = TIMES(PLAIN(MATMUL, OVER(TIMES(dy, y), norm), band), x);
    const fv_id own = TIMES(APPLY(EXP, TIMES(APPLY(LOG, norm), NUMBER(-beta))), dy);
    return PLUS(TIMES(shared, NUMBER(-2 * alpha * beta)), own);
}

#define WINDOW "data_format strides padding explicit_paddings "
#define RESIZE(how) \
    resize, .attrs.resize.interpolation = (how), .known = "align_corners half_pixel_centers"

const fv_rule fv_tf_image_gradient_rules[] = {
    {"Conv2DBackpropFilter", filter, .known = WINDOW "dilations use_cudnn_on_gpu"},
    {"DepthwiseConv2dNativeBackpropFilter", filter, .attrs.gradient.depthwise_hwcm = true,
     .known = WINDOW "dilations"},
    {"MaxPoolGrad", max_pool, .known = WINDOW "ksize"},
    {"AvgPoolGrad", average_pool, .known = WINDOW "ksize"},
    {"ResizeBilinearGrad", RESIZE(FV_LINEAR)},
    {"ResizeNearestNeighborGrad", RESIZE(FV_NEAREST_FLOOR)},
    {"LRNGrad", lrn, .known = "depth_radius bias alpha beta"},
    {0},
};
