/* Cuts a tensor's rows into a list's items, whose number only a run may know. */
#include "formats/lower/loops.h"
#include "formats/tensorflow/body.h"

static fv_id split(fv_graph *graph, fv_id list, fv_id x, fv_id lengths)
{
    lengths = fv_lower_cast(graph, lengths, FV_INT64);
    const fv_id count = fv_lower_length(graph, lengths, 0), zero = fv_lower_int(graph, 0);
    fv_counted_loop loop = fv_loop_begin(graph);
    const fv_id start = fv_loop_state(&loop, zero), items = fv_loop_state(&loop, list);
    fv_loop_enter(&loop, count, FV_NO_VALUE);
    const fv_id at = FV_NODE(graph, FV_OP_UNSQUEEZE, NULL, loop.index, zero);
    const fv_id next = fv_graph_binary(graph, FV_ADD, at, fv_lower_int(graph, 1));
    const fv_id length = FV_NODE(graph, FV_OP_SLICE, NULL, lengths, at, next);
    const fv_id stop = fv_graph_binary(graph, FV_ADD, start, length);
    const fv_id item = FV_NODE(graph, FV_OP_SLICE, NULL, x, start, stop);
    fv_graph_loop_next(graph, start, stop);
    fv_graph_loop_next(graph, items, FV_NODE(graph, FV_OP_LIST_PUT, NULL, items, loop.index, item));
    fv_loop_leave(&loop);

    const fv_id total = fv_loop_result(&loop, start), result = fv_loop_result(&loop, items);
    const fv_id whole = fv_graph_binary(graph, FV_EQUAL, total, fv_lower_length(graph, x, 0));
    return fv_tf_copy_after(graph, result, FV_NODE(graph, FV_OP_ASSERT, NULL, whole));
}

static fv_id into_array(fv_file_node *node)
{
    if (node->input_count != 4) return fv_node_decline(node, "without its four inputs");
    return split(node->graph, node->inputs[3], node->inputs[1], node->inputs[2]);
}

static fv_id into_list(fv_file_node *node)
{
    const fv_id list = FV_NODE(node->graph, FV_OP_LIST, NULL, fv_tf_int32(node->graph, 0));
    return split(node->graph, list, fv_node_input(node, 0), fv_node_input(node, 2));
}

const fv_rule fv_tf_list_split_rules[] = {
    {"TensorArraySplitV3", .lower = into_array},
    {"TensorListSplit", into_list, .known = "element_dtype shape_type"},
    {0},
};
