/* The camera files and the JSON: tried before the search, and written after the fit. */
#include "calibration/report.h"

#include "claims.h"
#include "core/file.h"
#include "core/output.h"
#include "media/rig/cameras.h"
#include "output.h"
#include "terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static fv_status try_folder(const char *folder, fv_error *err)
{
    if (!folder) return FV_OK;
    FV_TRY(fv_make_folders(folder, err));
    return access(folder, W_OK) == 0 ? FV_OK : fv_fail_write(folder, errno, err);
}

/* The JSON may go into either folder. */
static fv_status try_outputs(const cli_calibration *job, fv_error *err)
{
    const bool out_is_new = job->out && !fv_is_folder(job->out);
    const bool draw_is_new = job->draw && !fv_is_folder(job->draw);
    fv_status status = try_folder(job->out, err);
    if (status == FV_OK) status = try_folder(job->draw, err);
    if (status == FV_OK) status = cli_check_writable(job->json, err);
    if (draw_is_new) rmdir(job->draw);
    if (out_is_new) rmdir(job->out);
    return status;
}

fv_status cli_calibration_check_outputs(cli_calibration *job, fv_error *err)
{
    FV_TRY(cli_check_json_name(job->json, err));
    FV_TRY(cli_claim_output(job->call, job->json, "--json", err));
    if (job->out && !fv_is_folder(job->out) && fv_path_ends_with(job->out, ".xml"))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--out takes a folder, in which each camera gets a file NAME.xml.");
    for (size_t i = 0; job->draw && i < job->take_count; i++)
        if (cli_is_same_file(job->draw, job->takes[i].path))
            return fv_fail(
                err, FV_ERR_ARGUMENT,
                "--draw would put drawings among the photos in %s. Choose another folder.",
                job->draw);
    return try_outputs(job, err);
}

/* `pose --rig` takes every camera file in a folder. */
static void note_strangers(const cli_calibration *job)
{
    fv_cameras all;
    if (fv_cameras_read(job->out, &job->call->memory, &all, NULL) != FV_OK) return;
    for (size_t i = 0; i < all.count; i++) {
        bool is_ours = false;
        for (int k = 0; k < job->fit.camera_count; k++)
            is_ours |= !strcmp(all.names[i], job->names[k]);
        if (!is_ours)
            cli_note("%s also holds %s.xml, whose place was not found with these. Remove it before "
                     "using the folder as a rig.",
                     job->out, all.names[i]);
    }
}

static void note_lost_places(const cli_calibration *job)
{
    for (int i = 0; i < job->fit.camera_count; i++) {
        char path[PATH_MAX];
        fv_camera old;
        snprintf(path, sizeof path, "%s/%s.xml", job->out, job->names[i]);
        if (fv_camera_read(path, &old, NULL) != FV_OK) continue;
        if (fv_dot(old.pose.translation.at, old.pose.translation.at, 3) > 0)
            cli_note("%s had the camera's place, and now gets its lens alone. Find the places "
                     "again, with --together or --floor.",
                     path);
    }
}

static fv_status save_cameras(const cli_calibration *job, fv_error *err)
{
    fv_camera cameras[FV_MAX_CALIBRATED_CAMERAS];
    const char *names[FV_MAX_CALIBRATED_CAMERAS];
    fv_cameras saved = {cameras, names, .count = 0};
    for (int32_t i = 0; i < job->fit.camera_count; i++) {
        if (job->anchor_is_kept && i == job->anchor) continue;
        fv_camera *camera = &cameras[saved.count];
        *camera = job->cameras[i], names[saved.count++] = job->names[i];
        if (job->given[i])
            memcpy(camera->distortion, job->given[i]->distortion, sizeof camera->distortion);
    }
    if (!job->has_places) note_lost_places(job);
    FV_TRY(fv_cameras_write(&saved, job->out, err));
    if (job->has_places && !job->anchor_is_kept && !job->quiet) note_strangers(job);
    return FV_OK;
}

/* The JSON is written first and put in place last, so that a failure of either leaves neither. */
fv_status cli_calibration_save(const cli_calibration *job, fv_error *err)
{
    cli_output output = {0};
    char *line = job->json ? cli_calibration_json(job) : NULL;
    if (job->json && !line) return fv_fail_memory(err);
    fv_status status = job->out ? fv_make_folders(job->out, err) : FV_OK;
    if (line && !status) status = cli_output_open(&output, job->json, CLI_OUTPUT_WHOLE, err);
    if (line && !status) status = cli_output_write(&output, line, strlen(line), err);
    if (job->out && !status) status = save_cameras(job, err);
    if (!status) status = cli_output_finish(&output, err);
    cli_output_drop(&output);
    free(line);
    return status;
}
