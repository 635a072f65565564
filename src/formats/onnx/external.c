/* Tensors in files beside the model. A model is data: it cannot make us read any other file. */
#include "formats/onnx/onnx.h"
#include "formats/readers/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { TENSOR_EXTERNAL = 13, ENTRY_KEY = 1, ENTRY_VALUE = 2 };

static fv_bytes entry(fv_wire tensor, const char *key)
{
    for (fv_wire found; fv_wire_next_child(&tensor, TENSOR_EXTERNAL, &found);)
        if (fv_bytes_are(fv_wire_bytes(found, ENTRY_KEY), key))
            return fv_wire_bytes(found, ENTRY_VALUE);
    return (fv_bytes){0};
}

/* With the last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static bool goes_only_down(fv_bytes location)
{
    char text[PATH_MAX];
    const int length =
        snprintf(text, sizeof text, "/%.*s/", (int)fv_min((int64_t)location.size, PATH_MAX),
                 fv_bytes_start(location));
    for (size_t i = 0; i < location.size; i++)
        if ((unsigned char)location.data[i] < ' ') return false;
    return length < PATH_MAX && text[1] != '/' && !strstr(text, "/../");
}

/* Whether the real path `file` is under the model's folder. Download caches link both the model
 * and its data into one store, so the folder that the model's own link leads to counts too. */
static bool is_beside(const char *model, const char *file)
{
    char path[PATH_MAX], folder[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.", folder_length(model), model);
    if (realpath(path, folder) && !strncmp(file, folder, strlen(folder)) &&
        file[strlen(folder)] == '/')
        return true;
    return realpath(model, folder) && !strncmp(file, folder, (size_t)folder_length(folder));
}

static void refuse_location(fv_import *import, fv_bytes location)
{
    fv_import_fail(import, FV_ERR_FORMAT,
                   "it keeps weights in '%.*s', which is outside its folder. Export it again with "
                   "the data beside it, or put the file itself in the place of a link.",
                   FV_QUOTE(location));
}

static void map(fv_import *import, fv_bytes location, fv_file *file)
{
    const char *model = import->source.path;
    char path[2 * PATH_MAX], real[PATH_MAX];
    if (!goes_only_down(location)) {
        refuse_location(import, location);
        return;
    }
    snprintf(path, sizeof path, "%.*s%.*s", folder_length(model), model, (int)location.size,
             location.data);
    fv_error cause;
    if (!realpath(path, real))
        fv_import_fail(import, FV_ERR_IO,
                       "its weights are in %s: %m. Put the file that was exported with it there.",
                       path);
    else if (!is_beside(model, real))
        refuse_location(import, location);
    else if (fv_file_map(real, file, &cause) != FV_OK)
        fv_import_fail(import, cause.status, "its weights cannot be read. %s", cause.message);
}

/* The tensor's bytes within the file. */
static fv_bytes range_of(fv_import *import, const fv_stored *stored, fv_wire tensor,
                         const fv_file *file)
{
    const fv_bytes offset_text = entry(tensor, "offset"), length_text = entry(tensor, "length");
    int64_t offset = 0, length = 0;
    if (fv_shape_is_valid(&stored->shape))
        length = fv_shape_elements(&stored->shape) * (int64_t)fv_dtype_size(stored->dtype);
    if ((!offset_text.size || fv_text_to_int(offset_text, &offset)) &&
        (!length_text.size || fv_text_to_int(length_text, &length)) &&
        (uint64_t)offset <= file->size && (uint64_t)length <= file->size - (uint64_t)offset)
        return (fv_bytes){(const char *)file->data + offset, (size_t)length};
    const fv_bytes location = entry(tensor, "location");
    fv_import_damaged(import, "tensor '%.*s' lies past the end of %.*s, which has %zu bytes",
                      FV_QUOTE(stored->name), FV_QUOTE(location), file->size);
    return (fv_bytes){0};
}

/* The first file stays mapped. Where there are more, their tensors are copied. */
static fv_id copy_from_another_file(fv_import *import, const fv_stored *stored, fv_wire tensor)
{
    fv_file file = {0};
    fv_id id = FV_NO_VALUE;
    map(import, entry(tensor, "location"), &file);
    if (!file.data) return id;
    fv_bytes data = range_of(import, stored, tensor, &file);
    import->allowance += data.size;
    if (data.size) data.data = fv_region_copy(&import->graph->memory, data.data, data.size);
    id = data.size && !data.data ? fv_import_out_of_memory(import)
                                 : fv_import_constant(import, stored, data);
    fv_file_unmap(&file);
    return id;
}

fv_id fv_onnx_external_tensor(fv_onnx *model, const fv_stored *stored, fv_wire tensor)
{
    fv_import *import = model->import;
    fv_file *kept = &import->graph->files[1];
    const fv_bytes location = entry(tensor, "location");
    if (!kept->data) {
        map(import, location, kept);
        model->mapped = location;
        import->allowance += FV_UNPACKED_PER_BYTE * kept->size;
    }
    if (!kept->data) return FV_NO_VALUE;
    if (!fv_bytes_equal(location, model->mapped))
        return copy_from_another_file(import, stored, tensor);
    return fv_import_constant(import, stored, range_of(import, stored, tensor, kept));
}
