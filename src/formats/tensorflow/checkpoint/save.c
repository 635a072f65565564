/* Writes a session's variables as a checkpoint of one shard. */
#include "core/output.h"
#include "formats/tensorflow/checkpoint/bundle.h"
#include "formats/tensorflow/paths.h"
#include "formats/tensorflow/tensorflow.h"
#include "graph/session.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { STRING_TYPE = 7, VERSION_PRODUCER = 1 };
enum { ALIGNMENT = 8 }; /* so that a reader can use every tensor where it lies */

typedef struct saver {
    fv_output data, index;
    size_t written;
    fv_table table;
    fv_wire_writer text; /* the description or table being made */
    fv_region memory;
    fv_crc crc;
} saver;

/* Takes the row's value from `text`. */
static fv_status add_row(saver *s, const char *key, fv_error *err)
{
    const fv_table_row row = {
        fv_bytes_of(key), {fv_region_text(&s->memory, s->text.data, s->text.size), s->text.size}};
    s->text.size = 0;
    if (s->text.failed || !row.value.data ||
        !fv_grow(&s->table.rows, &s->table.capacity, s->table.count + 1, sizeof row))
        return fv_fail_memory(err);
    s->table.rows[s->table.count++] = row;
    return FV_OK;
}

static fv_status add_tensor(saver *s, const char *key, int64_t type, const fv_shape *shape,
                            fv_bytes data, uint32_t crc, fv_error *err)
{
    for (; s->written % ALIGNMENT; s->written++) fputc(0, s->data.stream);
    fv_wire_put_int(&s->text, FV_BUNDLE_TYPE, type);
    fv_tf_put_shape(&s->text, FV_BUNDLE_SHAPE, shape);
    fv_wire_put_int(&s->text, FV_BUNDLE_OFFSET, (int64_t)s->written);
    fv_wire_put_int(&s->text, FV_BUNDLE_SIZE, (int64_t)data.size);
    fv_wire_put_number(&s->text, FV_BUNDLE_CRC, FV_WIRE_FIXED32, crc);
    s->written += fwrite(fv_bytes_start(data), 1, data.size, s->data.stream);
    FV_TRY(fv_output_check(&s->data, err));
    return s->text.failed ? fv_fail_memory(err) : add_row(s, key, err);
}

static fv_status add_variable(const fv_variable *variable, const fv_view *value, void *work,
                              fv_error *err)
{
    saver *s = work;
    if (!*variable->name) return FV_OK;
    const int64_t count = fv_shape_elements(&value->shape);
    const fv_dtype dtype = variable->dtype ? variable->dtype : value->dtype;
    fv_bytes data = {value->data, (size_t)count * fv_dtype_size(dtype)};
    if (dtype != value->dtype) { /* a float16 variable is updated in float32 */
        data.data = fv_region_alloc(&s->memory, data.size, 1);
        if (!data.data) return fv_fail_memory(err);
        const fv_view narrow = fv_view_dense(dtype, &value->shape, data.data);
        for (int64_t i = 0; i < count; i++) fv_view_set(&narrow, i, fv_view_get(value, i));
    }
    return add_tensor(s, variable->name, fv_tf_type_code(dtype), &value->shape, data,
                      fv_crc_of(&s->crc, data), err);
}

static fv_status add_header(saver *s, fv_error *err)
{
    fv_wire_put_int(&s->text, FV_BUNDLE_SHARDS, 1);
    const size_t version = fv_wire_open(&s->text, FV_BUNDLE_VERSION);
    fv_wire_put_int(&s->text, VERSION_PRODUCER, 1);
    fv_wire_close(&s->text, version);
    return s->text.failed ? fv_fail_memory(err) : add_row(s, "", err);
}

/* Both files are safely on the disk before either replaces an older one. */
static fv_status settle(const fv_output *output, fv_error *err)
{
    if (fflush(output->stream) || (*output->temporary && fsync(fileno(output->stream))))
        return fv_fail_write(output->path, errno, err);
    return fv_output_check(output, err);
}

static fv_status open_files(saver *s, const char *prefix, fv_error *err)
{
    if (!*prefix || fv_is_folder(prefix))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "'%s' names no checkpoint. Give the start of its files' names, such as "
                       "out/model.ckpt.",
                       prefix);
    char path[PATH_MAX + 32];
    const int length = (int)fv_min(fv_checkpoint_prefix(prefix), PATH_MAX);
    snprintf(path, sizeof path, "%.*s" FV_SHARD_SUFFIX, length, prefix, 0, 1);
    FV_TRY(fv_output_open(&s->data, path, err));
    snprintf(path, sizeof path, "%.*s" FV_INDEX_SUFFIX, length, prefix);
    return fv_output_open(&s->index, path, err);
}

static fv_status save(saver *s, const fv_session *session, const char *prefix, fv_error *err)
{
    const fv_graph *graph = fv_session_graph(session);
    FV_TRY(open_files(s, prefix, err));
    FV_TRY(fv_session_visit_variables(session, add_variable, s, err));
    if (!s->table.count)
        return fv_fail(err, FV_ERR_ARGUMENT, "%s has no variables %s.", graph->path,
                       graph->variables.count ? "with a value. Run their initialiser before saving"
                                              : "to save");
    const fv_checkpoint_objects *objects = graph->checkpoint_objects;
    if (objects)
        FV_TRY(add_tensor(s, FV_OBJECTS_KEY, STRING_TYPE, &(fv_shape){0}, objects->data,
                          objects->crc, err));
    FV_TRY(add_header(s, err));
    fv_table_write(&s->table, &s->crc, &s->text);
    if (s->text.failed) return fv_fail_memory(err);
    fwrite(s->text.data, 1, s->text.size, s->index.stream);
    FV_TRY(settle(&s->index, err));
    FV_TRY(settle(&s->data, err));
    FV_TRY(fv_output_commit(&s->data, err));
    return fv_output_commit(&s->index, err);
}

fv_status fv_session_save(const fv_session *session, const char *prefix, fv_error *err)
{
    if (!session || !prefix) return fv_fail_null(err);
    saver *s = calloc(1, sizeof *s);
    if (!s) return fv_fail_memory(err);
    fv_crc_init(&s->crc);
    const fv_status status = save(s, session, prefix, err);
    fv_output_discard(&s->data);
    fv_output_discard(&s->index);
    fv_region_free(&s->memory);
    free(s->table.rows);
    free(s->text.data);
    free(s);
    return status;
}
