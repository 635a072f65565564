/* Looks for the board in every photo, and in frames from all through each video. */
#include "calibration/job.h"

#include "calibrate/track.h"
#include "core/arith.h"
#include "media/video/reader.h"
#include "terminal.h"

#include <foveal/media.h>

#include <stdlib.h>

enum { MAX_BATCH = 32, MAX_LENS_FRAMES = 300 };
#define LEAST_LENS_STEP 0.2 /* seconds */

typedef struct slot {
    cli_shot *shot;
    fv_image frame; /* a video's */
    fv_error error;
} slot;

typedef struct searching {
    cli_calibration *job;
    slot *slots;
    int64_t filled, batch;
    cli_progress progress;
} searching;

static void search_slot(const void *work, int64_t task, int worker)
{
    (void)worker;
    const searching *s = work;
    slot *own = &s->slots[task];
    fv_picture *picture = NULL;
    own->error.status = FV_OK;
    if (own->shot->frame < 0 && fv_picture_read(own->shot->path, &picture, &own->error)) return;
    const fv_image *image = picture ? fv_picture_image(picture) : &own->frame;
    own->shot->width = image->width, own->shot->height = image->height;
    fv_find_board(image, &s->job->fit.board, &own->shot->found, &own->error);
    fv_picture_free(picture);
}

static fv_status pass_over(searching *s, const fv_error *failure, fv_error *err)
{
    if (failure->status == FV_ERR_MEMORY) return fv_fail_memory(err);
    if (*s->job->interrupted) return FV_ERR_CANCELLED;
    cli_progress_clear(&s->progress);
    cli_note("%s", failure->message);
    s->job->has_bad_file = true;
    return FV_OK;
}

/* The slots that are filled stand for the shots just before `end`. */
static fv_status search_batch(searching *s, cli_take *take, size_t end, fv_error *err)
{
    const int64_t count = s->filled;
    s->filled = 0;
    for (int64_t i = 0; i < count; i++) s->slots[i].shot = take->shots + end - count + i;
    fv_parallel_for(s->job->threads, count, search_slot, s);
    for (slot *own = s->slots; own < s->slots + count; own++) {
        if (own->error.status == FV_OK) continue;
        own->shot->state = CLI_SHOT_UNREADABLE;
        FV_TRY(pass_over(s, &own->error, err));
    }
    return *s->job->interrupted ? FV_ERR_CANCELLED : FV_OK;
}

static fv_status search_photos(searching *s, cli_take *take, fv_error *err)
{
    for (size_t done = 0; done < take->count;) {
        s->filled = fv_min(s->batch, (int64_t)(take->count - done));
        done += s->filled;
        FV_TRY(search_batch(s, take, done, err));
        cli_progress_update(&s->progress, done, take->count);
    }
    return FV_OK;
}

static fv_status search_frames(searching *s, cli_take *take, fv_video *video,
                               const fv_video_info *info, uint8_t *pixels, fv_error *err)
{
    const double step = take->role == CLI_TAKE_TOGETHER
                            ? FV_TRACK_STEP
                            : fmax(LEAST_LENS_STEP, info->duration / MAX_LENS_FRAMES);
    double next_time = -INFINITY;
    for (int64_t number = 0; !*s->job->interrupted; number++) {
        fv_image *frame = &s->slots[s->filled].frame;
        fv_error failure;
        bool ended;
        if (fv_video_read(video, pixels + s->filled * info->frame_bytes, frame, &ended, &failure)) {
            FV_TRY(pass_over(s, &failure, err));
            break;
        }
        if (ended) break;
        if (frame->time < next_time) continue;
        next_time = frame->time + step;
        if (!fv_grow(&take->shots, &take->capacity, take->count + 1, sizeof *take->shots))
            return fv_fail_memory(err);
        take->shots[take->count++] = (cli_shot){take->path, number, .time = frame->time};
        if (++s->filled == s->batch) FV_TRY(search_batch(s, take, take->count, err));
        cli_progress_update(&s->progress, number,
                            (uint64_t)fmin(info->duration * info->rate, 1e12));
    }
    return search_batch(s, take, take->count, err);
}

static fv_status search_video(searching *s, cli_take *take, fv_error *err)
{
    fv_video *video;
    fv_video_info info;
    uint8_t *pixels = NULL;
    FV_TRY(fv_video_open(take->path, &video, err));
    fv_status status = fv_video_describe(video, &info, err);
    if (status == FV_OK) {
        pixels = malloc(s->batch * info.frame_bytes);
        status = pixels ? search_frames(s, take, video, &info, pixels, err) : fv_fail_memory(err);
    }
    free(pixels);
    fv_video_close(video);
    return status;
}

fv_status cli_calibration_search(cli_calibration *job, fv_error *err)
{
    searching s = {job, .batch = fv_min(4 * (int64_t)fv_threads_count(job->threads), MAX_BATCH)};
    s.slots = fv_region_alloc(&job->call->memory, s.batch, sizeof *s.slots);
    if (!s.slots) return fv_fail_memory(err);
    for (cli_take *take = job->takes; take < job->takes + job->take_count; take++) {
        s.progress =
            cli_progress_start(take->path, take->is_video ? "frames" : "photos", job->quiet);
        const fv_status status = (take->is_video ? search_video : search_photos)(&s, take, err);
        cli_progress_clear(&s.progress);
        FV_TRY(status);
    }
    return FV_OK;
}
