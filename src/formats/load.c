#include "formats/identify.h"
#include "formats/import.h"

static const struct {
    const char *name;
    fv_importer *import;
    bool channels_first;
} formats[] = {
    [FV_FILE_TFLITE] = {"TensorFlow Lite", fv_import_tflite, false},
    [FV_FILE_ONNX] = {"ONNX", fv_import_onnx, true},
    [FV_FILE_GRAPHDEF] = {"TensorFlow GraphDef", fv_import_tensorflow, false},
    [FV_FILE_PROTOTXT] = {"Caffe", fv_import_caffe, true},
    [FV_FILE_CAFFEMODEL] = {NULL, NULL, false},
};

static fv_status check_model(const fv_source *model, fv_identity identity, fv_error *err)
{
    if (formats[identity.kind].import) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "%s is %s. %s", model->path, identity.what,
                   identity.remedy ? identity.remedy
                                   : "Name a model instead: ONNX (.onnx), TensorFlow Lite "
                                     "(.tflite), a frozen TensorFlow graph (.pb) or Caffe "
                                     "(.prototxt).");
}

static fv_status check_weights(const fv_source *model, fv_identity model_identity,
                               const fv_source *weights, fv_error *err)
{
    if (model_identity.kind != FV_FILE_PROTOTXT)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s is %s, which has its own weights. Leave out %s.",
                       model->path, model_identity.what, weights->path);
    const fv_identity identity = fv_identify(weights->bytes);
    if (identity.kind == FV_FILE_CAFFEMODEL) return FV_OK;
    return fv_fail(err, FV_ERR_FORMAT, "%s is %s. %s%sThe weights of %s must be a .caffemodel.",
                   weights->path, identity.what, identity.remedy ? identity.remedy : "",
                   identity.remedy ? " " : "", model->path);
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

static fv_status map_and_read(fv_graph *graph, const char *path, const char *weights, fv_error *err)
{
    fv_source sources[2] = {{.path = path}, {.path = weights}};
    for (int i = 0; i < (weights ? 2 : 1); i++) {
        FV_TRY(fv_file_map(sources[i].path, &graph->files[i], err));
        sources[i].bytes = (fv_bytes){(const char *)graph->files[i].data, graph->files[i].size};
    }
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
