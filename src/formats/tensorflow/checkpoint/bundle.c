#include "formats/tensorflow/checkpoint/bundle.h"

#include "formats/tensorflow/paths.h"
#include "formats/tensorflow/tensorflow.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_SHARDS = 99999 };

static bool find(const fv_bundle *bundle, fv_bytes key, fv_wire *entry)
{
    const int32_t row = fv_names_get(&bundle->keys, fv_bytes_start(key), key.size);
    if (row >= 0) *entry = (fv_wire){bundle->table.rows[row].value, &bundle->import->damaged};
    return row >= 0;
}

static void read_header(fv_bundle *bundle)
{
    fv_import *import = bundle->import;
    fv_wire header = {.damaged = &import->damaged};
    find(bundle, (fv_bytes){0}, &header);
    const int64_t count = fv_wire_int(header, FV_BUNDLE_SHARDS, 0);
    if (count < 1 || count > MOST_SHARDS)
        fv_import_damaged(import, "it does not say how many data files there are");
    else if (fv_wire_int(header, FV_BUNDLE_BIG_ENDIAN, 0))
        fv_import_fail(import, FV_ERR_UNSUPPORTED,
                       "it is big-endian. Save it on an x86-64 or Arm machine.");
    else
        bundle->shards = fv_import_alloc(import, (size_t)count, sizeof *bundle->shards);
    if (bundle->shards) bundle->shard_count = (int)count;
}

fv_bundle *fv_bundle_open(fv_import *import)
{
    fv_bundle *bundle = fv_import_alloc(import, 1, sizeof *bundle);
    if (!bundle) return NULL;
    bundle->import = import;
    bundle->model = import->source;
    import->source = *import->weights;
    fv_crc_init(&bundle->crc);
    fv_table_read(import, &bundle->crc, &bundle->table);
    for (size_t i = 0; i < bundle->table.count && fv_import_ok(import); i++) {
        const fv_bytes key = bundle->table.rows[i].key;
        if (!fv_names_set(&bundle->keys, key.data, key.size, (int32_t)i))
            fv_import_out_of_memory(import);
    }
    read_header(bundle);
    if (fv_import_ok(import)) return bundle;
    fv_bundle_close(bundle);
    return NULL;
}

void fv_bundle_close(fv_bundle *bundle)
{
    fv_import *import = bundle->import;
    fv_import_status(import); /* puts any damage down to this file */
    import->source = bundle->model;
    for (int i = 0; i < bundle->shard_count; i++)
        if (bundle->shards[i].data != import->graph->files[1].data)
            fv_file_unmap(&bundle->shards[i]);
    fv_names_free(&bundle->keys);
    free(bundle->table.rows);
}

/* The first shard that is needed stays mapped with the graph. */
static fv_bytes shard_of(fv_bundle *bundle, int index)
{
    fv_import *import = bundle->import;
    if (import->source.shard.data) return import->source.shard;
    fv_file *file = &bundle->shards[index];
    if (!file->data) {
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "%.*s" FV_SHARD_SUFFIX,
                 fv_checkpoint_prefix(import->source.path), import->source.path, index,
                 bundle->shard_count);
        fv_error cause;
        if (fv_file_map(path, file, &cause) != FV_OK)
            fv_import_fail(import, cause.status, "its data cannot be read. %s", cause.message);
        import->allowance += FV_UNPACKED_PER_BYTE * file->size;
        if (!import->graph->files[1].data) import->graph->files[1] = *file;
    }
    return (fv_bytes){(const char *)file->data, file->size};
}

/* Bytes that last as long as the graph. */
static fv_bytes data_of(fv_bundle *bundle, fv_bytes key, fv_wire entry)
{
    fv_import *import = bundle->import;
    const uint64_t index = (uint64_t)fv_wire_int(entry, FV_BUNDLE_SHARD, 0),
                   offset = (uint64_t)fv_wire_int(entry, FV_BUNDLE_OFFSET, 0),
                   size = (uint64_t)fv_wire_int(entry, FV_BUNDLE_SIZE, 0);
    fv_bytes shard = {0};
    if (size && index < (uint64_t)bundle->shard_count) shard = shard_of(bundle, (int)index);
    if (size && (offset > shard.size || size > shard.size - offset))
        fv_import_damaged(import, "'%.*s' lies past the end of its data file, which has %zu bytes",
                          FV_QUOTE(key), shard.size);
    if (!size || !shard.data || !fv_import_spend(import, size)) return (fv_bytes){0};
    fv_bytes data = {shard.data + offset, size};
    if (import->source.shard.data || shard.data == (const char *)import->graph->files[1].data)
        return data;
    data.data = fv_region_copy(&import->graph->memory, data.data, size);
    if (!data.data) fv_import_out_of_memory(import);
    return data;
}

static uint32_t crc_of(fv_wire entry)
{
    for (fv_wire_field field; fv_wire_next(&entry, &field);)
        if (field.number == FV_BUNDLE_CRC) return (uint32_t)field.bits;
    return 0;
}

fv_id fv_bundle_tensor(fv_bundle *bundle, fv_bytes key)
{
    fv_import *import = bundle->import;
    fv_wire entry;
    if (!key.size || !find(bundle, key, &entry)) return FV_NO_VALUE;
    fv_stored stored = {.name = key,
                        .dtype = fv_tf_plain_type(fv_wire_int(entry, FV_BUNDLE_TYPE, 0))};
    if (stored.dtype == FV_DTYPE_NONE || fv_wire_count_children(entry, FV_BUNDLE_SLICES))
        return fv_import_fail(import, FV_ERR_UNSUPPORTED,
                              "'%.*s' is partitioned, or not of plain numbers. Freeze the graph.",
                              FV_QUOTE(key));
    fv_tf_shape(import, key, fv_wire_child(entry, FV_BUNDLE_SHAPE), &stored.shape);
    const fv_bytes data = data_of(bundle, key, entry);
    if (!fv_import_ok(import)) return FV_NO_VALUE;
    if (!fv_crc_matches(&bundle->crc, data, crc_of(entry)))
        return fv_import_damaged(import, "the data of '%.*s' does not match its checksum",
                                 FV_QUOTE(key));
    return fv_import_constant(import, &stored, data);
}

void fv_bundle_keep_objects(fv_bundle *bundle)
{
    fv_graph *graph = bundle->import->graph;
    const fv_bytes key = fv_bytes_of(FV_OBJECTS_KEY);
    fv_wire entry;
    if (!find(bundle, key, &entry)) return;
    const fv_checkpoint_objects objects = {data_of(bundle, key, entry), crc_of(entry)};
    graph->checkpoint_objects = fv_region_copy(&graph->memory, &objects, sizeof objects);
    if (!graph->checkpoint_objects) fv_import_out_of_memory(bundle->import);
}
