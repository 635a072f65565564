#include "formats/import.h"

#include <stdarg.h>
#include <stdio.h>

static const char remedy[] = "The file is cut short or damaged: download or export it again.";

bool fv_import_ok(const fv_import *import)
{
    return import->status == FV_OK && !import->damaged && import->graph->status == FV_OK;
}

fv_status fv_import_status(fv_import *import)
{
    if (import->status != FV_OK) return import->status;
    if (import->damaged)
        import->status =
            fv_fail(import->err, FV_ERR_FORMAT,
                    "%s: a part of this %s file does not fit in its %zu bytes. %s",
                    import->source.path, import->graph->format, import->source.bytes.size, remedy);
    else
        import->status = fv_graph_status(import->graph, import->err);
    return import->status;
}

/* Names in a damaged file may hold anything, and must not steer a terminal. */
static void format_printable(char *text, size_t size, const char *format, va_list args)
{
    vsnprintf(text, size, format, args);
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f) *text = '?';
}

fv_id fv_import_fail(fv_import *import, fv_status status, const char *format, ...)
{
    if (fv_import_status(import) != FV_OK) return FV_NO_VALUE;
    char text[sizeof import->err->message];
    va_list args;
    va_start(args, format);
    format_printable(text, sizeof text, format, args);
    va_end(args);
    import->status = fv_fail(import->err, status, "%s: %s", import->source.path, text);
    return FV_NO_VALUE;
}

fv_id fv_import_damaged(fv_import *import, const char *format, ...)
{
    char cause[sizeof import->err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return fv_import_fail(import, FV_ERR_FORMAT, "%s. %s", cause, remedy);
}

fv_id fv_import_out_of_memory(fv_import *import)
{
    if (fv_import_status(import) == FV_OK) import->status = fv_fail_memory(import->err);
    return FV_NO_VALUE;
}

bool fv_import_spend(fv_import *import, size_t bytes)
{
    if (bytes <= import->allowance)
        import->allowance -= bytes;
    else
        fv_import_fail(import, FV_ERR_LIMIT,
                       "it unpacks to more than the limit of %zu MiB plus %d times its own size. "
                       "If it is not damaged, export it with its tensors written in full.",
                       FV_UNPACKED_BYTES >> 20, FV_UNPACKED_PER_BYTE);
    return fv_import_ok(import);
}

void *fv_import_alloc(fv_import *import, size_t count, size_t size)
{
    if (!fv_import_spend(import, count * size)) return NULL;
    void *memory = fv_region_alloc(&import->scratch, count, size);
    if (!memory) fv_import_out_of_memory(import);
    return memory;
}

fv_wire fv_import_message(fv_import *import)
{
    return (fv_wire){import->source.bytes, &import->damaged};
}

bool fv_import_rank(fv_import *import, fv_bytes name, size_t rank)
{
    if (rank > FV_MAX_RANK)
        fv_import_fail(import, FV_ERR_LIMIT,
                       "tensor '%.*s' has %zu dimensions, and the limit is %d. Export the model "
                       "with fewer.",
                       FV_QUOTE(name), rank, FV_MAX_RANK);
    return rank <= FV_MAX_RANK;
}

static bool measure(fv_import *import, const fv_stored *tensor, size_t *bytes)
{
    if (!fv_shape_is_valid(&tensor->shape)) {
        fv_import_fail(import, FV_ERR_LIMIT,
                       "tensor '%.*s' claims the shape %s, but a stored tensor has from 0 to %d "
                       "elements. The file is probably damaged: download or export it again.",
                       FV_QUOTE(tensor->name), fv_shape_text(&tensor->shape).text, FV_MAX_ELEMENTS);
        return false;
    }
    *bytes = (size_t)fv_shape_elements(&tensor->shape) * fv_dtype_size(tensor->dtype);
    return true;
}

static fv_id fail_size(fv_import *import, const fv_stored *tensor, size_t needed, size_t found)
{
    return fv_import_damaged(import, "tensor '%.*s' (%s, %s) needs %zu bytes but has %zu",
                             FV_QUOTE(tensor->name), fv_dtype_name(tensor->dtype),
                             fv_shape_text(&tensor->shape).text, needed, found);
}

fv_id fv_import_constant(fv_import *import, const fv_stored *tensor, fv_bytes data)
{
    static const int64_t nothing = 0;
    size_t bytes;
    if (!measure(import, tensor, &bytes)) return FV_NO_VALUE;
    if (data.size != bytes) return fail_size(import, tensor, bytes, data.size);
    if (!fv_import_spend(import, bytes)) return FV_NO_VALUE;
    return fv_graph_constant(import->graph, tensor->dtype, &tensor->shape,
                             bytes ? (const void *)data.data : &nothing);
}

void *fv_import_new_constant(fv_import *import, const fv_stored *tensor, fv_id *id)
{
    *id = FV_NO_VALUE;
    size_t bytes;
    if (!measure(import, tensor, &bytes) || !fv_import_spend(import, bytes)) return NULL;
    return fv_graph_new_constant(import->graph, tensor->dtype, &tensor->shape, id);
}

fv_id fv_import_listed(fv_import *import, const fv_stored *tensor, fv_wire_list list,
                       bool repeat_last)
{
    size_t bytes;
    if (!measure(import, tensor, &bytes)) return FV_NO_VALUE;
    const fv_bytes packed = fv_wire_in_place(list);
    if (packed.size == bytes && packed.data) return fv_import_constant(import, tensor, packed);

    const size_t item_size = fv_dtype_size(tensor->dtype);
    const size_t listed = fv_wire_read(list, NULL, item_size, 0) * item_size;
    if (listed > bytes || (listed < bytes && !repeat_last))
        return fail_size(import, tensor, bytes, listed);
    fv_id id;
    char *data = fv_import_new_constant(import, tensor, &id);
    if (!data || !listed) return id;
    fv_wire_read(list, data, item_size, listed / item_size);
    for (size_t at = listed; at < bytes; at++) data[at] = data[at - item_size];
    return id;
}

fv_id fv_import_unsupported(fv_import *import, const fv_id *inputs, int32_t input_count,
                            const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    format_printable(text, sizeof text, format, args);
    va_end(args);
    const size_t length = strlen(text);
    if (!fv_import_spend(import, length + (size_t)input_count * sizeof *inputs)) return FV_NO_VALUE;
    const fv_attrs attrs = {.unsupported = fv_region_text(&import->graph->memory, text, length)};
    if (!attrs.unsupported) return fv_import_out_of_memory(import);
    return fv_graph_node(import->graph, FV_OP_UNSUPPORTED, &attrs, inputs, input_count);
}

void fv_import_declare(fv_import *import, fv_id value, fv_dtype dtype, const fv_shape *shape)
{
    if (value == FV_NO_VALUE || import->graph->values[value].kind != FV_VALUE_COMPUTED) return;
    if (dtype != FV_DTYPE_NONE) import->graph->values[value].dtype = dtype;
    if (shape->rank >= 0) import->graph->values[value].shape = *shape;
}
