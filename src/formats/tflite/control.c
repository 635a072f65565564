/* Operators that run other subgraphs. */
#include "graph/control.h"

#include "formats/tflite/tflite.h"

enum { IF_THEN, IF_ELSE };
enum { WHILE_CONDITION, WHILE_BODY };

static bool run(fv_file_node *node, int field, const fv_id *arguments, int32_t count,
                fv_id *results, int32_t result_count)
{
    const int32_t subgraph = fv_flat_int(fv_tflite_options(node), field, 0);
    return fv_tflite_run(node, subgraph, arguments, count, results, result_count);
}

static fv_id branch(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int32_t count = node->output_count;
    fv_id *results = fv_import_alloc(node->import, 2 * (size_t)count, sizeof *results);
    if (!results || !node->input_count) return fv_node_decline(node, "with no condition");
    const fv_id outer = graph->after, no = fv_graph_when(graph, node->inputs[0], false);
    graph->after = fv_graph_when(graph, node->inputs[0], true);
    run(node, IF_THEN, node->inputs + 1, node->input_count - 1, results, count);
    graph->after = no;
    const bool read =
        run(node, IF_ELSE, node->inputs + 1, node->input_count - 1, results + count, count);
    graph->after = outer;
    for (int32_t i = 0; read && i < count; i++)
        node->outputs[i] = FV_NODE(graph, FV_OP_MERGE, NULL, results[i], results[count + i]);
    return node->outputs[0];
}

static fv_id loop(fv_file_node *node)
{
    fv_graph *graph = node->graph;
    const int32_t count = node->output_count;
    if (node->input_count != count) return fv_node_decline(node, "with outputs unlike its inputs");
    fv_id *states = fv_import_alloc(node->import, 2 * (size_t)count, sizeof *states), condition;
    if (!states) return FV_NO_VALUE;
    const fv_id outer = graph->after, token = fv_graph_loop(graph);
    for (int32_t i = 0; i < count; i++)
        states[i] = fv_graph_loop_state(graph, token, node->inputs[i]);
    graph->after = token;
    if (!run(node, WHILE_CONDITION, states, count, &condition, 1)) return FV_NO_VALUE;
    graph->after = fv_graph_when(graph, condition, true);
    if (!run(node, WHILE_BODY, states, count, states + count, count)) return FV_NO_VALUE;
    for (int32_t i = 0; i < count; i++) fv_graph_loop_next(graph, states[i], states[count + i]);
    graph->after = outer;
    const fv_id end = fv_graph_loop_end(graph, token, condition, FV_NO_VALUE);
    for (int32_t i = 0; i < count; i++)
        node->outputs[i] = fv_graph_loop_result(graph, end, states[i]);
    return node->outputs[0];
}

const fv_rule fv_tflite_control_rules[] = {
    {"IF", .lower = branch},
    {"WHILE", .lower = loop},
    {0},
};
