/* The three kinds of file: a GraphDef, a meta graph round one, and a SavedModel round several. */
#include "formats/identify.h"
#include "formats/tensorflow/body.h"
#include "formats/tensorflow/signature.h"
#include "formats/tensorflow/text_form.h"

#include <stdlib.h>

enum { GRAPH_NODE = 1, GRAPH_LIBRARY = 2, GRAPH_VERSIONS = 4, VERSIONS_PRODUCER = 1 };
enum { META_INFO = 1, META_GRAPH = 2, META_SAVER = 3, INFO_TAG = 4, SAVER_RESTORE = 3 };
enum { SAVED_META_GRAPH = 2 };

static fv_wire binary_form(fv_import *import, fv_tf_message_kind kind)
{
    if (!fv_is_text(import->source.bytes)) return fv_import_message(import);
    return (fv_wire){fv_tf_from_text(import, kind), &import->damaged};
}

/* `meta` may be absent. */
static void import_graph(fv_import *import, fv_wire graph, fv_wire meta)
{
    fv_tf_model model = {
        .import = import,
        .producer = fv_wire_int(fv_wire_child(graph, GRAPH_VERSIONS), VERSIONS_PRODUCER, 0)};
    fv_tf_body body = {.model = &model};
    fv_tf_read_library(&model, fv_wire_child(graph, GRAPH_LIBRARY));
    fv_tf_body_read(&body, graph, GRAPH_NODE, (fv_wire){.damaged = &import->damaged});
    const fv_tf_signature signature = fv_tf_signature_read(&body, meta);
    fv_tf_body_lower(&body);

    fv_bytes restore = fv_wire_bytes(fv_wire_child(meta, META_SAVER), SAVER_RESTORE);
    if (!restore.size) restore = fv_bytes_of("save/restore_all");
    const int32_t index = fv_names_get(&body.names, restore.data, restore.size);
    if (fv_import_ok(import))
        fv_tf_restore(&model, index < 0 ? FV_NO_VALUE : body.entries[index].done);
    if (fv_import_ok(import)) fv_tf_signature_apply(import, &signature);

    fv_tf_body_free(&body);
    fv_names_free(&model.function_names);
    fv_names_free(&model.variables);
    free(model.restored);
}

void fv_import_graph_def(fv_import *import)
{
    import_graph(import, binary_form(import, FV_TF_GRAPH_DEF),
                 (fv_wire){.damaged = &import->damaged});
    if (import->weights && !import->graph->variables.count)
        fv_import_fail(import, FV_ERR_ARGUMENT,
                       "it is frozen, and has its own weights. Leave out %s.",
                       import->weights->path);
}

void fv_import_meta_graph(fv_import *import)
{
    const fv_wire meta = binary_form(import, FV_TF_META_GRAPH);
    import_graph(import, fv_wire_child(meta, META_GRAPH), meta);
}

/* The one that is tagged "serve", with the fewest other tags; failing that, the only one. */
static fv_wire serving_graph(fv_import *import, fv_wire saved)
{
    fv_wire best = {.damaged = &import->damaged}, meta = best;
    size_t fewest = SIZE_MAX, count = 0;
    for (; fv_wire_next_child(&saved, SAVED_META_GRAPH, &meta); count++) {
        fv_wire info = fv_wire_child(meta, META_INFO), tag;
        const size_t tags = fv_wire_count_children(info, INFO_TAG);
        while (tags < fewest && fv_wire_next_child(&info, INFO_TAG, &tag)) {
            if (!fv_bytes_are(tag.bytes, "serve")) continue;
            best = meta;
            fewest = tags;
        }
    }
    if (count > 1 && fewest == SIZE_MAX)
        fv_import_fail(import, FV_ERR_FORMAT,
                       "none of its %zu graphs is tagged 'serve'. Export it for serving.", count);
    return count == 1 ? meta : best;
}

void fv_import_saved_model(fv_import *import)
{
    const fv_wire meta = serving_graph(import, binary_form(import, FV_TF_SAVED_MODEL));
    import_graph(import, fv_wire_child(meta, META_GRAPH), meta);
    if (!import->weights && import->graph->variables.count && fv_wire_bytes(meta, META_SAVER).size)
        fv_import_fail(import, FV_ERR_IO,
                       "there is no variables/variables.index beside it. Copy the SavedModel's "
                       "whole folder.");
}
