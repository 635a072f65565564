/* Convolution along one, two or three axes, all by the operator for two. */
#include "formats/lower/dense.h"

enum { MAX_STEP = 1 << 16 };

fv_convolution fv_convolution_of(const fv_file_node *node, int32_t sides, fv_filter_layout layout)
{
    return (fv_convolution){.x = fv_node_input(node, 0),
                            .filter = fv_node_input(node, 1),
                            .bias = fv_node_input(node, 2),
                            .sides = sides,
                            .layout = layout,
                            .strides = {1, 1, 1},
                            .dilations = {1, 1, 1}};
}

bool fv_convolution_check(fv_file_node *node, const fv_convolution *conv)
{
    const int32_t rank = fv_node_rank(node, conv->x);
    if (conv->sides < 1 || conv->sides > FV_MAX_SIDES)
        fv_node_decline(node, "along %d axes", conv->sides);
    else if (rank >= 0 && rank != conv->sides + 2)
        fv_node_decline(node, "on %d dimensions", rank);
    for (int32_t i = 0; i < FV_MAX_SIDES; i++) {
        const int64_t *s = conv->strides, *d = conv->dilations;
        const int64_t before = conv->pads[0][i], after = conv->pads[1][i];
        if (fv_min(s[i], d[i]) < 1 || fv_min(before, after) < 0 ||
            fv_max(fv_max(s[i], d[i]), fv_max(before, after)) > MAX_STEP)
            fv_node_decline(node,
                            "with a stride, dilation or padding that is negative, zero or "
                            "past %d",
                            MAX_STEP);
    }
    return !node->refusal[0];
}

fv_id fv_convolution_taps_first(fv_graph *graph, const fv_convolution *conv)
{
    const int32_t rank = conv->sides + 2;
    fv_id filter = conv->filter;
    if (conv->layout == FV_FILTER_HWIO) return filter;
    if (conv->layout == FV_FILTER_OIHW)
        filter = fv_lower_move_axis(graph, filter, rank, 1, rank - 1);
    return fv_lower_move_axis(graph, filter, rank, 0, rank - 1);
}

fv_id fv_lower_pad_sides(fv_graph *graph, fv_id x, fv_id before, fv_id after)
{
    const fv_id none = fv_lower_int(graph, 0);
    return FV_NODE(graph, FV_OP_PAD, NULL, x,
                   FV_JOIN(graph, none, before, none, none, after, none));
}

/* Along the last two sides, of which the first may be missing. */
static fv_id convolve(fv_graph *graph, const fv_convolution *conv, fv_id x, fv_id filter,
                      fv_filter_layout layout)
{
    fv_attrs attrs = {
        .conv = {.window = FV_PLAIN_WINDOW, .layout = layout, .groups = conv->groups}};
    fv_window *window = &attrs.conv.window;
    attrs.conv.depthwise_hwcm = conv->depthwise_hwcm;
    window->padding = conv->padding;
    for (int32_t axis = 1, side = conv->sides - 1; axis >= 0 && side >= 0; axis--, side--) {
        window->strides[axis] = (int32_t)conv->strides[side];
        window->dilations[axis] = (int32_t)conv->dilations[side];
        for (int end = 0; end < 2; end++) window->pads[axis][end] = (int32_t)conv->pads[end][side];
    }
    return FV_NODE(graph, FV_OP_CONV, &attrs, x, filter, conv->bias);
}

static fv_id along_one(fv_graph *graph, const fv_convolution *conv, fv_id x)
{
    static const int64_t heights[] = {
        [FV_FILTER_OHWI] = 1, [FV_FILTER_OIHW] = 2, [FV_FILTER_HWIO] = 0};
    const fv_id height = fv_lower_int(graph, 1);
    const fv_id image = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, x, height);
    const fv_id filter = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, conv->filter,
                                 fv_lower_int(graph, heights[conv->layout]));
    return FV_NODE(graph, FV_OP_SQUEEZE, NULL, convolve(graph, conv, image, filter, conv->layout),
                   height);
}

static fv_id with(fv_graph *graph, fv_id x, fv_binary_kind kind, int64_t number)
{
    return fv_graph_binary(graph, kind, x, fv_lower_int(graph, number));
}

/* x with the padding of its first side, under a window that spans `reach` + 1 of it. */
static fv_id pad_depth(fv_graph *graph, const fv_convolution *conv, fv_id x, fv_id reach)
{
    fv_id before = fv_lower_int(graph, conv->pads[0][0]);
    fv_id after = fv_lower_int(graph, conv->pads[1][0]);
    if (conv->padding != FV_PAD_EXPLICIT) {
        const fv_id last = with(graph, fv_lower_dimensions(graph, x, 1, 2), FV_SUBTRACT, 1);
        const fv_id spare = with(graph, last, FV_MODULO, conv->strides[0]);
        const fv_id total =
            with(graph, fv_graph_binary(graph, FV_SUBTRACT, reach, spare), FV_MAXIMUM, 0);
        before = with(graph, with(graph, total, FV_ADD, conv->padding == FV_PAD_SAME_LOWER),
                      FV_DIVIDE, 2);
        after = fv_graph_binary(graph, FV_SUBTRACT, total, before);
    }
    const fv_id none = fv_graph_ints(graph, (const int64_t[]){0, 0}, 2);
    return fv_lower_pad_sides(graph, x, FV_JOIN(graph, before, none), FV_JOIN(graph, after, none));
}

/* 0, step, 2 * step and so on, below `end`, which is a vector of one. */
static fv_id counting(fv_graph *graph, fv_id end, int64_t step)
{
    return FV_NODE(graph, FV_OP_RANGE, NULL, fv_lower_int(graph, 0), end,
                   fv_lower_int(graph, step));
}

/* Each slice of the result is one image of a batch, whose channels are those of all the slices of x
 * under its window. */
static fv_id along_three(fv_graph *graph, const fv_convolution *conv, fv_id x)
{
    const fv_id filter = fv_convolution_taps_first(graph, conv);
    const fv_id taps = fv_lower_dimensions(graph, filter, 0, 1);
    const fv_id reach =
        with(graph, with(graph, taps, FV_SUBTRACT, 1), FV_MULTIPLY, conv->dilations[0]);
    x = pad_depth(graph, conv, x, reach);
    const fv_id room =
        fv_graph_binary(graph, FV_SUBTRACT, fv_lower_dimensions(graph, x, 1, 2), reach);
    const fv_id starts = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL,
                                 counting(graph, room, conv->strides[0]), fv_lower_int(graph, 1));
    const fv_id offsets = counting(graph, with(graph, reach, FV_ADD, 1), conv->dilations[0]);
    const fv_id windows = FV_NODE(graph, FV_OP_GATHER, &(fv_attrs){.index.axis = 1}, x,
                                  fv_graph_binary(graph, FV_ADD, starts, offsets));

    const fv_id images = fv_lower_size(graph, windows, 0, 2);
    const fv_id sides = fv_lower_dimensions(graph, x, 2, 4),
                channels = fv_lower_dimensions(graph, x, 4, 5);
    const fv_id each = fv_lower_dimensions(graph, filter, 3, 4);
    const fv_id groups = fv_graph_binary(graph, FV_DIVIDE, channels, each);
    fv_id batch =
        fv_lower_reshape(graph, windows, FV_JOIN(graph, images, taps, sides, groups, each));
    batch = fv_lower_move_axis(graph, batch, 6, 1, 4);
    const fv_id depth = fv_graph_binary(graph, FV_MULTIPLY, channels, taps);
    batch = fv_lower_reshape(graph, batch, FV_JOIN(graph, images, sides, depth));

    const fv_id window = fv_lower_dimensions(graph, filter, 1, 3);
    const fv_id units = fv_lower_dimensions(graph, filter, 4, 5);
    const fv_id flat = fv_lower_reshape(graph, fv_lower_move_axis(graph, filter, 5, 0, 2),
                                        FV_JOIN(graph, window, fv_lower_int(graph, -1), units));
    const fv_id y = convolve(graph, conv, batch, flat, FV_FILTER_HWIO);
    const fv_id outer = fv_lower_dimensions(graph, windows, 0, 2);
    return fv_lower_reshape(graph, y, FV_JOIN(graph, outer, fv_lower_dimensions(graph, y, 1, 4)));
}

fv_id fv_lower_convolution(fv_file_node *node, const fv_convolution *conv)
{
    if (!fv_convolution_check(node, conv)) return FV_NO_VALUE;
    fv_graph *graph = node->graph;
    const int32_t rank = conv->sides + 2;
    const fv_id x =
        conv->channels_first ? fv_lower_move_axis(graph, conv->x, rank, 1, rank - 1) : conv->x;
    const fv_id y = conv->sides == 1   ? along_one(graph, conv, x)
                    : conv->sides == 2 ? convolve(graph, conv, x, conv->filter, conv->layout)
                                       : along_three(graph, conv, x);
    fv_node_set_rank(node, y, rank);
    return conv->channels_first ? fv_lower_move_axis(graph, y, rank, rank - 1, 1) : y;
}
