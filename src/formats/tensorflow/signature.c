#include "formats/tensorflow/signature.h"

#include <stdlib.h>

enum { META_SIGNATURE = 5, SIGNATURE_INPUT = 1, SIGNATURE_OUTPUT = 2 };
enum { TENSOR_NAME = 1, TENSOR_TYPE = 2, TENSOR_SHAPE = 3 };

typedef struct fv_tf_port {
    fv_stored stored; /* named by its key */
    fv_tf_edge edge;
} fv_tf_port;

/* "serving_default", or else the first by name that is not TensorFlow's own. */
static fv_wire serving_signature(fv_wire meta)
{
    fv_wire best = {.damaged = meta.damaged};
    fv_bytes least = {0};
    for (fv_wire entry; fv_wire_next_child(&meta, META_SIGNATURE, &entry);) {
        const fv_bytes key = fv_wire_bytes(entry, FV_TF_KEY);
        if (fv_bytes_are(key, "serving_default")) return fv_wire_child(entry, FV_TF_VALUE);
        if (fv_bytes_start_with(key, "__") || (least.data && fv_bytes_compare(key, least) > 0))
            continue;
        least = key;
        best = fv_wire_child(entry, FV_TF_VALUE);
    }
    return best;
}

static int by_key(const void *a, const void *b)
{
    return fv_bytes_compare(((const fv_tf_port *)a)->stored.name,
                            ((const fv_tf_port *)b)->stored.name);
}

/* A map has no order, so these are sorted. */
static fv_tf_ports read_ports(const fv_tf_body *body, fv_wire signature, uint32_t field)
{
    fv_import *import = body->model->import;
    fv_tf_ports ports = {.items = fv_import_alloc(import, fv_wire_count_children(signature, field),
                                                  sizeof *ports.items)};
    for (fv_wire entry; fv_import_ok(import) && fv_wire_next_child(&signature, field, &entry);) {
        const fv_wire tensor = fv_wire_child(entry, FV_TF_VALUE);
        const fv_wire shape = fv_wire_child(tensor, TENSOR_SHAPE);
        const fv_bytes name = fv_wire_bytes(tensor, TENSOR_NAME);
        fv_stored stored = {.name = fv_wire_bytes(entry, FV_TF_KEY),
                            .dtype = fv_tf_plain_type(fv_wire_int(tensor, TENSOR_TYPE, 0))};
        if (!shape.bytes.data || !fv_tf_shape(import, stored.name, shape, &stored.shape))
            stored.shape.rank = -1;
        if (name.size && stored.dtype != FV_DTYPE_NONE)
            ports.items[ports.count++] = (fv_tf_port){stored, fv_tf_body_find(body, name)};
        else
            ports.is_partial = true;
    }
    if (ports.count) qsort(ports.items, ports.count, sizeof *ports.items, by_key);
    return ports;
}

fv_tf_signature fv_tf_signature_read(const fv_tf_body *body, fv_wire meta)
{
    const fv_wire signature = serving_signature(meta);
    const fv_tf_ports inputs = read_ports(body, signature, SIGNATURE_INPUT);
    return (fv_tf_signature){inputs, read_ports(body, signature, SIGNATURE_OUTPUT)};
}

/* Where a key is also some node's name, "key:0" goes on meaning the node. */
static void list_ports(fv_import *import, const fv_tf_ports *ports)
{
    fv_graph *graph = import->graph;
    for (size_t i = 0; i < ports->count; i++) {
        const fv_tf_port *port = &ports->items[i];
        const fv_bytes key = port->stored.name;
        const fv_bytes numbered = fv_tf_joined(import, key, fv_bytes_of(":0"));
        const fv_id value = port->edge.source->outputs[port->edge.port];
        const fv_id node = fv_graph_find(graph, fv_bytes_start(numbered), numbered.size);
        if (node != FV_NO_VALUE) fv_graph_name(graph, node, numbered.data, numbered.size);
        fv_import_declare(import, value, port->stored.dtype, &port->stored.shape);
        fv_graph_output(graph, value, fv_bytes_start(key), key.size);
    }
}

void fv_tf_signature_apply(fv_import *import, const fv_tf_signature *signature)
{
    fv_graph *graph = import->graph;
    if (!signature->outputs.count) return;
    if (!signature->inputs.is_partial) {
        graph->outputs.count = 0;
        list_ports(import, &signature->inputs);
        const fv_ports listed = graph->outputs;
        graph->outputs = graph->inputs;
        graph->inputs = listed;
    }
    graph->outputs.count = 0;
    list_ports(import, &signature->outputs);
}
