#include "resume/resume.h"

#include "claims.h"
#include "resume/adopt.h"
#include "resume/call.h"
#include "resume/replay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static fv_status check_inputs(const cli_sources *sources, fv_error *err)
{
    for (const cli_source *s = sources->items; s < sources->items + sources->count; s++) {
        struct stat file;
        if (s->kind == FV_MEDIA_CAMERA || s->kind == FV_MEDIA_STREAM ||
            (stat(s->input, &file) == 0 && !S_ISREG(file.st_mode)))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "--resume needs files, and %s may not give the same frames again. "
                           "Leave out one of the two.",
                           s->name);
    }
    return FV_OK;
}

static fv_status check_outputs(const cli_resume *resume, fv_error *err)
{
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++) {
        const char *path = resume->paths[i];
        struct stat file;
        if (path && (!strcmp(path, "-") || fv_names_a_descriptor(path) ||
                     (stat(path, &file) == 0 && !S_ISREG(file.st_mode))))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "--resume cannot take back what went to %s. Name a file.",
                           strcmp(path, "-") ? path : "standard output");
    }
    const cli_sources *sources = resume->sources;
    const char *film = sources->drawing_folder || sources->items[0].kind == FV_MEDIA_PICTURE
                           ? sources->joint_video
                           : sources->items[0].drawing;
    if (!film) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "--resume cannot add to the video %s. Leave out --draw, or give it a folder.",
                   film);
}

static fv_status open_record(cli_call *call, cli_resume *resume, fv_error *err)
{
    const char *file = resume->paths[0] ? resume->paths[0] : resume->paths[1];
    const char *folder = resume->folders[0] ? resume->folders[0] : resume->folders[1];
    if (!file && !folder)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "--resume needs results to go on with. Add --json FILE, or an output folder.");
    const char *start = file ? file : folder;
    const char *ending = file ? ".resume" : &"/foveal.resume"[start[strlen(start) - 1] == '/'];
    char *path = fv_region_alloc(&call->memory, strlen(start) + strlen(ending) + 1, 1);
    if (!path) return fv_fail_memory(err);
    stpcpy(stpcpy(path, start), ending);
    FV_TRY(cli_claim_output(call, path, "--resume", err));
    if (!file) FV_TRY(fv_make_folders(folder, err));
    return cli_record_open(&resume->record, path, err);
}

/* The first growing output that has something in it, or NULL. */
static const char *earlier_results(const cli_resume *resume)
{
    struct stat file;
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i] && stat(resume->paths[i], &file) == 0 && file.st_size)
            return resume->paths[i];
    return NULL;
}

static fv_status go_on_from(cli_resume *resume, json_t *before, fv_error *err)
{
    const char *results = earlier_results(resume);
    if (!results && (resume->paths[0] || resume->paths[1])) return FV_OK; /* they were removed */
    if (!before) return results ? cli_adopt(resume, results, err) : FV_OK;
    fv_status status = cli_call_compare(before, resume->call, err);
    if (status == FV_OK) status = cli_replay(resume, json_object_get(before, "earlier"), err);
    if (status != FV_ERR_IO) return status;
    const fv_error cause = *err;
    const char *other = results == resume->paths[0] ? resume->paths[1] : NULL;
    if (other && access(other, F_OK) != 0) other = NULL;
    return fv_fail(err, FV_ERR_IO,
                   "--resume cannot go on. %s Undo the change, or remove %s%s%s to begin again.",
                   cause.message, results ? results : resume->record.path, other ? " and " : "",
                   other ? other : "");
}

fv_status cli_resume_read(cli_call *call, cli_resume *resume, fv_error *err)
{
    FV_TRY(check_inputs(resume->sources, err));
    FV_TRY(check_outputs(resume, err));
    FV_TRY(open_record(call, resume, err));
    resume->done = fv_region_alloc(&call->memory, resume->sources->count, sizeof *resume->done);
    resume->call = cli_call_describe(call, resume->sources);
    if (!resume->done || !resume->call) return fv_fail_memory(err);
    json_t *before;
    FV_TRY(cli_record_read(&resume->record, &before, err));
    const fv_status status = go_on_from(resume, before, err);
    json_decref(before);
    return status;
}

fv_status cli_resume_begin(cli_resume *resume, fv_error *err)
{
    FV_TRY(resume->kept_of_record
               ? cli_record_continue(&resume->record, resume->kept_of_record, err)
               : cli_record_restart(&resume->record, json_incref(resume->call), err));
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i])
            FV_TRY(cli_output_continue(resume->outputs[i], resume->paths[i], resume->kept[i], err));
    return FV_OK;
}

fv_status cli_resume_step(cli_resume *resume, size_t source, cli_headway headway, fv_error *err)
{
    cli_step step = {source, headway.frames, headway.ended, .file = NULL};
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i]) step.outputs[i] = resume->outputs[i]->written;
    if (!resume->done[source].frames)
        step.file = cli_file_stamp(resume->sources->items[source].input);
    resume->done[source] = headway;
    const fv_status status = cli_record_add(&resume->record, &step, err);
    json_decref(step.file);
    return status;
}

void cli_resume_close(cli_resume *resume)
{
    for (int i = 0; i < CLI_GROWING_OUTPUTS; i++)
        if (resume->paths[i] && resume->outputs[i]->written.bytes)
            resume->record.is_worth_keeping = true;
    cli_record_close(&resume->record);
    json_decref(resume->call);
    free(resume->sample);
}
