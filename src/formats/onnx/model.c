#include "formats/onnx/onnx.h"

#include <stdio.h>

enum { MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum {
    GRAPH_NODE = 1,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_SPARSE = 15
};
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_TYPE = 4, NODE_DOMAIN = 7 };
enum { PORT_NAME = 1, PORT_TYPE = 2, TYPE_TENSOR = 1, TENSOR_ELEMENT = 1, TENSOR_SHAPE = 2 };
enum { SHAPE_AXIS = 1, AXIS_SIZE = 1, SPARSE_VALUES = 1 };

static const fv_rule *const rules[] = {
    fv_onnx_image_rules, fv_onnx_arithmetic_rules, fv_onnx_move_rules,
    fv_onnx_map_rules,   fv_onnx_reduction_rules,  NULL,
};

static bool is_standard(fv_bytes domain)
{
    return !domain.size || fv_bytes_are(domain, "ai.onnx");
}

static int64_t standard_opset(fv_wire file)
{
    for (fv_wire opset; fv_wire_next_child(&file, MODEL_OPSET, &opset);)
        if (is_standard(fv_wire_bytes(opset, OPSET_DOMAIN)))
            return fv_wire_int(opset, OPSET_VERSION, 0);
    return 0;
}

/* Not fv_graph_find: here "x:0" and "x" are different names. */
static fv_id find(const fv_import *import, fv_bytes name)
{
    return fv_names_get(&import->graph->names, fv_bytes_start(name), name.size);
}

static fv_id need(fv_import *import, fv_bytes name)
{
    const fv_id value = find(import, name);
    if (value != FV_NO_VALUE) return value;
    return fv_import_fail(import, FV_ERR_FORMAT,
                          "it uses '%.*s' before any node makes it. Export it again, with its "
                          "nodes in running order.",
                          FV_QUOTE(name));
}

static void bind(fv_import *import, fv_bytes name, fv_id value)
{
    if (name.size) fv_graph_name(import->graph, value, name.data, name.size);
}

/* A size that is named, left out or not positive is open. */
static fv_stored describe(fv_import *import, fv_wire port)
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

static void add_initializer(fv_onnx *model, fv_wire tensor)
{
    bind(model->import, fv_onnx_tensor_name(tensor), fv_onnx_tensor(model, tensor));
}

static void add_sparse_initializer(fv_onnx *model, fv_wire tensor)
{
    bind(model->import, fv_onnx_tensor_name(fv_wire_child(tensor, SPARSE_VALUES)),
         fv_import_unsupported(model->import, NULL, 0, "sparse tensors"));
}

static void add_input(fv_onnx *model, fv_wire port)
{
    fv_import *import = model->import;
    const fv_stored input = describe(import, port);
    if (find(import, input.name) != FV_NO_VALUE) return; /* old files list their weights too */
    if (input.dtype == FV_DTYPE_NONE)
        bind(import, input.name,
             fv_import_unsupported(import, NULL, 0, "inputs that are not plain numbers"));
    else
        fv_graph_input(import->graph, fv_bytes_start(input.name), input.name.size, input.dtype,
                       &input.shape);
}

static void add_node(fv_onnx *model, fv_wire message)
{
    fv_import *import = model->import;
    fv_file_node node;
    if (!fv_node_begin(&node, import, fv_wire_count_children(message, NODE_INPUT),
                       fv_wire_count_children(message, NODE_OUTPUT)))
        return;
    fv_onnx_node details = {model, message};
    node.details = &details;
    node.type = fv_wire_bytes(message, NODE_TYPE);
    const fv_bytes domain = fv_wire_bytes(message, NODE_DOMAIN);
    char qualified[512];
    if (is_standard(domain)) {
        node.rule = fv_rule_find(rules, node.type);
    } else {
        snprintf(qualified, sizeof qualified, "%.*s.%.*s", FV_QUOTE(domain), FV_QUOTE(node.type));
        node.type = fv_bytes_of(qualified);
    }
    fv_onnx_check_attributes(&node);

    fv_wire rest = message, name;
    for (int32_t i = 0; fv_wire_next_child(&rest, NODE_INPUT, &name); i++)
        if (name.bytes.size) node.inputs[i] = need(import, name.bytes);
    fv_node_lower(&node);
    for (int32_t i = 0; fv_wire_next_child(&message, NODE_OUTPUT, &name); i++)
        bind(import, name.bytes, node.outputs[i]);
}

static void add_output(fv_onnx *model, fv_wire port)
{
    fv_import *import = model->import;
    const fv_stored output = describe(import, port);
    const fv_id value = need(import, output.name);
    fv_import_declare(import, value, output.dtype, &output.shape);
    fv_graph_output(import->graph, value, fv_bytes_start(output.name), output.name.size);
}

static void for_each(fv_onnx *model, fv_wire graph, uint32_t field, void (*add)(fv_onnx *, fv_wire))
{
    for (fv_wire item; fv_import_ok(model->import) && fv_wire_next_child(&graph, field, &item);)
        add(model, item);
}

void fv_import_onnx(fv_import *import)
{
    const fv_wire file = fv_import_message(import), graph = fv_wire_child(file, MODEL_GRAPH);
    fv_onnx model = {.import = import, .opset = standard_opset(file)};
    if (!fv_wire_count_children(file, MODEL_OPSET))
        fv_import_damaged(import, "it does not say which version of ONNX's operators it uses");
    for_each(&model, graph, GRAPH_INITIALIZER, add_initializer);
    for_each(&model, graph, GRAPH_SPARSE, add_sparse_initializer);
    for_each(&model, graph, GRAPH_INPUT, add_input);
    for_each(&model, graph, GRAPH_NODE, add_node);
    for_each(&model, graph, GRAPH_OUTPUT, add_output);
}
