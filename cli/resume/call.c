#include "resume/call.h"

#include "core/arith.h"

#include <string.h>
#include <sys/stat.h>

/* A run may go on elsewhere, as it must when a GPU is lost. */
static const char *const free_flags[] = {"resume",  "quiet", "show", "device",
                                         "threads", "cpu",   "batch"};
static const char *const output_flags[] = {"json", "csv", "coco", "draw", "export"};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

json_t *cli_file_stamp(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return json_null();
    const uint64_t changed = (uint64_t)file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec;
    return json_pack("[II]", (json_int_t)file.st_size, (json_int_t)changed);
}

static bool add_flag(json_t *flags, json_t *files, const char *name, const char *value)
{
    if (is_among(name, free_flags, FV_COUNT_OF(free_flags))) return true;
    if (!json_object_get(flags, name) && json_object_set_new(flags, name, json_array()))
        return false;
    if (!value) return true;
    json_t *text = cli_json_text(value);
    if (json_array_append_new(json_object_get(flags, name), text)) return false;
    if (is_among(name, output_flags, FV_COUNT_OF(output_flags))) return true;
    json_t *stamp = cli_file_stamp(value);
    return json_is_null(stamp) || !json_object_set_new(files, json_string_value(text), stamp);
}

json_t *cli_call_describe(const cli_call *call, const cli_sources *sources)
{
    json_t *flags = json_object(), *files = json_object(), *inputs = json_array();
    bool is_whole = true;
    for (size_t i = 0; i < call->flag_names.count; i++)
        is_whole &= add_flag(flags, files, call->flag_names.items[i], call->flag_values.items[i]);
    for (size_t i = 0; i < sources->count; i++)
        cli_json_append(&inputs, cli_json_text(sources->items[i].name));
    return json_pack("{ss so so so}", "command", is_whole ? call->command->name : NULL, "flags",
                     flags, "files", files, "inputs", inputs);
}

/* The first key of `a` whose value is another in `b`, or NULL. */
static const char *other_value(json_t *a, const json_t *b)
{
    const char *key;
    json_t *value;
    json_object_foreach (a, key, value)
        if (!json_equal(value, json_object_get(b, key))) return key;
    return NULL;
}

static fv_status compare_flags(json_t *before, json_t *now, fv_error *err)
{
    const char *name = other_value(before, now);
    if (name) {
        const char *value = json_string_value(json_array_get(json_object_get(before, name), 0));
        return fv_fail(err, FV_ERR_IO, "The earlier run had --%s%s%s.", name, value ? " " : "",
                       value ? value : "");
    }
    name = other_value(now, before);
    return name ? fv_fail(err, FV_ERR_IO, "The earlier run had no --%s.", name) : FV_OK;
}

static bool holds(const json_t *list, const json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item)) return true;
    return false;
}

static fv_status compare_inputs(const json_t *before, const json_t *now, fv_error *err)
{
    if (json_equal(before, now)) return FV_OK;
    size_t i = 0;
    while (json_equal(json_array_get(before, i), json_array_get(now, i))) i++;
    const json_t *was = json_array_get(before, i), *is = json_array_get(now, i);
    if (json_is_string(was) && !holds(now, was))
        return fv_fail(err, FV_ERR_IO, "The earlier run had the input %s.", json_string_value(was));
    if (is && !holds(before, is))
        return fv_fail(err, FV_ERR_IO, "The earlier run had no input %s.", json_string_value(is));
    return fv_fail(err, FV_ERR_IO, "The earlier run had its inputs in another order.");
}

fv_status cli_call_compare(json_t *before, json_t *now, fv_error *err)
{
    if (!json_equal(json_object_get(before, "command"), json_object_get(now, "command")))
        return fv_fail(err, FV_ERR_IO, "The earlier run was of another command.");
    FV_TRY(compare_flags(json_object_get(before, "flags"), json_object_get(now, "flags"), err));
    const char *file = other_value(json_object_get(before, "files"), json_object_get(now, "files"));
    if (file) return fv_fail(err, FV_ERR_IO, "%s has changed since the earlier run.", file);
    return compare_inputs(json_object_get(before, "inputs"), json_object_get(now, "inputs"), err);
}
