#include "resume/replay.h"

#include "core/arith.h"
#include "resume/call.h"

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

fv_status cli_replay(cli_resume *resume, json_t *earlier, fv_error *err)
{
    replay r = {.resume = resume, .short_output = -1};
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i]) r.outputs[i] = fopen(resume->paths[i], "re");
    const fv_status status = take_steps(&r, earlier, err);
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (r.outputs[i]) fclose(r.outputs[i]);
    return status;
}
