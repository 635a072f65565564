/* Lowers one node: its order among the others, its inputs, its rule and its names. */
#include "formats/tensorflow/body.h"
#include "ops/op.h"

#include <stdio.h>

fv_id fv_tf_both(fv_graph *graph, fv_id a, fv_id b)
{
    if (a == FV_NO_VALUE || b == FV_NO_VALUE) return a == FV_NO_VALUE ? b : a;
    return FV_NODE(graph, FV_OP_GROUP, NULL, a, b);
}

fv_id fv_tf_copy_after(fv_graph *graph, fv_id x, fv_id after)
{
    const fv_id outer = graph->after;
    if (after != FV_NO_VALUE) graph->after = after;
    const fv_id copy = FV_NODE(graph, FV_OP_IDENTITY, NULL, x);
    graph->after = outer;
    return copy;
}

fv_bytes fv_tf_joined(fv_import *import, fv_bytes first, fv_bytes second)
{
    if (!first.size || !second.size) return first.size ? first : second;
    char *text = fv_import_alloc(import, first.size + second.size, 1);
    if (!text) return (fv_bytes){0};
    memcpy(text, first.data, first.size);
    memcpy(text + first.size, second.data, second.size);
    return (fv_bytes){text, first.size + second.size};
}

fv_bytes fv_tf_full_name(const fv_tf_entry *entry)
{
    return fv_tf_joined(entry->body->model->import, entry->body->prefix, entry->name);
}

/* graph->after for the node: its branch or loop, and the nodes that it names with "^". */
static fv_id turn_of(const fv_tf_entry *entry, fv_import *import)
{
    const size_t count = entry->edge_count - entry->input_count;
    fv_id *earlier = count ? fv_import_alloc(import, count, sizeof *earlier) : NULL;
    if (!earlier) return entry->place->after;
    for (size_t i = 0; i < count; i++)
        earlier[i] = entry->edges[entry->input_count + i].source->done;
    const fv_tf_entry *first = entry->edges[entry->input_count].source;
    if (count == 1 && first->place == entry->place && first->role != FV_TF_ARGUMENT)
        return earlier[0];
    return fv_graph_node(import->graph, FV_OP_GROUP, NULL, earlier, (int32_t)count);
}

/* A reference is read where it is used, so a node that waits for others sees what they assigned. */
static fv_id value_of(const fv_tf_entry *user, size_t index, fv_graph *graph)
{
    const fv_tf_edge edge = user->edges[index];
    const fv_id variable = fv_tf_reference(user, index);
    const bool may_differ = user->edge_count > user->input_count || user->place->depth;
    if (variable != FV_NO_VALUE && may_differ) return FV_NODE(graph, FV_OP_READ, NULL, variable);
    return edge.source->outputs[edge.port];
}

static bool has_plain_type(const fv_tf_entry *entry)
{
    const int64_t code = fv_wire_int(fv_tf_attribute(entry->message, "T"), FV_TF_TYPE, 0);
    return !code || fv_tf_plain_type(code) != FV_DTYPE_NONE;
}

/* The graph's outputs are what nothing uses, less what TensorFlow's own machinery leaves over. */
static bool is_output(const fv_tf_entry *entry, const fv_graph *graph)
{
    const fv_value *value = &graph->values[entry->outputs[0]];
    if (entry->used || entry->body->prefix.size || entry->gives->depth) return false;
    if (entry->role == FV_TF_EXIT && entry->edges[0].source->gives->used) return false;
    if (entry->role == FV_TF_SWITCH || value->kind != FV_VALUE_COMPUTED) return false;
    if (fv_bytes_are(entry->type, "Identity") && entry->input_count &&
        entry->edges[0].source->role == FV_TF_SWITCH)
        return false;
    if (fv_op_is_control(value->op) && value->op != FV_OP_MERGE && value->op != FV_OP_LOOP_RESULT &&
        value->op != FV_OP_LIST_TAKE && value->op != FV_OP_LIST_SIZE)
        return false;
    return has_plain_type(entry) &&
           fv_bytes_among(entry->type, "Const Placeholder VariableV2 VarHandleOp SaveV2 RestoreV2 "
                                       "MergeSummary ScalarSummary HistogramSummary") < 0;
}

static void name_outputs(const fv_tf_entry *entry, fv_import *import)
{
    fv_graph *graph = import->graph;
    const fv_bytes stem = fv_tf_full_name(entry);
    const bool are_results = is_output(entry, graph);
    for (size_t port = 0; port < entry->output_count && fv_import_ok(import); port++) {
        char number[24];
        snprintf(number, sizeof number, ":%zu", port);
        const fv_bytes name = fv_tf_joined(import, stem, fv_bytes_of(port ? number : ""));
        const fv_id id = entry->outputs[port];
        const bool is_spare = port && (graph->values[id].op == FV_OP_UNSUPPORTED ||
                                       fv_bytes_start_with(entry->type, "FusedBatchNorm") ||
                                       entry->role == FV_TF_MERGE);
        if (are_results && !is_spare)
            fv_graph_output(graph, id, fv_bytes_start(name), name.size);
        else if (!entry->body->prefix.size ||
                 fv_graph_find(graph, fv_bytes_start(name), name.size) == FV_NO_VALUE)
            fv_graph_name(graph, id, fv_bytes_start(name), name.size);
    }
}

static void take_inputs(fv_file_node *node, const fv_tf_entry *entry)
{
    node->graph->after = entry->place->after;
    for (size_t i = 0; i < entry->edge_count; i++) {
        if (entry->edges[i].source->outputs) continue;
        fv_node_decline(node, "in a cycle");
        return;
    }
    node->graph->after = turn_of(entry, node->import);
    for (size_t i = 0; i < entry->input_count; i++)
        node->inputs[i] = value_of(entry, i, node->graph);
}

static void apply_rule(fv_file_node *node, fv_tf_entry *entry)
{
    bool misread = false;
    entry->message.damaged = &misread;
    const fv_id turn = node->graph->after;
    fv_node_lower(node);
    node->graph->after = turn;
    entry->message.damaged = &node->import->damaged;
    if (!misread) return;
    fv_node_decline(node, "with an attribute that is damaged or of the wrong kind");
    fv_node_lower(node);
}

void fv_tf_entry_lower(fv_tf_entry *entry)
{
    fv_import *import = entry->body->model->import;
    fv_graph *graph = import->graph;
    fv_file_node node;
    if (!fv_node_begin(&node, import, entry->input_count, entry->output_count)) return;
    node.type = entry->type;
    node.details = entry;
    node.rule = fv_rule_find(fv_tf_tables, node.type);
    fv_tf_check_attributes(&node);
    if (!node.rule) node.rule = fv_tf_function_rule(entry->body->model, node.type);
    if (entry->refusal) fv_node_decline(&node, "%s", entry->refusal);
    take_inputs(&node, entry);
    apply_rule(&node, entry);
    if (!fv_import_ok(import)) return;

    entry->outputs = node.outputs;
    fv_tf_declare_halves(entry, graph);
    if (entry->done == FV_NO_VALUE) entry->done = node.outputs[0];
    const fv_value *result = &graph->values[node.outputs[0]];
    if (result->kind == FV_VALUE_COMPUTED && result->op == FV_OP_ASSIGN &&
        fv_tf_reference(entry, 0) != FV_NO_VALUE)
        entry->references[0] = fv_tf_copy_after(graph, result->inputs[0], node.outputs[0]);
    name_outputs(entry, import);
}
