#include "formats/identify.h"
#include "formats/import.h"
#include "formats/tensorflow/paths.h"

static const struct {
    const char *name;
    fv_importer *import;
    bool channels_first;
} formats[] = {
    [FV_FILE_TFLITE] = {"TensorFlow Lite", fv_import_tflite, false},
    [FV_FILE_ONNX] = {"ONNX", fv_import_onnx, true},
    [FV_FILE_GRAPHDEF] = {"TensorFlow GraphDef", fv_import_graph_def, false},
    [FV_FILE_META_GRAPH] = {"TensorFlow meta graph", fv_import_meta_graph, false},
    [FV_FILE_SAVED_MODEL] = {"TensorFlow SavedModel", fv_import_saved_model, false},
    [FV_FILE_PROTOTXT] = {"Caffe", fv_import_caffe, true},
    [FV_FILE_CAFFEMODEL] = {NULL, NULL, false},
};

static fv_status check_model(const fv_source *model, fv_identity identity, fv_error *err)
{
    if (formats[identity.kind].import) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "%s is %s. %s", model->path, identity.what,
                   identity.remedy ? identity.remedy
                                   : "Name a model instead: ONNX (.onnx), TensorFlow Lite "
                                     "(.tflite), TensorFlow (.pb, .meta, a SavedModel) or Caffe "
                                     "(.prototxt).");
}

static bool is_tensorflow(fv_file_kind kind)
{
    return kind == FV_FILE_GRAPHDEF || kind == FV_FILE_META_GRAPH || kind == FV_FILE_SAVED_MODEL;
}

static fv_status check_weights(const fv_source *model, fv_identity model_identity,
                               const fv_source *weights, fv_error *err)
{
    const bool is_caffe = model_identity.kind == FV_FILE_PROTOTXT;
    if (!is_caffe && !is_tensorflow(model_identity.kind))
        return fv_fail(err, FV_ERR_ARGUMENT, "%s is %s, which has its own weights. Leave out %s.",
                       model->path, model_identity.what, weights->path);
    const fv_identity identity = fv_identify(weights->bytes);
    if (identity.kind == (is_caffe ? FV_FILE_CAFFEMODEL : FV_FILE_CHECKPOINT)) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "%s is %s. %s%sThe weights of %s must be %s.", weights->path,
                   identity.what, identity.remedy ? identity.remedy : "",
                   identity.remedy ? " " : "", model->path,
                   is_caffe ? "a .caffemodel" : "a checkpoint, with a whole .index file");
}

fv_status fv_graph_read(fv_graph *graph, const fv_source *model, const fv_source *weights,
                        fv_error *err)
{
    const fv_identity identity = fv_identify(model->bytes);
    FV_TRY(check_model(model, identity, err));
    if (weights) FV_TRY(check_weights(model, identity, weights, err));
    graph->format = formats[identity.kind].name;
    graph->channels_first = formats[identity.kind].channels_first;

    const size_t size = model->bytes.size + (weights ? weights->bytes.size : 0);
    fv_import import = {.graph = graph,
                        .source = *model,
                        .weights = weights,
                        .allowance = FV_UNPACKED_BYTES + FV_UNPACKED_PER_BYTE * size,
                        .err = err};
    formats[identity.kind].import(&import);
    if (!graph->count) fv_import_damaged(&import, "it holds no network");
    const fv_status status = fv_import_status(&import);
    fv_region_free(&import.scratch);
    return status;
}

static fv_status map(const char *path, fv_file *file, fv_source *source, fv_error *err)
{
    FV_TRY(fv_file_map(path, file, err));
    *source = (fv_source){.path = path, .bytes = {(const char *)file->data, file->size}};
    return FV_OK;
}

/* Only the checkpoint's data stays mapped, not its index. */
fv_status fv_graph_read_with_checkpoint(fv_graph *graph, const fv_source *model,
                                        const char *weights, fv_error *err)
{
    char path[PATH_MAX];
    FV_TRY(fv_find_checkpoint(model->path, fv_identify(model->bytes).kind, weights, path, err));
    if (!*path) return fv_graph_read(graph, model, NULL, err);
    fv_file file;
    fv_source index;
    FV_TRY(map(path, &file, &index, err));
    const fv_status status = fv_graph_read(graph, model, &index, err);
    fv_file_unmap(&file);
    return status;
}

static fv_status map_and_read(fv_graph *graph, const char *path, const char *weights, fv_error *err)
{
    char inside[PATH_MAX];
    if (fv_is_folder(path)) {
        FV_TRY(fv_find_saved_model(path, inside, err));
        path = inside;
    }
    fv_source sources[2];
    FV_TRY(map(path, &graph->files[0], &sources[0], err));
    if (is_tensorflow(fv_identify(sources[0].bytes).kind))
        return fv_graph_read_with_checkpoint(graph, &sources[0], weights, err);
    if (weights) FV_TRY(map(weights, &graph->files[1], &sources[1], err));
    return fv_graph_read(graph, &sources[0], weights ? &sources[1] : NULL, err);
}

fv_status fv_graph_load(const char *path, const char *weights, fv_graph **out, fv_error *err)
{
    *out = NULL;
    fv_graph *graph = fv_graph_create(path);
    if (!graph) return fv_fail_memory(err);
    const fv_status status = map_and_read(graph, path, weights, err);
    if (status == FV_OK)
        *out = graph;
    else
        fv_graph_free(graph);
    return status;
}
