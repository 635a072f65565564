/* The .caffemodel. Caffe leaves a layer at random values if the file lacks it; we refuse. */
#include "formats/caffe/caffe.h"

#include <stdlib.h>

enum { NET_OLD_LAYER = 2, NET_LAYER = 100 };
enum {
    LAYER_NAME = 1,
    LAYER_BLOB = 7,
    OLD_LAYER_OLDEST = 1,
    OLD_LAYER_NAME = 4,
    OLD_LAYER_BLOB = 6
};
enum { BLOB_OLD_SIZES = 1, BLOB_FLOATS = 5, BLOB_SHAPE = 7, BLOB_DOUBLES = 8, SHAPE_SIZE = 1 };

typedef struct fv_caffe_saved_layer {
    fv_wire message;
    uint32_t blob_field;
} saved_layer;

static const char mismatch[] = "Give the .caffemodel that was published with this network.";

static void add_layer(fv_import *import, fv_caffe_weights *weights, fv_wire message, bool old)
{
    const saved_layer layer = {message, old ? OLD_LAYER_BLOB : LAYER_BLOB};
    if (old && fv_wire_bytes(message, OLD_LAYER_OLDEST).data)
        fv_import_fail(import, FV_ERR_UNSUPPORTED,
                       "it is in Caffe's first format, of 2013. Convert it with Caffe's "
                       "upgrade_net_proto_binary.");
    if (!fv_wire_count_children(message, layer.blob_field)) return;
    const fv_bytes name = fv_wire_bytes(message, old ? OLD_LAYER_NAME : LAYER_NAME);
    if (fv_grow(&weights->layers, &weights->capacity, weights->count + 1, sizeof layer) &&
        fv_names_set(&weights->names, fv_bytes_start(name), name.size, (int32_t)weights->count))
        weights->layers[weights->count++] = layer;
    else
        fv_import_out_of_memory(import);
}

/* Messages name the weights from here until read_model_again. */
static fv_source read_weights(fv_import *import)
{
    const fv_source model = import->source;
    import->source = *import->weights;
    return model;
}

static void read_model_again(fv_import *import, fv_source model)
{
    fv_import_status(import);
    import->source = model;
}

void fv_caffe_weights_index(fv_import *import, fv_caffe_weights *weights)
{
    if (!import->weights) return;
    const fv_source model = read_weights(import);
    fv_wire net = fv_import_message(import);
    for (fv_wire_field field; fv_import_ok(import) && fv_wire_next(&net, &field);)
        if (field.number == NET_LAYER || field.number == NET_OLD_LAYER)
            add_layer(import, weights, field.content, field.number == NET_OLD_LAYER);
    read_model_again(import, model);
}

void fv_caffe_weights_free(fv_caffe_weights *weights)
{
    fv_names_free(&weights->names);
    free(weights->layers);
}

static fv_shape saved_shape(fv_import *import, fv_bytes name, fv_wire blob)
{
    fv_shape shape = {.rank = 4};
    const fv_wire listed = fv_wire_child(blob, BLOB_SHAPE);
    if (listed.bytes.data) {
        const size_t rank = fv_wire_ints(listed, SHAPE_SIZE, shape.dims, FV_MAX_RANK);
        shape.rank = fv_import_rank(import, name, rank) ? (int32_t)rank : 0;
    } else {
        for (uint32_t i = 0; i < 4; i++) shape.dims[i] = fv_wire_int(blob, BLOB_OLD_SIZES + i, 0);
    }
    return shape;
}

/* Fills in the open sizes of `wanted`. Leading ones do not count: old blobs all have four axes. */
static bool match(const fv_shape *saved, fv_shape *wanted)
{
    bool same = true;
    for (int back = 1; back <= fv_max(saved->rank, wanted->rank); back++) {
        const int64_t size = back <= saved->rank ? saved->dims[saved->rank - back] : 1;
        int64_t one = 1, *dim = back <= wanted->rank ? &wanted->dims[wanted->rank - back] : &one;
        if (*dim == -1) *dim = size;
        same &= *dim == size;
    }
    return same;
}

static fv_id read_blob(fv_import *import, fv_bytes name, fv_wire blob, const fv_shape *wanted)
{
    const fv_shape saved = saved_shape(import, name, blob);
    fv_stored stored = {name, FV_FLOAT32, *wanted};
    if (!match(&saved, &stored.shape))
        return fv_import_fail(import, FV_ERR_FORMAT,
                              "layer '%.*s' has weights of %s, but %s needs %s. %s", FV_QUOTE(name),
                              fv_shape_text(&saved).text, import->graph->path,
                              fv_shape_text(wanted).text, mismatch);
    const fv_wire_list doubles = {blob, BLOB_DOUBLES, FV_WIRE_FIXED64};
    if (!fv_wire_read(doubles, NULL, sizeof(double), 0))
        return fv_import_listed(import, &stored, (fv_wire_list){blob, BLOB_FLOATS, FV_WIRE_FIXED32},
                                false);
    stored.dtype = FV_FLOAT64;
    return fv_lower_cast(import->graph, fv_import_listed(import, &stored, doubles, false),
                         FV_FLOAT32);
}

static void read_blobs(fv_import *import, const fv_caffe_layer *layer, const fv_shape *shapes,
                       size_t count, fv_id *blobs)
{
    const fv_bytes name = layer->name;
    const int32_t index = fv_names_get(&layer->weights->names, fv_bytes_start(name), name.size);
    if (index < 0) {
        fv_import_fail(import, FV_ERR_FORMAT,
                       "it has no weights for layer '%.*s' of %s, so it belongs to another network "
                       "or is cut short. %s",
                       FV_QUOTE(name), import->graph->path, mismatch);
        return;
    }
    saved_layer saved = layer->weights->layers[index];
    /* Many layers could bear this one name. */
    if (!fv_import_spend(import, saved.message.bytes.size)) return;
    const size_t found = fv_wire_count_children(saved.message, saved.blob_field);
    if (found != count)
        fv_import_fail(import, FV_ERR_FORMAT,
                       "layer '%.*s' has %zu sets of weights, but %s needs %zu. %s", FV_QUOTE(name),
                       found, import->graph->path, count, mismatch);
    fv_wire blob;
    for (size_t i = 0; i < count && fv_wire_next_child(&saved.message, saved.blob_field, &blob);
         i++)
        blobs[i] = read_blob(import, name, blob, &shapes[i]);
}

void fv_caffe_blobs(fv_file_node *node, const fv_shape *shapes, size_t count, fv_id *blobs)
{
    fv_import *import = node->import;
    const fv_caffe_layer *layer = node->details;
    for (size_t i = 0; i < count; i++) blobs[i] = FV_NO_VALUE;
    if (!import->weights)
        fv_import_fail(import, FV_ERR_ARGUMENT,
                       "layer '%.*s' needs weights, which a .prototxt does not hold. Give the "
                       "network's .caffemodel as well.",
                       FV_QUOTE(layer->name));
    if (!import->weights || !fv_import_ok(import) || node->refusal[0]) return;
    const fv_source model = read_weights(import);
    read_blobs(import, layer, shapes, count, blobs);
    read_model_again(import, model);
}
