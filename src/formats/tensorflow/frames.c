/* TensorFlow 1's control flow: Switch and Merge, and the loops that they make with Enter, LoopCond,
 * NextIteration and Exit. */
#include "formats/tensorflow/body.h"

static fv_id pass_reference(fv_file_node *node)
{
    fv_tf_entry *entry = fv_tf_entry_of(node);
    const fv_id variable = fv_tf_reference(entry, 0);
    if (variable != FV_NO_VALUE)
        entry->done = entry->references[0] = FV_NODE(node->graph, FV_OP_IDENTITY, NULL, variable);
    return fv_node_input(node, 0);
}

static fv_id enter(fv_file_node *node)
{
    const bool is_constant = fv_tf_flag(fv_tf_message(node), "is_constant", false);
    return is_constant ? pass_reference(node) : fv_node_input(node, 0);
}

/* All the switches of one predicate share its tokens. */
static fv_id side_of(fv_file_node *node, int side)
{
    fv_graph *graph = node->graph;
    const fv_tf_entry *entry = fv_tf_entry_of(node);
    const fv_tf_edge predicate = entry->edges[1];
    if (predicate.port || entry->edge_count > 2 || predicate.source->place != entry->place)
        return fv_graph_when(graph, node->inputs[1], side);
    fv_id *kept = &predicate.source->when[side];
    if (*kept == FV_NO_VALUE) *kept = fv_graph_when(graph, node->inputs[1], side);
    return *kept;
}

static fv_id branch(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    fv_tf_entry *entry = fv_tf_entry_of(node);
    if (node->input_count != 2) return fv_node_decline(node, "without a predicate");
    const fv_id variable = fv_tf_reference(entry, 0);
    for (int side = 0; side < 2; side++) {
        const fv_id taken = side_of(node, side);
        node->outputs[side] = fv_tf_copy_after(graph, node->inputs[0], taken);
        if (variable != FV_NO_VALUE)
            entry->references[side] = fv_tf_copy_after(graph, variable, taken);
    }
    entry->done =
        fv_tf_both(graph, variable == FV_NO_VALUE ? node->inputs[0] : variable, node->inputs[1]);
    return node->outputs[0];
}

static fv_id loop_state(fv_file_node *node)
{
    const fv_tf_entry *entry = fv_tf_entry_of(node);
    const fv_tf_frame *frame = entry->place;
    if (!frame->depth || !frame->condition || entry->repeats->place != frame ||
        node->input_count != 1 || entry->edges[0].source->role != FV_TF_ENTER)
        return fv_node_decline(node, "in a loop that lacks an Enter or a LoopCond");
    node->graph->after = frame->after;
    return fv_graph_loop_state(node->graph, frame->after, node->inputs[0]);
}

static fv_id merge(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    if (fv_tf_entry_of(node)->repeats) return loop_state(node);
    if (!node->input_count) return fv_node_decline(node, "without inputs");
    const fv_id merged = fv_graph_node(graph, FV_OP_MERGE, NULL, node->inputs, node->input_count);
    for (int32_t i = 0; i < node->input_count; i++)
        node->inputs[i] = fv_tf_copy_after(graph, fv_tf_int32(graph, i), node->inputs[i]);
    node->outputs[1] = fv_graph_node(graph, FV_OP_MERGE, NULL, node->inputs, node->input_count);
    return merged;
}

static fv_id leave(fv_file_node *node)
{
    const fv_tf_edge edge = fv_tf_entry_of(node)->edges[0];
    const fv_tf_entry *gate = edge.source;
    const fv_tf_frame *frame = gate->gives;
    node->input_count = 0; /* what stands in for a refused Exit is outside the loop too */
    if (frame->end == FV_NO_VALUE || gate->role != FV_TF_SWITCH || edge.port ||
        gate->input_count != 2 || gate->edges[1].source != frame->condition ||
        !gate->edges[0].source->outputs)
        return fv_node_decline(node, "that does not follow a Switch on its loop's condition");
    const fv_tf_edge data = gate->edges[0];
    return fv_graph_loop_result(node->graph, frame->end, data.source->outputs[data.port]);
}

/* The loop is alive when its variables are, and the condition needs this one anyway. */
void fv_tf_frame_begin(fv_tf_frame *frame, fv_graph *graph)
{
    graph->after = frame->entry.place->after;
    if (!frame->condition) return;
    const fv_tf_entry *origin = frame->condition->origin;
    if (origin && origin->outputs) graph->after = origin->outputs[0];
    frame->after = fv_graph_loop(graph);
}

void fv_tf_frame_end(fv_tf_frame *frame, fv_graph *graph)
{
    if (frame->after == FV_NO_VALUE || !frame->condition->outputs) return;
    for (const fv_tf_entry *at = frame->first_member; at; at = at->next_member)
        if (at->repeats && at->outputs && at->repeats->outputs &&
            graph->values[at->outputs[0]].op == FV_OP_LOOP_STATE)
            fv_graph_loop_next(graph, at->outputs[0], at->repeats->outputs[0]);
    graph->after = graph->values[frame->after].after;
    frame->end = fv_graph_loop_end(graph, frame->after, frame->condition->outputs[0], FV_NO_VALUE);
}

#define ENTER enter, .known = "frame_name is_constant parallel_iterations"

const fv_rule fv_tf_frame_rules[] = {
    {"Switch", .lower = branch},
    {"RefSwitch", .lower = branch},
    {"Merge", .lower = merge},
    {"RefMerge", .lower = merge},
    {"Enter", ENTER},
    {"RefEnter", ENTER},
    {"LoopCond", .op = FV_OP_IDENTITY},
    {"NextIteration", .op = FV_OP_IDENTITY},
    {"Exit", .lower = leave},
    {"RefIdentity", .lower = pass_reference},
    {0},
};
