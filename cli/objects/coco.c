#include "objects/coco.h"

#include "core/file.h"
#include "formats/readers/bytes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ID_DIGITS = 18 };

static json_t *id_from_name(const char *name, size_t place)
{
    const char *dot = strrchr(name, '.'), *end = dot ? dot : name + strlen(name);
    while (end > name && !isdigit((unsigned char)end[-1])) end--;
    const char *start = end;
    while (start > name && end - start < MOST_ID_DIGITS && isdigit((unsigned char)start[-1]))
        start--;
    return json_integer(start < end ? strtoll(start, NULL, 10) : (json_int_t)place);
}

/* By file name; null for a name that two images have. */
static fv_status read_ids(const char *path, json_t *by_name, fv_error *err)
{
    fv_file file;
    FV_TRY(fv_file_map(path, &file, err));
    const fv_bytes text = fv_bytes_without_bom((fv_bytes){(const char *)file.data, file.size});
    json_error_t problem;
    json_t *set = json_loadb(text.data, text.size, 0, &problem), *image;
    fv_file_unmap(&file);
    if (!set)
        return fv_fail(err, FV_ERR_FORMAT, "%s is not valid JSON: %s at line %d. Mend it.", path,
                       problem.text, problem.line);
    size_t i;
    json_array_foreach (json_object_get(set, "images"), i, image) {
        const char *name = json_string_value(json_object_get(image, "file_name"));
        if (!name) continue;
        name = basename(name);
        json_object_set(by_name, name,
                        json_object_get(by_name, name) ? json_null()
                                                       : json_object_get(image, "id"));
    }
    json_decref(set);
    return FV_OK;
}

static fv_status look_up_ids(cli_coco *coco, json_t *by_name, fv_error *err)
{
    FV_TRY(read_ids(coco->annotations, by_name, err));
    for (size_t i = 0; i < coco->sources->count; i++) {
        const char *name = basename(coco->sources->items[i].name);
        json_t *id = json_object_get(by_name, name);
        if (!id || json_is_null(id))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s lists %s image named %s. Give the pictures of that data set.",
                           coco->annotations, id ? "more than one" : "no", name);
        if (json_array_append(coco->ids, id)) return fv_fail_memory(err);
    }
    return FV_OK;
}

static fv_status derive_ids(cli_coco *coco, json_t *owners, fv_error *err)
{
    const cli_source *sources = coco->sources->items;
    for (size_t i = 0; i < coco->sources->count; i++) {
        json_t *id = id_from_name(basename(sources[i].name), i);
        if (json_array_append_new(coco->ids, id)) return fv_fail_memory(err);
        char key[24];
        snprintf(key, sizeof key, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
        const json_t *owner = json_object_get(owners, key);
        if (owner)
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s and %s would both be image %s in --coco. Give the data set's "
                           "annotations with --coco-ids, or use --json.",
                           sources[json_integer_value(owner)].name, sources[i].name, key);
        if (json_object_set_new(owners, key, json_integer((json_int_t)i)))
            return fv_fail_memory(err);
    }
    return FV_OK;
}

fv_status cli_coco_number(cli_coco *coco, const cli_sources *sources, fv_error *err)
{
    if (sources->pictures < sources->count && (sources->count > 1 || coco->annotations))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--coco takes pictures, or one video without --coco-ids. Use --json.");
    coco->sources = sources;
    coco->ids = json_array();
    json_t *table = json_object();
    const fv_status status = !coco->ids || !table ? fv_fail_memory(err)
                             : coco->annotations  ? look_up_ids(coco, table, err)
                                                  : derive_ids(coco, table, err);
    json_decref(table);
    return status;
}

static fv_status write_entry(cli_coco *coco, json_t *entry, fv_error *err)
{
    char *line = cli_json_line(entry);
    if (!line) return fv_fail_memory(err);
    fv_status status =
        cli_output_write(&coco->output, coco->output.written.bytes ? "," : "[", 1, err);
    if (!status) status = cli_output_write(&coco->output, line, strlen(line), err);
    free(line);
    return status;
}

fv_status cli_coco_add(cli_coco *coco, const cli_source *source, int64_t frame,
                       const cli_objects *objects, fv_error *err)
{
    json_t *id =
        source->kind == FV_MEDIA_PICTURE
            ? json_incref(json_array_get(coco->ids, (size_t)(source - coco->sources->items)))
            : json_integer(frame);
    fv_status status = FV_OK;
    for (size_t i = 0; !status && i < fv_instances_count(objects->instances); i++)
        status = write_entry(coco, cli_objects_coco_entry(objects, i, id), err);
    json_decref(id);
    return status;
}

fv_status cli_coco_finish(cli_coco *coco, fv_error *err)
{
    if (!coco->path) return FV_OK;
    const char *ending = coco->output.written.bytes ? "]\n" : "[]\n";
    FV_TRY(cli_output_write(&coco->output, ending, strlen(ending), err));
    return cli_output_finish(&coco->output, err);
}

void cli_coco_free(cli_coco *coco)
{
    cli_output_drop(&coco->output);
    json_decref(coco->ids);
}
