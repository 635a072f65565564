/* --draw: every photo, the frames that the fit was given, and a map of each camera's errors. */
#include "calibration/report.h"

#include "core/output.h"
#include "media/picture/picture.h"
#include "media/rig/boards.h"
#include "media/video/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES_ON_FAILURE = 20 };

static fv_status save(const cli_calibration *job, int32_t camera, const fv_picture *picture,
                      const char *name, fv_error *err)
{
    char path[PATH_MAX];
    if (*job->interrupted) return FV_ERR_CANCELLED;
    if (snprintf(path, sizeof path, "%s/%s_%s.jpg", job->draw, job->names[camera], name) >=
        PATH_MAX)
        return fv_fail_write(job->draw, ENAMETOOLONG, err);
    return fv_picture_write(picture, path, err);
}

static fv_status draw_shot(const cli_calibration *job, const cli_take *take, const cli_shot *shot,
                           fv_picture *picture, fv_error *err)
{
    static const char *const roles[] = {"", "together_", "floor_"};
    const fv_camera *camera = &job->cameras[take->camera];
    const fv_board *board = &job->fit.board;
    cli_reason caption = cli_why_skipped(job, take, shot);
    const bool has_fit = job->is_solved && !caption.code;
    fv_found_board found = shot->found;
    if (has_fit && !take->is_video) found.corners = shot->sighting.corners; /* in the fit's order */
    FV_TRY(fv_picture_draw_board(picture, &found, !caption.code, err));
    if (has_fit && !take->is_video)
        FV_TRY(fv_picture_draw_errors(picture, board, camera, &shot->sighting, err));
    if (has_fit && take->role == CLI_TAKE_FLOOR)
        FV_TRY(fv_picture_draw_axes(picture, camera, board->square * board->rows, err));
    if (has_fit)
        snprintf(caption.text, sizeof caption.text, "error %.2f px", shot->sighting.error);
    else if (!caption.code)
        snprintf(caption.text, sizeof caption.text, "%dx%d corners", found.columns, found.rows);
    FV_TRY(fv_picture_draw_caption(picture, caption.text, err));

    const char *file = basename(shot->path), *dot = strrchr(file, '.');
    char name[PATH_MAX], frame[32] = "";
    if (take->is_video) snprintf(frame, sizeof frame, "_%06" PRId64, shot->frame);
    const size_t length = dot && !strcmp(dot, ".jpg") ? (size_t)(dot - file) : strlen(file);
    snprintf(name, sizeof name, "%s%.*s%s", roles[take->role], (int)length, file, frame);
    return save(job, take->camera, picture, name, err);
}

static fv_status draw_photos(const cli_calibration *job, const cli_take *take, fv_error *err)
{
    CLI_EACH_SHOT (shot, take) {
        if (shot->state == CLI_SHOT_UNREADABLE || shot->state == CLI_SHOT_SPARE) continue;
        fv_picture *picture;
        FV_TRY(fv_picture_read(shot->path, &picture, err));
        const fv_status status = draw_shot(job, take, shot, picture, err);
        fv_picture_free(picture);
        FV_TRY(status);
    }
    return FV_OK;
}

static fv_status draw_frames(const cli_calibration *job, const cli_take *take, fv_video *video,
                             void *pixels, fv_picture **picture, fv_error *err)
{
    int64_t next = 0;
    CLI_EACH_SHOT (shot, take) {
        const bool is_sample = (shot - take->shots) % (take->count / FRAMES_ON_FAILURE + 1) == 0;
        if (job->is_solved ? shot->state != CLI_SHOT_GOOD : !is_sample) continue;
        fv_image frame;
        bool ended = false;
        do FV_TRY(fv_video_read(video, pixels, &frame, &ended, err));
        while (!ended && next++ < shot->frame);
        if (ended) break;
        FV_TRY(fv_picture_assign(picture, &frame, err));
        FV_TRY(draw_shot(job, take, shot, *picture, err));
    }
    return FV_OK;
}

static fv_status draw_video(const cli_calibration *job, const cli_take *take, fv_error *err)
{
    fv_video *video;
    fv_video_info info;
    fv_picture *picture = NULL;
    void *pixels = NULL;
    FV_TRY(fv_video_open(take->path, &video, err));
    fv_status status = fv_video_describe(video, &info, err);
    if (status == FV_OK) {
        pixels = malloc(info.frame_bytes);
        status =
            pixels ? draw_frames(job, take, video, pixels, &picture, err) : fv_fail_memory(err);
    }
    fv_picture_free(picture);
    free(pixels);
    fv_video_close(video);
    return status;
}

static fv_status draw_map(const cli_calibration *job, int32_t number, fv_picture *picture,
                          fv_error *err)
{
    const fv_sightings all = job->fit.sightings;
    memset(picture->pixels, 255, (size_t)picture->image.row_strides[0] * picture->image.height);
    for (fv_sighting **s = all.at; s < all.at + all.count; s++)
        if ((*s)->camera == number)
            FV_TRY(
                fv_picture_draw_errors(picture, &job->fit.board, &job->cameras[number], *s, err));
    char caption[64];
    snprintf(caption, sizeof caption, "every corner, and its error times %d",
             FV_ERROR_MAGNIFICATION);
    FV_TRY(fv_picture_draw_caption(picture, caption, err));
    return save(job, number, picture, "errors", err);
}

fv_status cli_calibration_draw(cli_calibration *job, fv_error *err)
{
    FV_TRY(fv_make_folders(job->draw, err));
    for (const cli_take *take = job->takes; take < job->takes + job->take_count; take++)
        FV_TRY((take->is_video ? draw_video : draw_photos)(job, take, err));
    for (int32_t i = 0; job->is_solved && i < job->fit.camera_count; i++) {
        fv_picture *picture;
        FV_TRY(fv_picture_create(job->cameras[i].width, job->cameras[i].height, &picture, err));
        const fv_status status = draw_map(job, i, picture, err);
        fv_picture_free(picture);
        FV_TRY(status);
    }
    return FV_OK;
}
