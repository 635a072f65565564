/* Operators on an image's windows that have no kernel of their own: the windows are written out. */
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

#include <math.h>

/* For each window along one axis, the places that it covers. */
static fv_id covered(fv_file_node *node, fv_id counts, fv_id sizes, int axis, int32_t stride,
                     int32_t rate)
{
    const fv_id count = fv_lower_range(node->graph, counts, 0, axis, axis + 1);
    const fv_id size = fv_lower_range(node->graph, sizes, 0, axis, axis + 1);
    const fv_id starts = PLAIN(UNSQUEEZE, TIMES(COUNT_TO(count), LIST(stride)), LIST(1));
    return PLUS(starts, TIMES(COUNT_TO(size), LIST(rate)));
}

/* N, H, W, the window's height and width, C. `outside` fills the padding. */
static fv_id windows(fv_file_node *node, fv_id sizes, fv_id outside)
{
    fv_window w = fv_tf_window(node);
    fv_tf_pair(node, "rates", w.dilations);
    if (w.strides[0] < 1 || w.strides[1] < 1 || w.dilations[0] < 1 || w.dilations[1] < 1)
        return fv_node_decline(node, "with a stride or rate below 1");
    const fv_id none = LIST(0), one = LIST(1), strides = LIST(w.strides[0], w.strides[1]);
    const fv_id reach = TIMES(MINUS(sizes, one), LIST(w.dilations[0], w.dilations[1]));
    const fv_id last = MINUS(fv_lower_dimensions(node->graph, INPUT(0), 1, 3), one);
    const fv_id room = w.padding == FV_PAD_SAME_UPPER ? last : MINUS(last, reach);
    const fv_id steps = COMBINE(FLOOR_DIVIDE, room, strides), counts = PLUS(steps, one);
    const fv_id total = COMBINE(MAXIMUM, MINUS(PLUS(TIMES(steps, strides), reach), last), none);
    const fv_id before = OVER(total, LIST(2));
    const fv_id amounts = PLAIN(CONCAT, none, before, none, none, MINUS(total, before), none);
    fv_id x = PLAIN(PAD, INPUT(0), amounts, outside);
    for (int axis = 2; axis--;)
        x = FV_NODE(node->graph, FV_OP_GATHER, &(fv_attrs){.index.axis = 1 + axis}, x,
                    covered(node, counts, sizes, axis, w.strides[axis], w.dilations[axis]));
    return PLAIN(PERMUTE, x, LIST(0, 1, 3, 2, 4, 5));
}

static fv_id patches(fv_file_node *node)
{
    int32_t size[2] = {1, 1};
    fv_tf_pair(node, "ksizes", size);
    const fv_id x = windows(node, LIST(size[0], size[1]), FV_NO_VALUE);
    const fv_id depth =
        TIMES(fv_lower_dimensions(node->graph, INPUT(0), 3, 4), LIST((int64_t)size[0] * size[1]));
    return RESHAPE(x, PLAIN(CONCAT, fv_lower_dimensions(node->graph, x, 0, 3), depth));
}

static fv_id dilation(fv_file_node *node)
{
    if (!fv_dtype_is_float(fv_tf_dtype(fv_tf_message(node), "T", FV_FLOAT32)))
        return fv_node_decline(node, "of integers");
    const fv_id sizes = fv_lower_dimensions(node->graph, INPUT(1), 0, 2);
    return REDUCE(MAXIMUM, PLUS(windows(node, sizes, NUMBER(-INFINITY)), INPUT(1)), LIST(3, 4));
}

const fv_rule fv_tf_patch_rules[] = {
    {"ExtractImagePatches", patches, .known = "ksizes strides rates padding"},
    {"Dilation2D", dilation, .known = "strides rates padding"},
    {0},
};
