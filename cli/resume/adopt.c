#include "resume/adopt.h"

#include "resume/call.h"
#include "resume/lines.h"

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

typedef struct adoption {
    cli_resume *resume;
    json_t *by_name;
} adoption;

/* False unless it is some source's next frame. */
static bool take_line(void *user, const cli_line *line)
{
    const adoption *a = user;
    cli_resume *resume = a->resume;
    const json_t *known = json_object_get(a->by_name, line->source);
    const size_t source = (size_t)json_integer_value(known);
    if (!known || line->frame != resume->done[source].frames) return false;
    resume->done[source] =
        (cli_headway){line->frame + 1, resume->sources->items[source].kind == FV_MEDIA_PICTURE};
    cli_extent *kept = &resume->kept[0];
    if (!kept->bytes) {
        resume->sample = strdup(line->text);
        resume->sample_source = source;
    }
    kept->checksum = (uint32_t)crc32_z(kept->checksum, (const Bytef *)line->text, line->length);
    kept->bytes += line->length;
    return resume->sample;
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
    adoption a = {resume, index_names(json_object_get(resume->call, "inputs"))};
    const bool fits = cli_read_lines(file, take_line, &a);
    json_decref(a.by_name);
    fclose(file);
    if (!fits) return cli_adopt_fail_foreign(resume, err);
    return json_object_set_new(resume->call, "earlier", steps_so_far(resume)) ? fv_fail_memory(err)
                                                                              : FV_OK;
}
