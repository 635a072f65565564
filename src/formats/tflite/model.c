#include "formats/tflite/tflite.h"
#include "graph/control.h"

#include <stdio.h>

enum { MODEL_CODES = 1, MODEL_SUBGRAPHS = 2, MODEL_BUFFERS = 4 };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS = 4 };
enum { CODE_OLD_BUILTIN, CODE_CUSTOM_NAME, CODE_BUILTIN = 3 };
enum { TYPE_NAME_SIZE = 128 };

const fv_rule *const fv_tflite_tables[] = {
    fv_tflite_control_rules, fv_tflite_dense_rules, fv_tflite_rules,
    fv_tflite_map_rules,     fv_tflite_pick_rules,  NULL,
};

static void bind(fv_tflite *model, int32_t index, fv_id value)
{
    fv_import *import = model->import;
    fv_stored stored = fv_tflite_describe_free(model, index);
    if (!stored.shape.rank) stored.shape.rank = -1; /* files write both alike */
    if (!fv_import_spend(import, stored.name.size)) return;
    model->slots[index].value = value;
    fv_import_declare(import, value, stored.dtype, &stored.shape);
    if (stored.name.size && !model->depth)
        fv_graph_name(import->graph, value, stored.name.data, stored.name.size);
}

static fv_id value_of(fv_tflite *model, int32_t index)
{
    const fv_flat_table tensor = fv_tflite_tensor(model, index);
    if (!fv_import_ok(model->import)) return FV_NO_VALUE;
    if (model->slots[index].value == FV_NO_VALUE)
        bind(model, index, fv_tflite_constant(model, tensor));
    return model->slots[index].value;
}

static void identify(fv_flat_table code, fv_file_node *node, char text[TYPE_NAME_SIZE])
{
    /* Codes outgrew their byte; files have either field or both. */
    const int32_t builtin =
        (int32_t)fv_max(fv_flat_byte(code, CODE_OLD_BUILTIN), fv_flat_int(code, CODE_BUILTIN, 0));
    node->type = fv_tflite_operator_name(builtin);
    node->rule = fv_rule_find(fv_tflite_tables, node->type);
    if (node->type.size && !fv_bytes_are(node->type, "CUSTOM")) return;
    const fv_bytes custom = fv_flat_bytes(code, CODE_CUSTOM_NAME);
    if (node->type.size)
        snprintf(text, TYPE_NAME_SIZE, "%.*s (custom)", FV_QUOTE(custom));
    else
        snprintf(text, TYPE_NAME_SIZE, "built-in operator %d", builtin);
    node->type = fv_bytes_of(text);
}

static void decline_if_quantised(const fv_tflite *model, fv_file_node *node, fv_flat_vector tensors)
{
    for (size_t i = 0; i < tensors.count; i++) {
        const int32_t index = fv_flat_int_at(tensors, i);
        if (index != FV_TFLITE_OMITTED && fv_tflite_is_quantised(fv_tflite_tensor(model, index)))
            fv_node_decline(node, "quantised");
    }
}

static void add_operator(fv_tflite *model, fv_flat_table table)
{
    fv_tflite_operator details = {model, fv_flat_items(table, OPERATOR_INPUTS, 4),
                                  fv_flat_items(table, OPERATOR_OUTPUTS, 4),
                                  fv_flat_child(table, OPERATOR_OPTIONS), false};
    fv_file_node node;
    if (!fv_node_begin(&node, model->import, details.inputs.count, details.outputs.count)) return;
    node.details = &details;
    char type[TYPE_NAME_SIZE];
    const size_t code = (uint32_t)fv_flat_int(table, OPERATOR_CODE, 0);
    identify(fv_flat_table_at(model->codes, code), &node, type);
    for (size_t i = 0; i < details.inputs.count; i++) {
        const int32_t index = fv_flat_int_at(details.inputs, i);
        if (index != FV_TFLITE_OMITTED) node.inputs[i] = value_of(model, index);
    }
    decline_if_quantised(model, &node, details.inputs);
    decline_if_quantised(model, &node, details.outputs);
    if (!fv_import_ok(model->import)) return;
    details.keeps_batch = fv_tflite_pass_batch_on(&node);
    fv_node_lower(&node);
    for (size_t i = 0; i < details.outputs.count; i++) {
        const int32_t index = fv_flat_int_at(details.outputs, i);
        if (index != FV_TFLITE_OMITTED) bind(model, index, node.outputs[i]);
    }
}

static void add_input(fv_tflite *model, int32_t index)
{
    fv_tflite_free_batch(model, index);
    const fv_stored input = fv_tflite_describe_free(model, index);
    if (!fv_import_spend(model->import, input.name.size)) return;
    model->slots[index].value = fv_graph_input(model->import->graph, fv_bytes_start(input.name),
                                               input.name.size, input.dtype, &input.shape);
}

static void add_output(fv_tflite *model, int32_t index)
{
    const fv_id value = value_of(model, index);
    const fv_bytes name = fv_tflite_describe(model, fv_tflite_tensor(model, index)).name;
    if (fv_import_spend(model->import, name.size))
        fv_graph_output(model->import->graph, value, fv_bytes_start(name), name.size);
}

static bool open_subgraph(fv_tflite *model, int32_t index)
{
    model->subgraph = fv_flat_table_at(model->subgraphs, (size_t)index);
    model->tensors = fv_flat_items(model->subgraph, SUBGRAPH_TENSORS, 4);
    model->slots = fv_import_alloc(model->import, model->tensors.count, sizeof *model->slots);
    for (size_t i = 0; model->slots && i < model->tensors.count; i++)
        model->slots[i].value = FV_NO_VALUE;
    return model->slots;
}

static void add_operators(fv_tflite *model)
{
    const fv_flat_vector operators = fv_flat_items(model->subgraph, SUBGRAPH_OPERATORS, 4);
    /* Even those that make nothing are paid for, as a subgraph may be used many times. */
    fv_import_spend(model->import, operators.count * sizeof(fv_value));
    for (size_t i = 0; i < operators.count && fv_import_ok(model->import); i++)
        add_operator(model, fv_flat_table_at(operators, i));
}

bool fv_tflite_run(fv_file_node *node, int32_t subgraph, const fv_id *arguments, int32_t count,
                   fv_id *results, int32_t result_count)
{
    fv_import *import = node->import;
    fv_tflite *caller = ((fv_tflite_operator *)node->details)->model, model = *caller;
    caller->needs_batch_of_one = true;
    if (++model.depth > FV_MAX_NESTING)
        fv_import_fail(import, FV_ERR_LIMIT,
                       "its branches and loops lie more than %d deep, or a subgraph uses itself. "
                       "Export it with less nesting.",
                       FV_MAX_NESTING);
    if (!open_subgraph(&model, subgraph)) return false;
    const fv_flat_vector inputs = fv_flat_items(model.subgraph, SUBGRAPH_INPUTS, 4);
    const fv_flat_vector outputs = fv_flat_items(model.subgraph, SUBGRAPH_OUTPUTS, 4);
    if (inputs.count != (size_t)count || outputs.count != (size_t)result_count)
        fv_import_damaged(import, "subgraph %d does not fit the %.*s that uses it", subgraph,
                          FV_QUOTE(node->type));
    for (int32_t i = 0; i < count && fv_import_ok(import); i++)
        bind(&model, fv_flat_int_at(inputs, (size_t)i),
             FV_NODE(node->graph, FV_OP_IDENTITY, NULL, arguments[i]));
    add_operators(&model);
    for (int32_t i = 0; i < result_count && fv_import_ok(import); i++)
        results[i] = FV_NODE(node->graph, FV_OP_IDENTITY, NULL,
                             value_of(&model, fv_flat_int_at(outputs, (size_t)i)));
    return fv_import_ok(import);
}

void fv_import_tflite(fv_import *import)
{
    const fv_flat_buffer buffer = {import->source.bytes, &import->damaged};
    const fv_flat_table root = fv_flat_root(&buffer);
    fv_tflite model = {.import = import,
                       .subgraphs = fv_flat_items(root, MODEL_SUBGRAPHS, 4),
                       .buffers = fv_flat_items(root, MODEL_BUFFERS, 4),
                       .codes = fv_flat_items(root, MODEL_CODES, 4)};
    if (!open_subgraph(&model, 0)) return;
    const fv_flat_vector inputs = fv_flat_items(model.subgraph, SUBGRAPH_INPUTS, 4);
    const fv_flat_vector outputs = fv_flat_items(model.subgraph, SUBGRAPH_OUTPUTS, 4);
    for (size_t i = 0; i < inputs.count && fv_import_ok(import); i++)
        add_input(&model, fv_flat_int_at(inputs, i));
    add_operators(&model);
    for (size_t i = 0; i < outputs.count && fv_import_ok(import); i++)
        add_output(&model, fv_flat_int_at(outputs, i));
    fv_tflite_settle_batch(&model);
}
