#include "resume/replay.h"

#include "core/arith.h"
#include "resume/call.h"
#include "resume/lines.h"

#include <string.h>
#include <zlib.h>

typedef struct replay {
    cli_resume *resume;
    FILE *outputs[CLI_GROWING_OUTPUTS];
    int short_output; /* that ends before a step says, as after a power cut; or -1 */
} replay;

/* False if the file ends first. */
static bool read_up_to(FILE *file, uint64_t bytes, cli_extent *read)
{
    unsigned char block[1 << 14];
    while (file && read->bytes < bytes) {
        const size_t size = (size_t)fv_min((int64_t)(bytes - read->bytes), sizeof block);
        if (fread(block, 1, size, file) != size) return false;
        read->checksum = (uint32_t)crc32_z(read->checksum, block, size);
        read->bytes += size;
    }
    return read->bytes >= bytes;
}

static fv_status fail_changed(const char *path, fv_error *err)
{
    return fv_fail(err, FV_ERR_IO, "%s has changed since the earlier run.", path);
}

static fv_status take_step(replay *r, json_t *packed, fv_error *err)
{
    cli_resume *resume = r->resume;
    cli_step step;
    if (!cli_step_unpack(packed, resume->sources->count, &step))
        return cli_record_fail_damaged(&resume->record, err);
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++) {
        cli_extent read = resume->kept[i];
        if (!resume->paths[i]) continue;
        if (!read_up_to(r->outputs[i], step.outputs[i].bytes, &read)) {
            if (!r->outputs[i])
                return fv_fail(err, FV_ERR_IO, "%s is missing, or may not be read.",
                               resume->paths[i]);
            r->short_output = i;
            return FV_OK;
        }
        if (read.bytes != step.outputs[i].bytes || read.checksum != step.outputs[i].checksum)
            return fail_changed(resume->paths[i], err);
    }
    const cli_source *source = &resume->sources->items[step.input];
    json_t *stamp = step.file ? cli_file_stamp(source->input) : NULL;
    const bool is_same = !step.file || json_equal(stamp, step.file);
    json_decref(stamp);
    if (!is_same) return fail_changed(source->name, err);
    resume->done[step.input] = (cli_headway){step.frames, step.ended};
    memcpy(resume->kept, step.outputs, sizeof resume->kept);
    return FV_OK;
}

static fv_status take_steps(replay *r, json_t *earlier, fv_error *err)
{
    cli_resume *resume = r->resume;
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        FV_TRY(take_step(r, json_array_get(earlier, i), err));
        if (r->short_output >= 0) return fail_changed(resume->paths[r->short_output], err);
    }
    while (r->short_output < 0) {
        resume->kept_of_record = resume->record.read;
        json_t *step;
        FV_TRY(cli_record_read(&resume->record, &step, err));
        if (!step) break;
        const fv_status status = take_step(r, step, err);
        json_decref(step);
        FV_TRY(status);
    }
    return FV_OK;
}

static bool is_of_an_open_input(void *open_inputs, const cli_line *line)
{
    return json_object_get(open_inputs, line->source);
}

/* What follows the last step will be cut off, so it must be something that is then done again. */
static bool may_lose_the_rest(const replay *r, int output, json_t *open_inputs)
{
    FILE *file = r->outputs[output];
    if (!file) return true;
    if (fseeko(file, (off_t)r->resume->kept[output].bytes, SEEK_SET) != 0) return false;
    if (output == 0) return cli_read_lines(file, is_of_an_open_input, open_inputs);
    static const char empty_array[] = "[]\n"; /* --coco's end comes after the last step */
    char rest[sizeof empty_array];
    return json_object_size(open_inputs) || fread(rest, 1, sizeof rest, file) < sizeof rest;
}

static fv_status check_rests(const replay *r, fv_error *err)
{
    const cli_resume *resume = r->resume;
    const json_t *names = json_object_get(resume->call, "inputs");
    json_t *open_inputs = json_object();
    fv_status status = FV_OK;
    for (size_t i = 0; status == FV_OK && i < resume->sources->count; i++)
        if (!resume->done[i].ended &&
            json_object_set(open_inputs, json_string_value(json_array_get(names, i)), json_true()))
            status = fv_fail_memory(err);
    for (int i = 0; status == FV_OK && i < CLI_GROWING_OUTPUTS; i++)
        if (!may_lose_the_rest(r, i, open_inputs)) status = fail_changed(resume->paths[i], err);
    json_decref(open_inputs);
    return status;
}

fv_status cli_replay(cli_resume *resume, json_t *earlier, fv_error *err)
{
    replay r = {.resume = resume, .short_output = -1};
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i]) r.outputs[i] = fopen(resume->paths[i], "re");
    fv_status status = take_steps(&r, earlier, err);
    if (status == FV_OK) status = check_rests(&r, err);
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (r.outputs[i]) fclose(r.outputs[i]);
    return status;
}
