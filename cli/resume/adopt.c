#include "resume/adopt.h"

#include "core/arith.h"
#include "resume/call.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

fv_status cli_adopt_fail_foreign(const cli_resume *resume, fv_error *err)
{
    return fv_fail(err, FV_ERR_IO,
                   "--resume cannot go on. %s was made from other inputs, with other flags or on "
                   "another device. Make the same call, or remove it to begin again.",
                   resume->paths[0]);
}

/* The rest of a line is long, and of no interest. Inside a name, the quotes would be escaped. */
static json_t *parse_start(char *line)
{
    char *rest = strstr(line, ",\"time\":");
    if (!rest) return NULL;
    *rest = '}';
    json_t *start = json_loadb(line, (size_t)(rest + 1 - line), 0, NULL);
    *rest = ',';
    return start;
}

/* False unless it is some source's next frame. */
static bool take_line(cli_resume *resume, const json_t *by_name, char *line, size_t length)
{
    json_t *start = parse_start(line);
    const char *name = json_string_value(json_object_get(start, "source"));
    const json_t *known = name ? json_object_get(by_name, name) : NULL;
    const json_int_t frame = json_integer_value(json_object_get(start, "frame"));
    json_decref(start);
    const size_t source = (size_t)json_integer_value(known);
    if (!known || frame != resume->done[source].frames) return false;
    resume->done[source] =
        (cli_headway){frame + 1, resume->sources->items[source].kind == FV_MEDIA_PICTURE};
    cli_extent *kept = &resume->kept[0];
    if (!kept->bytes) {
        resume->sample = strdup(line);
        resume->sample_source = source;
    }
    kept->checksum = (uint32_t)crc32_z(kept->checksum, (const Bytef *)line, length);
    kept->bytes += length;
    return resume->sample;
}

static bool take_lines(cli_resume *resume, const json_t *by_name, FILE *file)
{
    static const char start[] = "{\"source\":";
    char *line = NULL;
    size_t capacity = 0;
    bool fits = true;
    for (ssize_t length; fits && (length = getline(&line, &capacity, file)) > 0;)
        fits = line[length - 1] == '\n'
                   ? take_line(resume, by_name, line, (size_t)length)
                   : !memcmp(line, start, (size_t)fv_min(length, sizeof start - 1));
    free(line);
    return fits && feof(file);
}

static json_t *index_names(const json_t *names)
{
    json_t *by_name = json_object();
    for (size_t i = json_array_size(names); i--;)
        json_object_set_new(by_name, json_string_value(json_array_get(names, i)),
                            json_integer((json_int_t)i));
    return by_name;
}

static json_t *steps_so_far(const cli_resume *resume)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < resume->sources->count; i++) {
        const cli_headway done = resume->done[i];
        if (!done.frames) continue;
        const cli_step step = {i,
                               done.frames,
                               done.ended,
                               {resume->kept[0]},
                               cli_file_stamp(resume->sources->items[i].input)};
        cli_json_append(&steps, cli_step_pack(&step));
        json_decref(step.file);
    }
    return steps;
}

fv_status cli_adopt(cli_resume *resume, const char *results, fv_error *err)
{
    if (resume->paths[1] || resume->folders[0] || resume->folders[1])
        return fv_fail(err, FV_ERR_IO,
                       "--resume cannot go on. %s was begun without it, and then --json must be "
                       "the only output. Remove the file to begin again.",
                       results);
    FILE *file = fopen(results, "re");
    if (!file) return fv_fail(err, FV_ERR_IO, "%s: %m. Check the file's permissions.", results);
    json_t *by_name = index_names(json_object_get(resume->call, "inputs"));
    const bool fits = take_lines(resume, by_name, file);
    json_decref(by_name);
    fclose(file);
    if (!fits) return cli_adopt_fail_foreign(resume, err);
    return json_object_set_new(resume->call, "earlier", steps_so_far(resume)) ? fv_fail_memory(err)
                                                                              : FV_OK;
}
