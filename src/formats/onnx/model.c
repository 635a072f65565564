/* The main graph: its inputs, outputs and nodes. */
#include "formats/onnx/onnx.h"

#include <stdio.h>

enum { MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_TYPE = 4, NODE_DOMAIN = 7 };
enum { PORT_NAME = 1, PORT_TYPE = 2, TYPE_TENSOR = 1, TENSOR_ELEMENT = 1, TENSOR_SHAPE = 2 };
enum { SHAPE_AXIS = 1, AXIS_SIZE = 1 };

const fv_rule *const fv_onnx_tables[] = {
    fv_onnx_control_rules,
    fv_onnx_composite_rules,
    fv_onnx_sequence_rules,
    fv_onnx_pick_rules,
    fv_onnx_pool_rules,
    fv_onnx_sampling_rules,
    fv_onnx_dense_rules,
    fv_onnx_move_rules,
    fv_onnx_map_rules,
    fv_onnx_reduction_rules,
    NULL,
};

bool fv_onnx_is_standard(fv_bytes domain)
{
    return !domain.size || fv_bytes_are(domain, "ai.onnx");
}

int64_t fv_onnx_opset(fv_wire message, uint32_t field)
{
    for (fv_wire opset; fv_wire_next_child(&message, field, &opset);)
        if (fv_onnx_is_standard(fv_wire_bytes(opset, OPSET_DOMAIN)))
            return fv_wire_int(opset, OPSET_VERSION, 0);
    return 0;
}

/* A size that is named, left out or not positive is open. */
fv_stored fv_onnx_describe(fv_import *import, fv_wire port)
{
    const fv_wire type = fv_wire_child(fv_wire_child(port, PORT_TYPE), TYPE_TENSOR);
    fv_wire shape = fv_wire_child(type, TENSOR_SHAPE);
    fv_stored stored = {.name = fv_wire_bytes(port, PORT_NAME),
                        .dtype = fv_onnx_dtype(fv_wire_int(type, TENSOR_ELEMENT, 0)),
                        .shape.rank = shape.bytes.data ? 0 : -1};
    if (!fv_import_rank(import, stored.name, fv_wire_count_children(shape, SHAPE_AXIS)))
        return stored;
    for (fv_wire axis; fv_wire_next_child(&shape, SHAPE_AXIS, &axis);) {
        const int64_t size = fv_wire_int(axis, AXIS_SIZE, 0);
        stored.shape.dims[stored.shape.rank++] = size > 0 ? size : -1;
    }
    return stored;
}

static void add_input(const fv_onnx_scope *scope, fv_wire port)
{
    fv_import *import = scope->model->import;
    const fv_stored input = fv_onnx_describe(import, port);
    /* Old files list their weights too. */
    if (fv_names_get(scope->names, fv_bytes_start(input.name), input.name.size) >= 0) return;
    if (input.dtype == FV_DTYPE_NONE)
        fv_onnx_bind(scope, input.name,
                     fv_import_unsupported(import, NULL, 0, "inputs that are not plain numbers"));
    else
        fv_graph_input(import->graph, fv_bytes_start(input.name), input.name.size, input.dtype,
                       &input.shape);
}

void fv_onnx_add_node(const fv_onnx_scope *scope, fv_wire message)
{
    fv_onnx *model = scope->model;
    fv_file_node node;
    if (!fv_node_begin(&node, model->import, fv_wire_count_children(message, NODE_INPUT),
                       fv_wire_count_children(message, NODE_OUTPUT)))
        return;
    fv_onnx_node details = {model, message, scope};
    node.details = &details;
    node.type = fv_wire_bytes(message, NODE_TYPE);
    const fv_bytes domain = fv_wire_bytes(message, NODE_DOMAIN);
    char qualified[512];
    if (fv_onnx_is_standard(domain)) {
        node.rule = fv_rule_find(fv_onnx_tables, node.type);
    } else {
        snprintf(qualified, sizeof qualified, "%.*s.%.*s", FV_QUOTE(domain), FV_QUOTE(node.type));
        node.type = fv_bytes_of(qualified);
    }
    fv_onnx_check_attributes(&node);
    if (!node.rule) node.rule = fv_onnx_function_rule(model, message);

    fv_wire rest = message, name;
    for (int32_t i = 0; fv_wire_next_child(&rest, NODE_INPUT, &name); i++)
        if (name.bytes.size) node.inputs[i] = fv_onnx_need(scope, name.bytes);
    fv_node_lower(&node);
    for (int32_t i = 0; fv_wire_next_child(&message, NODE_OUTPUT, &name); i++)
        fv_onnx_bind(scope, name.bytes, node.outputs[i]);
}

static void add_output(const fv_onnx_scope *scope, fv_wire port)
{
    fv_import *import = scope->model->import;
    const fv_stored output = fv_onnx_describe(import, port);
    const fv_wire type = fv_wire_child(port, PORT_TYPE);
    fv_id value = fv_onnx_need(scope, output.name);
    if (type.bytes.size && !fv_wire_child(type, TYPE_TENSOR).bytes.data)
        value = fv_import_unsupported(import, &value, 1, "outputs that are not tensors");
    fv_import_declare(import, value, output.dtype, &output.shape);
    fv_graph_output(import->graph, value, fv_bytes_start(output.name), output.name.size);
}

static void for_each(const fv_onnx_scope *scope, fv_wire graph, uint32_t field,
                     void (*add)(const fv_onnx_scope *, fv_wire))
{
    const fv_import *import = scope->model->import;
    for (fv_wire item; fv_import_ok(import) && fv_wire_next_child(&graph, field, &item);)
        add(scope, item);
}

void fv_import_onnx(fv_import *import)
{
    const fv_wire file = fv_import_message(import), graph = fv_wire_child(file, MODEL_GRAPH);
    fv_onnx model = {.import = import, .opset = fv_onnx_opset(file, MODEL_OPSET)};
    const fv_onnx_scope scope = {.model = &model, .names = &import->graph->names};
    if (!fv_wire_count_children(file, MODEL_OPSET))
        fv_import_damaged(import, "it does not say which version of ONNX's operators it uses");
    fv_onnx_list_functions(&model, file);
    fv_onnx_add_initializers(&scope, graph);
    for_each(&scope, graph, GRAPH_INPUT, add_input);
    for_each(&scope, graph, GRAPH_NODE, fv_onnx_add_node);
    for_each(&scope, graph, GRAPH_OUTPUT, add_output);
    fv_names_free(&model.function_names);
}
