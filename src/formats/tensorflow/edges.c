/* Lists the nodes, and joins each to those that it names. */
#include "formats/readers/text.h"
#include "formats/tensorflow/body.h"

enum { SIGNATURE_ARGUMENT = 2 };

static fv_tf_role role_of(fv_bytes type)
{
    if (fv_bytes_start_with(type, "Ref")) type = fv_bytes_from(type, 3);
    const int index = fv_bytes_among(type, "Enter Exit Merge NextIteration Switch LoopCond");
    return index < 0 ? FV_TF_PLAIN : (fv_tf_role)(FV_TF_ENTER + index);
}

static void add_entry(fv_tf_body *body, fv_wire message, bool is_argument)
{
    fv_import *import = body->model->import;
    const fv_bytes name = fv_wire_bytes(message, FV_TF_NAME);
    if (fv_names_get(&body->names, fv_bytes_start(name), name.size) >= 0)
        fv_import_damaged(import, "it has two nodes named '%.*s'", FV_QUOTE(name));
    if (!fv_names_set(&body->names, fv_bytes_start(name), name.size, (int32_t)body->count))
        fv_import_out_of_memory(import);
    fv_tf_entry *entry = &body->entries[body->count++];
    *entry = (fv_tf_entry){.message = message,
                           .body = body,
                           .name = name,
                           .role = FV_TF_ARGUMENT,
                           .output_count = 1,
                           .done = FV_NO_VALUE,
                           .references = {FV_NO_VALUE, FV_NO_VALUE},
                           .when = {FV_NO_VALUE, FV_NO_VALUE}};
    if (is_argument) return;
    entry->type = fv_wire_bytes(message, FV_TF_OP);
    entry->role = role_of(entry->type);
    entry->output_count = fv_tf_output_count(entry);
    body->has_switches |= entry->role == FV_TF_SWITCH;
}

/* Takes what follows the last colon off `text`. */
static fv_bytes take_suffix(fv_bytes *text)
{
    const char *colon = memrchr(fv_bytes_start(*text), ':', text->size);
    if (!colon) return (fv_bytes){0};
    const size_t length = (size_t)(colon - text->data);
    const fv_bytes suffix = fv_bytes_from(*text, length + 1);
    text->size = length;
    return suffix;
}

fv_tf_edge fv_tf_body_find(const fv_tf_body *body, fv_bytes text)
{
    fv_bytes name = text, result = {0};
    int64_t port;
    if (!fv_text_to_int(take_suffix(&name), &port) || port < 0) {
        name = text;
        port = 0;
    }
    if (body->prefix.size) result = take_suffix(&name);
    const int32_t index = fv_names_get(&body->names, fv_bytes_start(name), name.size);
    if (index < 0 || (port && body->entries[index].role == FV_TF_ARGUMENT)) {
        fv_import_damaged(body->model->import, "it uses a node '%.*s' that it does not have",
                          FV_QUOTE(name));
        return (fv_tf_edge){0};
    }
    fv_tf_entry *source = &body->entries[index];
    const fv_tf_edge edge = {source, (size_t)port + fv_tf_first_port(source->type, result)};
    /* Most nodes do not say how many results they have, but their users do. */
    if (!source->outputs && edge.port >= source->output_count) source->output_count = edge.port + 1;
    source->used = true;
    return edge;
}

static void add_edges(const fv_tf_body *body, fv_tf_entry *entry, bool that_order)
{
    fv_wire message = entry->message;
    for (fv_wire input; fv_wire_next_child(&message, FV_TF_INPUT, &input);) {
        if (fv_bytes_start_with(input.bytes, "^") != that_order) continue;
        const fv_tf_edge edge = fv_tf_body_find(body, fv_bytes_from(input.bytes, that_order));
        if (!edge.source) return;
        if (entry->role == FV_TF_MERGE && edge.source->role == FV_TF_NEXT_ITERATION &&
            !entry->repeats && !that_order)
            entry->repeats = edge.source;
        else
            entry->edges[entry->edge_count++] = edge;
    }
}

void fv_tf_body_read(fv_tf_body *body, fv_wire message, uint32_t field, fv_wire arguments)
{
    fv_import *import = body->model->import;
    const size_t first = fv_wire_count_children(arguments, SIGNATURE_ARGUMENT);
    body->entries = fv_import_alloc(import, first + fv_wire_count_children(message, field),
                                    sizeof *body->entries);
    fv_wire item;
    while (fv_import_ok(import) && fv_wire_next_child(&arguments, SIGNATURE_ARGUMENT, &item))
        add_entry(body, item, true);
    while (fv_import_ok(import) && fv_wire_next_child(&message, field, &item))
        add_entry(body, item, false);
    for (size_t i = first; i < body->count; i++) {
        fv_tf_entry *entry = &body->entries[i];
        entry->edges = fv_import_alloc(import, fv_wire_count_children(entry->message, FV_TF_INPUT),
                                       sizeof *entry->edges);
        if (!entry->edges) return;
        add_edges(body, entry, false);
        entry->input_count = entry->edge_count;
        add_edges(body, entry, true);
    }
}

void fv_tf_body_free(fv_tf_body *body)
{
    fv_names_free(&body->names);
    fv_names_free(&body->frame_names);
}
