/* The gradients of operators that move elements, and the arithmetic on shapes that they need. */
#include "formats/lower/picks.h"
#include "formats/lower/shorthand.h"
#include "formats/tensorflow/geometry.h"

static fv_id broadcast_axes(fv_file_node *node)
{
    if (node->output_count > 1) node->outputs[1] = PLAIN(BROADCAST_AXES, INPUT(1), INPUT(0));
    return PLAIN(BROADCAST_AXES, INPUT(0), INPUT(1));
}

static fv_id zeros(fv_file_node *node, fv_id shape, fv_id like)
{
    return PLAIN(EXPAND, PLAIN(CAST_LIKE, NUMBER(0), like), shape);
}

static fv_id as_vector(fv_file_node *node, fv_id x)
{
    return RESHAPE(x, LIST(-1));
}

/* The inputs are all the indices, then all the data. */
static fv_id stitch(fv_file_node *node)
{
    const int32_t count = node->input_count / 2;
    if (!count) return FV_NO_VALUE;
    fv_id *indices = node->inputs, *data = node->inputs + count;
    const fv_id index_rank = SHAPE_OF(SHAPE_OF(indices[0]));
    const fv_id item = PLAIN(SLICE, SHAPE_OF(data[0]), index_rank, LIST(FV_TO_THE_END));
    for (int32_t i = 0; i < count; i++) {
        indices[i] = AS_INT64(as_vector(node, indices[i]));
        data[i] = RESHAPE(data[i], PLAIN(CONCAT, SHAPE_OF(indices[i]), item));
    }
    const fv_id places = fv_graph_node(node->graph, FV_OP_CONCAT, NULL, indices, count);
    const fv_id items = fv_graph_node(node->graph, FV_OP_CONCAT, NULL, data, count);
    const fv_id last = REDUCE(MAXIMUM, PLAIN(CONCAT, places, LIST(-1)), FV_NO_VALUE);
    const fv_id shape = PLAIN(CONCAT, PLUS(last, LIST(1)), item);
    return PLAIN(SCATTER, zeros(node, shape, items), places, items);
}

static fv_id concat_offset(fv_file_node *node)
{
    const fv_id first = INPUT(1), rank = SHAPE_OF(first);
    const fv_id axis = COMBINE(MODULO, AS_INT64(INPUT(0)), rank);
    const fv_id on_axis = PLAIN(CAST_LIKE, COMBINE(EQUAL, COUNT_TO(rank), axis), first);
    fv_id offset = MINUS(first, first);
    for (int32_t i = 0; i < node->output_count; i++) {
        node->outputs[i] = offset;
        if (i + 1 < node->output_count) offset = PLUS(offset, TIMES(INPUT(i + 1), on_axis));
    }
    return node->outputs[0];
}

/* It compares every pair, which suits lists of axes. */
static fv_id list_difference(fv_file_node *node)
{
    const fv_id column = PLAIN(UNSQUEEZE, INPUT(0), LIST(1));
    const fv_id is_kept = REDUCE(MINIMUM, COMBINE(NOT_EQUAL, column, INPUT(1)), LIST(1));
    const fv_id places = fv_lower_nonzero(node, is_kept);
    const fv_dtype index_type = fv_tf_dtype(fv_tf_message(node), "out_idx", FV_INT32);
    if (node->output_count > 1) node->outputs[1] = fv_lower_cast(node->graph, places, index_type);
    return PLAIN(GATHER, INPUT(0), places);
}

/* The forward operator, applied to the numbers of x's elements, says where each of dy's belongs. */
static fv_id numbered(fv_file_node *node, fv_id shape)
{
    const fv_id count = REDUCE(PRODUCT, AS_INT64(shape), FV_NO_VALUE);
    return RESHAPE(fv_lower_cast(node->graph, COUNT_TO(count), FV_INT32), shape);
}

static fv_id send_back(fv_file_node *node, fv_id dy, fv_id numbers, fv_id shape, bool repeats)
{
    const fv_attrs attrs = {.index = {.combines = repeats, .combination = FV_ADD}};
    const fv_id blank = as_vector(node, zeros(node, shape, dy));
    const fv_id places = as_vector(node, numbers);
    return RESHAPE(FV_NODE(node->graph, FV_OP_SCATTER, &attrs, blank, places, as_vector(node, dy)),
                   shape);
}

static fv_id strided_slice(fv_file_node *node)
{
    const fv_attrs attrs = {.slice = fv_tf_slice_masks(node)};
    const fv_id numbers = FV_NODE(node->graph, FV_OP_SLICE, &attrs, numbered(node, INPUT(0)),
                                  INPUT(1), INPUT(2), INPUT(3));
    return send_back(node, INPUT(4), numbers, INPUT(0), false);
}

static fv_id mirror_pad(fv_file_node *node)
{
    const fv_attrs attrs = {.extend = fv_tf_mirror(node)};
    const fv_id added = REDUCE(SUM, AS_INT64(INPUT(1)), LIST(1));
    const fv_id shape = MINUS(SHAPE_OF(INPUT(0)), added);
    const fv_id numbers =
        FV_NODE(node->graph, FV_OP_EXTEND, &attrs, numbered(node, shape), INPUT(1));
    return send_back(node, INPUT(0), numbers, shape, true);
}

const fv_rule fv_tf_move_gradient_rules[] = {
    {"BroadcastGradientArgs", .lower = broadcast_axes},
    {"DynamicStitch", .lower = stitch},
    {"ParallelDynamicStitch", .lower = stitch},
    {"ConcatOffset", concat_offset, .known = "shape_type"},
    {"ListDiff", list_difference, .known = "out_idx"},
    {"StridedSliceGrad", strided_slice,
     .known = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"},
    {"MirrorPadGrad", mirror_pad, .known = "mode"},
    {0},
};
