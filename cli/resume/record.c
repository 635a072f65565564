#include "resume/record.h"

#include "core/arith.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT "foveal-resume"
enum { VERSION = 1 };

json_t *cli_step_pack(const cli_step *step)
{
    const cli_extent *to = step->outputs;
    return json_pack("{sI sI sb s[[II][II]] sO*}", "input", (json_int_t)step->input, "frames",
                     (json_int_t)step->frames, "ended", step->ended, "outputs",
                     (json_int_t)to[0].bytes, (json_int_t)to[0].checksum, (json_int_t)to[1].bytes,
                     (json_int_t)to[1].checksum, "file", step->file);
}

bool cli_step_unpack(json_t *packed, size_t input_count, cli_step *step)
{
    json_int_t input, frames, bytes[CLI_GROWING_OUTPUTS], sums[CLI_GROWING_OUTPUTS];
    int ended;
    json_t *file = NULL;
    if (json_unpack(packed, "{sI sI sb s[[II][II]] s?o}", "input", &input, "frames", &frames,
                    "ended", &ended, "outputs", &bytes[0], &sums[0], &bytes[1], &sums[1], "file",
                    &file))
        return false;
    *step = (cli_step){(size_t)input, frames, ended, .file = file};
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        step->outputs[i] = (cli_extent){(uint64_t)bytes[i], (uint32_t)sums[i]};
    return step->input < input_count && frames > 0 && bytes[0] >= 0 && bytes[1] >= 0;
}

fv_status cli_record_open(cli_record *record, const char *path, fv_error *err)
{
    *record = (cli_record){.path = path, .reader = fopen(path, "a+e"), .is_worth_keeping = true};
    struct stat file;
    if (!record->reader) return fv_fail_write(path, errno, err);
    /* Some file systems have no locks. */
    if (flock(fileno(record->reader), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fv_fail(err, FV_ERR_IO, "%s is in use: that run is still going. Wait, or stop it.",
                       path);
    if (fstat(fileno(record->reader), &file) != 0 || !S_ISREG(file.st_mode))
        return cli_record_fail_damaged(record, err);
    record->is_worth_keeping = file.st_size > 0;
    return FV_OK;
}

fv_status cli_record_fail_damaged(const cli_record *record, fv_error *err)
{
    return fv_fail(err, FV_ERR_FORMAT, "%s is damaged, or is no record of --resume. Remove it.",
                   record->path);
}

static bool may_be_a_record(const char *text, size_t length)
{
    static const char start[] = "{\"format\":\"" FORMAT "\"";
    return !memcmp(text, start, (size_t)fv_min((int64_t)length, sizeof start - 1));
}

static fv_status parse(cli_record *record, const char *text, size_t length, json_t **line,
                       fv_error *err)
{
    const bool is_first = !record->read;
    if (is_first && !may_be_a_record(text, length)) return cli_record_fail_damaged(record, err);
    if (text[length - 1] != '\n') return FV_OK;
    *line = json_loadb(text, length, 0, NULL);
    record->read += length;
    if (!*line) return cli_record_fail_damaged(record, err);
    if (!is_first || json_integer_value(json_object_get(*line, "version")) == VERSION) return FV_OK;
    json_decref(*line);
    *line = NULL;
    return fv_fail(err, FV_ERR_UNSUPPORTED, "%s is from a later release of foveal. Upgrade it.",
                   record->path);
}

fv_status cli_record_read(cli_record *record, json_t **line, fv_error *err)
{
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = getline(&text, &capacity, record->reader);
    *line = NULL;
    const fv_status status = length > 0 ? parse(record, text, (size_t)length, line, err)
                             : feof(record->reader)
                                 ? FV_OK
                                 : fv_fail(err, FV_ERR_IO, "%s cannot be read: %m.", record->path);
    free(text);
    return status;
}

static fv_status append(cli_record *record, json_t *value, fv_error *err)
{
    char *line = cli_json_line(value);
    const fv_status status =
        line ? cli_output_write(&record->writer, line, strlen(line), err) : fv_fail_memory(err);
    free(line);
    return status;
}

fv_status cli_record_continue(cli_record *record, uint64_t bytes, fv_error *err)
{
    return cli_output_continue(&record->writer, record->path, (cli_extent){.bytes = bytes}, err);
}

fv_status cli_record_restart(cli_record *record, json_t *call, fv_error *err)
{
    record->is_worth_keeping = json_array_size(json_object_get(call, "earlier")) > 0;
    json_t *line = cli_json_merge(json_pack("{ss si}", "format", FORMAT, "version", VERSION), call);
    const fv_status status = cli_record_continue(record, 0, err);
    if (status == FV_OK) return append(record, line, err);
    json_decref(line);
    return status;
}

fv_status cli_record_add(cli_record *record, const cli_step *step, fv_error *err)
{
    record->is_worth_keeping = true;
    return append(record, cli_step_pack(step), err);
}

void cli_record_close(cli_record *record)
{
    cli_output_drop(&record->writer);
    if (!record->reader) return;
    if (!record->is_worth_keeping) unlink(record->path);
    fclose(record->reader);
}
