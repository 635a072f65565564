/* Sequences of tensors, as lists. They cannot be fed or fetched. */
#include "formats/lower/loops.h"
#include "formats/onnx/onnx.h"

static fv_id put(fv_graph *graph, fv_id list, fv_id index, fv_id item)
{
    return FV_NODE(graph, FV_OP_LIST_PUT, NULL, list, index, item);
}

static fv_id take(fv_graph *graph, fv_id list, fv_id index)
{
    return FV_NODE(graph, FV_OP_LIST_TAKE, NULL, list, index);
}

/* A loop that makes a list, one item on each pass. */
typedef struct filling {
    fv_counted_loop loop;
    fv_id list;
} filling;

static filling begin_list(fv_graph *graph, fv_id count)
{
    const fv_id empty = fv_lower_empty_list(graph, FV_NO_VALUE);
    filling f = {.loop = fv_loop_begin(graph)};
    f.list = fv_loop_state(&f.loop, empty);
    fv_loop_enter(&f.loop, count, FV_NO_VALUE);
    return f;
}

static fv_id end_list(filling *f, fv_id index, fv_id item)
{
    fv_graph *graph = f->loop.graph;
    fv_graph_loop_next(graph, f->list, put(graph, f->list, index, item));
    fv_loop_leave(&f->loop);
    return fv_loop_result(&f->loop, f->list);
}

static fv_id construct(fv_file_node *node)
{
    fv_id list = fv_lower_empty_list(node->graph, FV_NO_VALUE);
    for (int32_t i = 0; i < node->input_count; i++)
        list = put(node->graph, list, fv_lower_index(node->graph, i), node->inputs[i]);
    return list;
}

static fv_id length(fv_file_node *node)
{
    return fv_lower_list_size(node->graph, fv_node_input(node, 0));
}

static fv_id at(fv_file_node *node)
{
    const fv_id index = fv_lower_as_index(node->graph, fv_node_input(node, 1));
    return take(node->graph, fv_node_input(node, 0), index);
}

/* A position from -size to `last` as an index from the start. Any other fails the run. */
static fv_id checked_position(fv_graph *graph, fv_id position, fv_id size, fv_id last)
{
    const fv_id zero = fv_lower_index(graph, 0), given = fv_lower_as_index(graph, position);
    const fv_id negative = fv_graph_binary(graph, FV_LESS, given, zero);
    const fv_id index = FV_NODE(graph, FV_OP_SELECT, NULL, negative,
                                fv_graph_binary(graph, FV_ADD, given, size), given);
    const fv_id one = fv_lower_index(graph, 1), end = fv_graph_binary(graph, FV_ADD, last, one);
    return FV_NODE(graph, FV_OP_GATHER, NULL, FV_NODE(graph, FV_OP_RANGE, NULL, zero, end, one),
                   index);
}

static fv_id skipping(fv_graph *graph, fv_id index, fv_id gap)
{
    const fv_id past = fv_graph_binary(graph, FV_LESS_EQUAL, gap, index);
    return fv_graph_binary(graph, FV_ADD, index, fv_lower_cast(graph, past, FV_INT64));
}

static fv_id insert(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id list = fv_node_input(node, 0), item = fv_node_input(node, 1), size = length(node);
    if (fv_node_input(node, 2) == FV_NO_VALUE) return put(graph, list, size, item);
    const fv_id gap = checked_position(graph, node->inputs[2], size, size);
    filling f = begin_list(graph, size);
    const fv_id kept = take(graph, list, f.loop.index);
    return put(graph, end_list(&f, skipping(graph, f.loop.index, gap), kept), gap, item);
}

static fv_id erase(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const fv_id size = length(node), position = fv_node_input(node, 1);
    const fv_id last = fv_graph_binary(graph, FV_SUBTRACT, size, fv_lower_index(graph, 1));
    const fv_id gap =
        checked_position(graph, position == FV_NO_VALUE ? last : position, size, last);
    filling f = begin_list(graph, last);
    return end_list(&f, f.loop.index,
                    take(graph, fv_node_input(node, 0), skipping(graph, f.loop.index, gap)));
}

/* Where the parts end: `sizes` is a list of them, or one for all, which the last may overshoot. */
static fv_id ends_of_parts(fv_file_node *node, fv_id sizes, fv_id total)
{
    fv_graph *graph = node->graph;
    const fv_id wide = fv_lower_cast(graph, sizes, FV_INT64), outer = graph->after;
    const fv_id shape = fv_lower_dimensions(graph, sizes, 0, FV_TO_THE_END);
    const fv_id rank = fv_lower_length(graph, shape, 0), is_one = fv_graph_when(graph, rank, false);
    graph->after = fv_graph_when(graph, rank, true);
    const fv_id listed = FV_NODE(graph, FV_OP_SCAN, NULL, wide, fv_lower_index(graph, 0));
    graph->after = is_one;
    const fv_id even =
        FV_NODE(graph, FV_OP_RANGE, NULL, wide, fv_graph_binary(graph, FV_ADD, total, wide), wide);
    graph->after = outer;
    return FV_NODE(graph, FV_OP_MERGE, NULL, listed, even);
}

static fv_id split(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int64_t axis = fv_onnx_int(node, "axis", 0);
    const fv_id x = fv_node_input(node, 0), sizes = fv_node_input(node, 1);
    const fv_id total = fv_lower_length(graph, x, axis);
    if (sizes == FV_NO_VALUE) {
        filling f = begin_list(graph, total);
        fv_id index = f.loop.index;
        if (fv_onnx_int(node, "keepdims", 1))
            index = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, index, fv_lower_int(graph, 0));
        return end_list(&f, f.loop.index, fv_lower_take(node, x, index, axis));
    }
    const fv_id ends = ends_of_parts(node, sizes, total), first = fv_lower_int(graph, 0);
    const fv_id starts = FV_NODE(graph, FV_OP_CONCAT, NULL, first, ends);
    filling f = begin_list(graph, fv_lower_length(graph, ends, 0));
    const fv_id index = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, f.loop.index, first);
    const fv_id start = fv_lower_take(node, starts, index, 0),
                end = fv_lower_take(node, ends, index, 0);
    return end_list(&f, f.loop.index, fv_lower_between(graph, x, axis, start, end));
}

static fv_id join(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int64_t axis = fv_onnx_int(node, "axis", 0);
    const fv_attrs attrs = {.take_joins = !fv_onnx_int(node, "new_axis", 0)};
    fv_id list = fv_node_input(node, 0);
    if (attrs.take_joins && axis) {
        filling f = begin_list(graph, length(node));
        const fv_id item = take(graph, list, f.loop.index);
        list = end_list(&f, f.loop.index, fv_lower_axis_to_front(graph, item, axis));
    }
    return fv_lower_front_to_axis(graph, FV_NODE(graph, FV_OP_LIST_TAKE, &attrs, list), axis);
}

const fv_rule fv_onnx_sequence_rules[] = {
    {"SequenceEmpty", construct, .known = "dtype"},
    {"SequenceConstruct", .lower = construct},
    {"SequenceLength", .lower = length},
    {"SequenceAt", .lower = at},
    {"SequenceInsert", .lower = insert},
    {"SequenceErase", .lower = erase},
    {"SplitToSequence", split, .known = "axis keepdims"},
    {"ConcatFromSequence", join, .known = "axis new_axis"},
    {0},
};
