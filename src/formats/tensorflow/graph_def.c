/* Puts the nodes in running order. Inputs that only order ("^name") are left out, as none of our
 * operators has an effect but its result. */
#include "formats/readers/text.h"
#include "formats/tensorflow/tensorflow.h"

#include <stdio.h>

enum { GRAPH_NODE = 1, PORT_TEXT = 16 };

typedef struct entry {
    fv_wire message;
    fv_wire unvisited; /* the part of the message with the inputs that the search has yet to see */
    struct entry *waiting; /* the node that the search came from */
    fv_id *outputs;        /* once lowered */
    size_t output_count;
    bool reached, used;
} entry;

typedef struct graph_def {
    fv_import *import;
    fv_names names;
    entry *entries;
    size_t count;
} graph_def;

typedef struct edge {
    entry *source;
    size_t port;
    bool only_orders;
} edge;

/* Takes the next "name", "name:port" or "^name". False at the end, or after a failure. */
static bool next_edge(const graph_def *g, fv_wire *message, edge *e)
{
    fv_wire input;
    if (!fv_import_ok(g->import) || !fv_wire_next_child(message, FV_TF_INPUT, &input)) return false;
    *e = (edge){.only_orders = fv_bytes_start_with(input.bytes, "^")};
    fv_bytes name = fv_bytes_from(input.bytes, e->only_orders);
    const char *colon = memrchr(fv_bytes_start(name), ':', name.size);
    const size_t length = colon ? (size_t)(colon - name.data) : 0;
    int64_t port;
    if (colon && fv_text_to_int(fv_bytes_from(name, length + 1), &port) && port >= 0) {
        e->port = (size_t)port;
        name.size = length;
    }
    const int32_t index = fv_names_get(&g->names, fv_bytes_start(name), name.size);
    if (index >= 0)
        e->source = &g->entries[index];
    else
        fv_import_damaged(g->import, "it uses a node '%.*s' that it does not have", FV_QUOTE(name));
    return index >= 0;
}

static void list_nodes(graph_def *g)
{
    fv_wire file = fv_import_message(g->import);
    g->entries =
        fv_import_alloc(g->import, fv_wire_count_children(file, GRAPH_NODE), sizeof *g->entries);
    for (fv_wire node; fv_import_ok(g->import) && fv_wire_next_child(&file, GRAPH_NODE, &node);) {
        const fv_bytes name = fv_wire_bytes(node, FV_TF_NAME);
        if (fv_names_get(&g->names, fv_bytes_start(name), name.size) >= 0)
            fv_import_damaged(g->import, "it has two nodes named '%.*s'", FV_QUOTE(name));
        if (!fv_names_set(&g->names, fv_bytes_start(name), name.size, (int32_t)g->count))
            fv_import_out_of_memory(g->import);
        const int64_t stated = fv_tf_int(node, "num_split", fv_tf_int(node, "num", 1));
        g->entries[g->count++] =
            (entry){.message = node, .unvisited = node, .output_count = (size_t)fv_max(stated, 1)};
    }
}

/* Most nodes do not say how many results they have, but their users do. */
static void note_uses(const graph_def *g)
{
    for (size_t i = 0; i < g->count; i++) {
        fv_wire message = g->entries[i].message;
        for (edge e; next_edge(g, &message, &e);) {
            e.source->used = true;
            if (e.port >= e.source->output_count) e.source->output_count = e.port + 1;
        }
    }
}

static void name_outputs(fv_import *import, const entry *node, bool are_results)
{
    const fv_bytes name = fv_wire_bytes(node->message, FV_TF_NAME);
    for (size_t port = 0; port < node->output_count; port++) {
        char *text = fv_import_alloc(import, name.size + PORT_TEXT, 1);
        if (!text) return;
        memcpy(text, fv_bytes_start(name), name.size);
        const int more = port ? snprintf(text + name.size, PORT_TEXT, ":%d", (int)port) : 0;
        (are_results ? fv_graph_output : fv_graph_name)(import->graph, node->outputs[port], text,
                                                        name.size + (size_t)more);
    }
}

static void lower(const graph_def *g, entry *at)
{
    fv_file_node node;
    fv_wire message = at->message;
    if (!fv_node_begin(&node, g->import, fv_wire_count_children(message, FV_TF_INPUT),
                       at->output_count))
        return;
    node.type = fv_wire_bytes(message, FV_TF_OP);
    node.rule = fv_rule_find(fv_tf_tables, node.type);
    node.details = &at->message;
    fv_tf_check_attributes(&node);
    node.input_count = 0;
    for (edge e; next_edge(g, &message, &e);) {
        if (e.only_orders) continue;
        if (!e.source->outputs) fv_node_decline(&node, "in a loop");
        if (e.source->outputs) node.inputs[node.input_count++] = e.source->outputs[e.port];
    }
    fv_node_lower(&node);
    at->outputs = node.outputs;
    const bool computes = fv_bytes_among(node.type, "Const Placeholder NoOp Assert") < 0;
    name_outputs(g->import, at, computes && !at->used);
}

/* Depth first, with the way back kept in the entries: a graph may be deeper than the C stack. */
static void lower_with_inputs(const graph_def *g, entry *at)
{
    at->reached = true;
    while (at && fv_import_ok(g->import)) {
        edge e;
        if (!next_edge(g, &at->unvisited, &e)) {
            lower(g, at);
            at = at->waiting;
        } else if (!e.only_orders && !e.source->reached) {
            e.source->reached = true;
            e.source->waiting = at;
            at = e.source;
        }
    }
}

void fv_import_tensorflow(fv_import *import)
{
    graph_def g = {.import = import};
    list_nodes(&g);
    note_uses(&g);
    for (size_t i = 0; i < g.count; i++)
        if (!g.entries[i].reached) lower_with_inputs(&g, &g.entries[i]);
    fv_names_free(&g.names);
}
