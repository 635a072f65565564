/* The function library. Every call is written out in place. */
#include "formats/tensorflow/body.h"

enum { LIBRARY_FUNCTION = 1 };
enum { FUNCTION_SIGNATURE = 1, FUNCTION_NODE = 3, FUNCTION_RESULT = 4, FUNCTION_EFFECT = 6 };
enum { SIGNATURE_ARGUMENT = 2, SIGNATURE_RESULT = 3 };

void fv_tf_read_library(fv_tf_model *model, fv_wire library)
{
    model->functions = fv_import_alloc(
        model->import, fv_wire_count_children(library, LIBRARY_FUNCTION), sizeof *model->functions);
    int32_t count = 0;
    for (fv_wire function;
         model->functions && fv_wire_next_child(&library, LIBRARY_FUNCTION, &function); count++) {
        const fv_bytes name =
            fv_wire_bytes(fv_wire_child(function, FUNCTION_SIGNATURE), FV_TF_NAME);
        model->functions[count].message = function;
        if (!fv_names_set(&model->function_names, fv_bytes_start(name), name.size, count))
            fv_import_out_of_memory(model->import);
    }
}

/* The tensors that the function returns, in the order of its signature. */
static fv_tf_edge *find_results(const fv_tf_body *body, fv_wire function, size_t count)
{
    fv_import *import = body->model->import;
    fv_tf_edge *results = fv_import_alloc(import, count, sizeof *results);
    fv_wire signature = fv_wire_child(function, FUNCTION_SIGNATURE), item;
    fv_names places = {0};
    for (int32_t i = 0; results && fv_wire_next_child(&signature, SIGNATURE_RESULT, &item); i++) {
        const fv_bytes name = fv_wire_bytes(item, FV_TF_NAME);
        if (!fv_names_set(&places, fv_bytes_start(name), name.size, i))
            fv_import_out_of_memory(import);
    }
    while (results && fv_wire_next_child(&function, FUNCTION_RESULT, &item)) {
        const fv_bytes name = fv_wire_bytes(item, FV_TF_KEY);
        const int32_t place = fv_names_get(&places, fv_bytes_start(name), name.size);
        if (place >= 0) results[place] = fv_tf_body_find(body, fv_wire_bytes(item, FV_TF_VALUE));
    }
    fv_names_free(&places);
    return results;
}

static fv_id effects_of(const fv_tf_body *body, fv_wire function)
{
    fv_import *import = body->model->import;
    fv_id *effects =
        fv_import_alloc(import, fv_wire_count_children(function, FUNCTION_EFFECT), sizeof *effects);
    int32_t count = 0;
    for (fv_wire item; effects && fv_wire_next_child(&function, FUNCTION_EFFECT, &item);) {
        const fv_tf_edge edge = fv_tf_body_find(body, fv_wire_bytes(item, FV_TF_VALUE));
        if (edge.source) effects[count++] = edge.source->done;
    }
    return count ? fv_graph_node(import->graph, FV_OP_GROUP, NULL, effects, count) : FV_NO_VALUE;
}

static fv_id write_out(fv_file_node *node, fv_wire function, const fv_id *arguments, int32_t count,
                       fv_id *results, int32_t result_count)
{
    fv_import *import = node->import;
    const fv_tf_entry *caller = fv_tf_entry_of(node);
    const fv_wire signature = fv_wire_child(function, FUNCTION_SIGNATURE);
    if (fv_wire_count_children(signature, SIGNATURE_ARGUMENT) != (size_t)count)
        return fv_node_decline(node, "with the wrong number of arguments");
    fv_tf_body body = {.model = caller->body->model,
                       .prefix = fv_tf_joined(import, fv_tf_full_name(caller), fv_bytes_of("/"))};
    const size_t returned = fv_wire_count_children(signature, SIGNATURE_RESULT);
    fv_import_spend(import, function.bytes.size);
    fv_tf_body_read(&body, function, FUNCTION_NODE, signature);
    for (int32_t i = 0; i < count && fv_import_ok(import); i++) {
        body.entries[i].done = arguments[i];
        body.entries[i].outputs = &body.entries[i].done;
    }
    const fv_tf_edge *edges = find_results(&body, function, returned);
    fv_tf_body_lower(&body);
    for (size_t i = 0; i < returned && i < (size_t)result_count && fv_import_ok(import); i++)
        if (edges[i].source) results[i] = edges[i].source->outputs[edges[i].port];
    const fv_id effects = effects_of(&body, function);
    fv_tf_body_free(&body);
    return effects;
}

fv_id fv_tf_inline(fv_file_node *node, fv_bytes function, const fv_id *arguments, int32_t count,
                   fv_id *results, int32_t result_count)
{
    fv_tf_model *model = fv_tf_entry_of(node)->body->model;
    for (int32_t i = 0; i < result_count; i++) results[i] = FV_NO_VALUE;
    const int32_t index =
        fv_names_get(&model->function_names, fv_bytes_start(function), function.size);
    if (index < 0)
        return fv_node_decline(node, "of '%.*s', which the file lacks", FV_QUOTE(function));
    fv_tf_function *called = &model->functions[index];
    if (called->running)
        return fv_node_decline(node, "of '%.*s', which calls itself", FV_QUOTE(function));
    if (model->depth >= FV_MAX_NESTING)
        return fv_node_decline(node, "nested more than %d deep", FV_MAX_NESTING);
    called->running = true;
    model->depth++;
    const fv_id effects = write_out(node, called->message, arguments, count, results, result_count);
    model->depth--;
    called->running = false;
    return effects;
}
