/* Lowerings of operators that pick or repeat elements. */
#include "formats/lower/picks.h"

#include "formats/lower/shorthand.h"

fv_id fv_lower_rank(fv_file_node *node, fv_id x)
{
    const int32_t rank = fv_node_rank(node, x);
    return rank >= 0 ? LIST(rank) : SHAPE_OF(SHAPE_OF(x));
}

static fv_id as_scalar(fv_file_node *node, fv_id x)
{
    return RESHAPE(x, fv_graph_ints(node->graph, (const int64_t[]){0}, 0));
}

fv_id fv_lower_tile(fv_file_node *node)
{
    return fv_lower_repeat(node, AS_INT64(INPUT(1)));
}

fv_id fv_lower_repeat(fv_file_node *node, fv_id repeats)
{
    const fv_id shape = SHAPE_OF(INPUT(0));
    const fv_id after = MINUS(TIMES(shape, repeats), shape);
    const fv_id amounts = PLAIN(CONCAT, MINUS(shape, shape), after);
    return FV_NODE(node->graph, FV_OP_EXTEND, &(fv_attrs){.extend = FV_BORDER_WRAP}, INPUT(0),
                   amounts);
}

fv_id fv_lower_fill(fv_file_node *node)
{
    const fv_id filled = PLAIN(EXPAND, as_scalar(node, INPUT(1)), INPUT(0));
    fv_node_set_rank(node, filled, fv_node_length(node, INPUT(0)));
    return filled;
}

fv_id fv_lower_filled_like(fv_file_node *node, float value, fv_dtype dtype)
{
    const fv_id number = NUMBER(value);
    const fv_id typed =
        dtype ? fv_lower_cast(node->graph, number, dtype) : PLAIN(CAST_LIKE, number, INPUT(0));
    const fv_id filled = PLAIN(EXPAND, typed, SHAPE_OF(INPUT(0)));
    fv_node_set_rank(node, filled, fv_node_rank(node, INPUT(0)));
    return filled;
}

/* Nothing but the shape of the tensor between is ever worked out, unless it is small. */
fv_id fv_lower_broadcast_shape(fv_file_node *node)
{
    const fv_id both = PLAIN(EXPAND, PLAIN(EXPAND, NUMBER(0), INPUT(0)), INPUT(1));
    return PLAIN(CAST_LIKE, SHAPE_OF(both), INPUT(0));
}

static bool is_one_integer(const fv_file_node *node, fv_id value, int32_t most_rank,
                           int64_t *number)
{
    fv_view stored;
    if (!fv_node_stored(node, value, &stored) || stored.shape.rank > most_rank ||
        fv_shape_elements(&stored.shape) != 1 || fv_dtype_is_float(stored.dtype))
        return false;
    *number = fv_view_get_int(&stored, 0);
    return true;
}

fv_id fv_lower_gather(fv_file_node *node, fv_index_attrs attrs, fv_id axis)
{
    int64_t index, along = attrs.axis;
    const bool is_known = axis == FV_NO_VALUE || is_one_integer(node, axis, 1, &along);
    if (is_known && !attrs.batch_axes && is_one_integer(node, INPUT(1), 0, &index) &&
        (index >= 0 || attrs.wraps))
        return fv_lower_pick(node->graph, INPUT(0), along, index); /* other passes know slices */
    return FV_NODE(node->graph, FV_OP_GATHER, &(fv_attrs){.index = attrs}, INPUT(0), INPUT(1),
                   axis);
}

/* The vector, shaped to be broadcast along one axis of x. */
static fv_id along(fv_file_node *node, fv_id vector, int64_t axis, fv_id x)
{
    const fv_id ones = PLAIN(EXPAND, LIST(1), fv_lower_rank(node, x));
    const fv_id onward = fv_lower_range(node->graph, ones, 0, axis, FV_TO_THE_END);
    const fv_id after = fv_lower_range(node->graph, onward, 0, 1, FV_TO_THE_END);
    return RESHAPE(vector, PLAIN(CONCAT, LIST(-1), after));
}

fv_id fv_lower_one_hot(fv_file_node *node, fv_id indices, fv_id depth, fv_id on, fv_id off,
                       int64_t axis)
{
    const fv_id spread = PLAIN(UNSQUEEZE, AS_INT64(indices), LIST(axis));
    const fv_id classes = along(node, COUNT_TO(AS_INT64(depth)), axis, spread);
    const fv_id hits = COMBINE(EQUAL, spread, classes), yes = as_scalar(node, on);
    return PLAIN(SELECT, hits, yes, as_scalar(node, off));
}

static fv_id count_along(fv_file_node *node, fv_id x, int64_t axis)
{
    return COUNT_TO(fv_lower_pick(node->graph, SHAPE_OF(x), 0, axis));
}

fv_id fv_lower_diagonals(fv_file_node *node, fv_id x)
{
    const fv_id rows = PLAIN(UNSQUEEZE, count_along(node, x, -2), LIST(1));
    return MINUS(count_along(node, x, -1), rows);
}

fv_id fv_lower_reverse_sequence(fv_file_node *node, int64_t axis, int64_t batch_axis)
{
    const fv_id x = INPUT(0), times = along(node, count_along(node, x, axis), axis, x);
    const fv_id last = along(node, MINUS(AS_INT64(INPUT(1)), LIST(1)), batch_axis, x);
    const fv_id mirrored = MINUS(last, times);
    const fv_id sources = PLAIN(SELECT, COMBINE(LESS, last, times), times, mirrored);
    const fv_attrs attrs = {
        .index = {.kind = FV_INDEX_ELEMENTS, .axis = fv_node_narrow(node, axis)}};
    return FV_NODE(node->graph, FV_OP_GATHER, &attrs, x, PLAIN(EXPAND, sources, SHAPE_OF(x)));
}

fv_id fv_lower_scatter_sums(fv_file_node *node)
{
    const fv_attrs attrs = {.index = {.kind = FV_INDEX_TUPLES, .combines = true}};
    const fv_id zeros = PLAIN(EXPAND, PLAIN(CAST_LIKE, NUMBER(0), INPUT(1)), INPUT(2));
    return FV_NODE(node->graph, FV_OP_SCATTER, &attrs, zeros, INPUT(0), INPUT(1));
}

fv_id fv_lower_sparse_to_dense(fv_file_node *node)
{
    const fv_attrs attrs = {.index.kind = FV_INDEX_TUPLES};
    const fv_id blank = PLAIN(EXPAND, as_scalar(node, INPUT(3)), INPUT(1));
    const fv_id tuples = RESHAPE(INPUT(0), PLAIN(CONCAT, LIST(-1), SHAPE_OF(INPUT(1))));
    return FV_NODE(node->graph, FV_OP_SCATTER, &attrs, blank, tuples, INPUT(2));
}

fv_id fv_lower_segments(fv_file_node *node)
{
    const fv_binary_kind kind = node->rule->attrs.binary.kind;
    const fv_attrs attrs = {
        .index = {.drops_negative = true, .combines = true, .combination = kind}};
    const fv_id x = INPUT(0), count = RESHAPE(AS_INT64(INPUT(2)), LIST(1));
    const fv_id item = fv_lower_between(node->graph, SHAPE_OF(x), 0, fv_lower_rank(node, INPUT(1)),
                                        LIST(FV_TO_THE_END));
    const fv_id start = PLAIN(CAST_LIKE, NUMBER(kind == FV_MULTIPLY), x);
    const fv_id blank = PLAIN(EXPAND, start, PLAIN(CONCAT, count, item));
    return FV_NODE(node->graph, FV_OP_SCATTER, &attrs, blank, INPUT(1), x);
}

/* The third input has rows for the axes of the block, and a pad wants them for all. */
static fv_id for_every_axis(fv_file_node *node)
{
    const fv_id given = AS_INT64(INPUT(2)), rows = fv_lower_dimensions(node->graph, given, 0, 1);
    const fv_id after = MINUS(MINUS(fv_lower_rank(node, INPUT(0)), rows), LIST(1));
    return PLAIN(PAD, given, PLAIN(CONCAT, LIST(1, 0), after, LIST(0)));
}

fv_id fv_lower_space_to_batch(fv_file_node *node)
{
    return PLAIN(SPACE_TO_BATCH, PLAIN(PAD, INPUT(0), for_every_axis(node)), INPUT(1));
}

fv_id fv_lower_batch_to_space(fv_file_node *node)
{
    const fv_id amounts = APPLY(NEGATE, for_every_axis(node));
    return PLAIN(PAD, PLAIN(BATCH_TO_SPACE, INPUT(0), INPUT(1)), amounts);
}
