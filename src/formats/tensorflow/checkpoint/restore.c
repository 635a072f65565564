/* Binds variables to a checkpoint. Their keys need not be their names, so this follows the saver's
 * restore operation: whatever it would assign from a RestoreV2 is what a variable starts as. */
#include "formats/tensorflow/body.h"
#include "formats/tensorflow/checkpoint/bundle.h"

#include <stdlib.h>

enum { TENSOR_STRINGS = 8, MOST_COPIES = 256 };

/* Notes the key of each result, none of which a run can compute. */
static fv_id note_keys(fv_file_node *node)
{
    const fv_tf_entry *entry = fv_tf_entry_of(node);
    fv_tf_model *model = entry->body->model;
    if (node->input_count != 3) return fv_node_decline(node, "without keys");
    const fv_wire value = fv_tf_attribute(entry->edges[1].source->message, "value");
    fv_wire keys = fv_wire_child(value, FV_TF_TENSOR), key;
    fv_import_spend(node->import, keys.bytes.size);
    for (int32_t i = 0; i < node->output_count && fv_wire_next_child(&keys, TENSOR_STRINGS, &key);
         i++) {
        node->outputs[i] = fv_import_unsupported(node->import, NULL, 0,
                                                 "RestoreV2 (give the checkpoint as the weights)");
        if (!fv_grow(&model->restored, &model->restored_capacity, model->restored_count + 1,
                     sizeof *model->restored))
            return fv_import_out_of_memory(node->import);
        model->restored[model->restored_count++] = (fv_tf_restored){node->outputs[i], key.bytes};
    }
    return node->outputs[0];
}

const fv_rule fv_tf_restore_rules[] = {{"RestoreV2", note_keys, .known = "dtypes"}, {0}};

static fv_id original(const fv_graph *graph, fv_id id)
{
    for (int copies = 0; id != FV_NO_VALUE && copies < MOST_COPIES; copies++) {
        const fv_value *value = &graph->values[id];
        if (value->kind != FV_VALUE_COMPUTED || value->op != FV_OP_IDENTITY) break;
        id = value->input_count ? value->inputs[0] : FV_NO_VALUE;
    }
    return id;
}

static int by_value(const void *id, const void *restored)
{
    return *(const fv_id *)id - ((const fv_tf_restored *)restored)->value;
}

static void name_by_assignment(const fv_tf_model *model, const fv_value *assignment)
{
    fv_graph *graph = model->import->graph;
    const fv_id token = original(graph, assignment->inputs[0]);
    const fv_id x = original(graph, assignment->inputs[1]);
    const fv_tf_restored *restored =
        bsearch(&x, model->restored, model->restored_count, sizeof *restored, by_value);
    if (!restored || token == FV_NO_VALUE || graph->values[token].op != FV_OP_VARIABLE) return;
    if (!fv_import_spend(model->import, restored->key.size)) return;
    const char *key =
        fv_region_text(&graph->memory, fv_bytes_start(restored->key), restored->key.size);
    if (key)
        graph->variables.items[graph->values[token].attrs.variable].name = key;
    else
        fv_import_out_of_memory(model->import);
}

static void follow(const fv_tf_model *model, fv_id restore)
{
    const fv_graph *graph = model->import->graph;
    bool *needed = fv_import_alloc(model->import, (size_t)restore + 1, sizeof *needed);
    if (!needed) return;
    needed[restore] = true;
    for (fv_id id = restore; id >= 0; id--) {
        const fv_value *value = &graph->values[id];
        if (!needed[id] || value->kind != FV_VALUE_COMPUTED) continue;
        if (value->after != FV_NO_VALUE) needed[value->after] = true;
        for (int32_t i = 0; i < value->input_count; i++)
            if (value->inputs[i] != FV_NO_VALUE) needed[value->inputs[i]] = true;
        if (value->op == FV_OP_ASSIGN) name_by_assignment(model, value);
    }
}

static bool fits(const fv_variable *variable, const fv_value *stored)
{
    const fv_shape *shape = &variable->shape;
    bool equal = shape->rank < 0 || shape->rank == stored->shape.rank;
    for (int32_t i = 0; equal && i < shape->rank; i++)
        equal = shape->dims[i] < 0 || shape->dims[i] == stored->shape.dims[i];
    return equal && variable->dtype == stored->dtype;
}

/* A variable that the checkpoint lacks, such as an optimiser's, matters only if it is read. */
static void load(fv_import *import, fv_bundle *bundle)
{
    const fv_variables *all = &import->graph->variables;
    size_t found = 0;
    const char *first = NULL;
    for (size_t i = 0; i < all->count && fv_import_ok(import); i++) {
        fv_variable *variable = &all->items[i];
        if (!variable->name[0]) continue;
        if (!first) first = variable->name;
        variable->initial = fv_bundle_tensor(bundle, fv_bytes_of(variable->name));
        if (variable->initial == FV_NO_VALUE) continue;
        found++;
        const fv_value *stored = &import->graph->values[variable->initial];
        if (!fits(variable, stored))
            fv_import_fail(import, FV_ERR_FORMAT,
                           "'%.200s' is %s %s here, but %s %s in the graph. Give the checkpoint "
                           "that was saved from this graph.",
                           variable->name, fv_dtype_name(stored->dtype),
                           fv_shape_text(&stored->shape).text, fv_dtype_name(variable->dtype),
                           fv_shape_text(&variable->shape).text);
    }
    if (first && !found)
        fv_import_fail(import, FV_ERR_FORMAT,
                       "it has none of the graph's variables, such as '%.200s'. Give the "
                       "checkpoint that was saved from this graph.",
                       first);
    fv_bundle_keep_objects(bundle);
}

void fv_tf_restore(fv_tf_model *model, fv_id restore)
{
    fv_import *import = model->import;
    if (restore != FV_NO_VALUE && model->restored_count) follow(model, restore);
    fv_bundle *bundle = import->weights ? fv_bundle_open(import) : NULL;
    if (!bundle) return;
    load(import, bundle);
    fv_bundle_close(bundle);
}
