/* Names, and the subgraphs and functions that have names of their own. Only those of the main
 * graph can be fed and fetched. */
#include "formats/onnx/onnx.h"
#include "graph/control.h"

enum { MODEL_FUNCTION = 25, ATTRIBUTE_GRAPH = 6, PORT_NAME = 1 };
enum { GRAPH_NODE = 1, GRAPH_TENSOR = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12, GRAPH_SPARSE = 15 };
enum { FUNCTION_INPUT = 4, FUNCTION_OUTPUT = 5, FUNCTION_NODE = 7, FUNCTION_OPSET = 9 };

/* What a function's name means for an argument that the call leaves out. */
enum { LEFT_OUT = FV_MAX_VALUES + 1 };

fv_id fv_onnx_need(const fv_onnx_scope *scope, fv_bytes name)
{
    /* Not fv_graph_find: here "x:0" and "x" are different names. */
    for (const fv_onnx_scope *at = scope; at; at = at->outer) {
        const fv_id value = fv_names_get(at->names, fv_bytes_start(name), name.size);
        if (value != FV_NO_VALUE) return value == LEFT_OUT ? FV_NO_VALUE : value;
    }
    return fv_import_fail(scope->model->import, FV_ERR_FORMAT,
                          "it uses '%.*s' before any node makes it. Export it again, with its "
                          "nodes in running order.",
                          FV_QUOTE(name));
}

void fv_onnx_bind(const fv_onnx_scope *scope, fv_bytes name, fv_id value)
{
    fv_import *import = scope->model->import;
    fv_graph *graph = import->graph;
    if (!name.size) return;
    if (scope->names == &graph->names) {
        fv_graph_name(graph, value, name.data, name.size);
        return;
    }
    if (!fv_names_set(scope->names, name.data, name.size, value == FV_NO_VALUE ? LEFT_OUT : value))
        fv_import_out_of_memory(import);
    if (value == FV_NO_VALUE || graph->values[value].name) return;
    graph->values[value].name = fv_region_text(&graph->memory, name.data, name.size);
    if (!graph->values[value].name) fv_import_out_of_memory(import);
}

void fv_onnx_add_initializers(const fv_onnx_scope *scope, fv_wire graph)
{
    fv_onnx *model = scope->model;
    fv_wire rest = graph, tensor;
    while (fv_import_ok(model->import) && fv_wire_next_child(&rest, GRAPH_TENSOR, &tensor))
        fv_onnx_bind(scope, fv_onnx_tensor_name(tensor), fv_onnx_tensor(model, tensor));
    while (fv_import_ok(model->import) && fv_wire_next_child(&graph, GRAPH_SPARSE, &tensor))
        fv_onnx_bind(scope, fv_onnx_sparse_tensor_name(tensor),
                     fv_onnx_sparse_tensor(model, tensor));
}

/* Each use of a body is paid for, as functions that call each other twice would grow without end.
 */
static void add_body(const fv_onnx_scope *scope, fv_wire body, uint32_t node_field)
{
    fv_onnx *model = scope->model;
    fv_import *import = model->import;
    fv_import_spend(import, body.bytes.size);
    if (++model->depth > FV_MAX_NESTING)
        fv_import_fail(import, FV_ERR_LIMIT,
                       "its branches, loops and functions lie more than %d deep, or a function "
                       "calls itself. Export it with less nesting.",
                       FV_MAX_NESTING);
    for (fv_wire node; fv_import_ok(import) && fv_wire_next_child(&body, node_field, &node);)
        fv_onnx_add_node(scope, node);
    model->depth--;
}

bool fv_onnx_run(fv_file_node *node, const char *name, const fv_id *arguments, int32_t count,
                 fv_id *results, int32_t result_count)
{
    const fv_onnx_attribute attribute = fv_onnx_find_attribute(node, name);
    const fv_wire graph = fv_wire_child(attribute.message, ATTRIBUTE_GRAPH);
    for (int32_t i = 0; i < result_count; i++) results[i] = FV_NO_VALUE;
    if (fv_wire_count_children(graph, GRAPH_INPUT) < (size_t)count ||
        fv_wire_count_children(graph, GRAPH_OUTPUT) != (size_t)result_count) {
        fv_node_decline(node, "with a %s that does not fit its inputs and outputs", name);
        return false;
    }
    fv_names names = {0};
    fv_onnx_scope scope = *attribute.scope;
    scope.outer = attribute.scope;
    scope.names = &names;
    fv_onnx_add_initializers(&scope, graph);
    fv_wire rest = graph, port;
    for (int32_t i = 0; i < count && fv_wire_next_child(&rest, GRAPH_INPUT, &port); i++) {
        const int32_t rank = fv_onnx_describe(node->import, port).shape.rank;
        if (fv_node_rank(node, arguments[i]) < 0) fv_node_set_rank(node, arguments[i], rank);
        fv_onnx_bind(&scope, fv_wire_bytes(port, PORT_NAME), arguments[i]);
    }
    add_body(&scope, graph, GRAPH_NODE);
    rest = graph;
    for (int32_t i = 0; fv_wire_next_child(&rest, GRAPH_OUTPUT, &port); i++) {
        const fv_id value = fv_onnx_need(&scope, fv_wire_bytes(port, PORT_NAME));
        results[i] = FV_NODE(node->graph, FV_OP_IDENTITY, NULL, value);
        fv_node_set_rank(node, results[i], fv_node_rank(node, value));
    }
    fv_names_free(&names);
    return fv_import_ok(node->import);
}

fv_stored fv_onnx_declared_result(fv_file_node *node, const char *name, int32_t index)
{
    fv_wire graph = fv_wire_child(fv_onnx_find_attribute(node, name).message, ATTRIBUTE_GRAPH);
    for (fv_wire port; fv_wire_next_child(&graph, GRAPH_OUTPUT, &port); index--)
        if (!index) return fv_onnx_describe(node->import, port);
    return (fv_stored){.shape.rank = -1};
}

/* The fields that say which function is meant. */
typedef struct identity {
    uint32_t domain, name, overload;
} identity;

static fv_bytes key_of(fv_import *import, fv_wire message, identity fields)
{
    const fv_bytes parts[] = {fv_wire_bytes(message, fields.domain),
                              fv_wire_bytes(message, fields.name),
                              fv_wire_bytes(message, fields.overload)};
    const size_t size = parts[0].size + parts[1].size + parts[2].size + FV_COUNT_OF(parts);
    char *key = fv_import_alloc(import, size, 1);
    if (!key) return fv_bytes_of("");
    for (size_t i = 0, at = 0; i < FV_COUNT_OF(parts); at += parts[i++].size + 1)
        memcpy(key + at, fv_bytes_start(parts[i]), parts[i].size);
    return (fv_bytes){key, size};
}

void fv_onnx_list_functions(fv_onnx *model, fv_wire file)
{
    fv_import *import = model->import;
    const size_t count = fv_wire_count_children(file, MODEL_FUNCTION);
    if (count) model->functions = fv_import_alloc(import, count, sizeof *model->functions);
    for (size_t i = 0; i < count && fv_import_ok(import); i++) {
        fv_wire_next_child(&file, MODEL_FUNCTION, &model->functions[i]);
        const fv_bytes key = key_of(import, model->functions[i], (identity){10, 1, 13});
        if (!fv_names_set(&model->function_names, key.data, key.size, (int32_t)i))
            fv_import_out_of_memory(import);
    }
}

static int32_t called_function(fv_onnx *model, fv_wire node)
{
    const fv_bytes key = key_of(model->import, node, (identity){7, 4, 8});
    return fv_names_get(&model->function_names, key.data, key.size);
}

static fv_id call(fv_file_node *node)
{
    const fv_onnx_node *caller = node->details;
    fv_onnx *model = caller->model;
    const int32_t index = called_function(model, caller->message);
    if (index < 0) return FV_NO_VALUE;
    const fv_wire function = model->functions[index];
    fv_names names = {0};
    const fv_onnx_scope scope = {model, &names, NULL, caller, function};
    fv_wire rest = function, name;
    for (int32_t i = 0; fv_wire_next_child(&rest, FUNCTION_INPUT, &name); i++)
        fv_onnx_bind(&scope, name.bytes, fv_node_input(node, i));

    const int64_t outer_opset = model->opset, opset = fv_onnx_opset(function, FUNCTION_OPSET);
    if (opset) model->opset = opset;
    add_body(&scope, function, FUNCTION_NODE);
    model->opset = outer_opset;

    rest = function;
    for (int32_t i = 0; i < node->output_count && fv_wire_next_child(&rest, FUNCTION_OUTPUT, &name);
         i++) {
        /* A value may be given twice, and each output must have its own. */
        node->outputs[i] =
            FV_NODE(node->graph, FV_OP_IDENTITY, NULL, fv_onnx_need(&scope, name.bytes));
    }
    fv_names_free(&names);
    return node->outputs[0];
}

const fv_rule *fv_onnx_function_rule(fv_onnx *model, fv_wire node)
{
    static const fv_rule rule = {"function", .lower = call};
    return model->functions && called_function(model, node) >= 0 ? &rule : NULL;
}
