#include "openpose/source.h"

#include "claims.h"
#include "core/arith.h"
#include "core/clock.h"
#include "media/picture/undistort.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CAMERAS = 64, NAP_MICROSECONDS = 20000 };

static fv_status name_camera(cli_call *call, int32_t number, const char **name, fv_error *err)
{
    char text[32];
    for (int32_t first = 0; number < 0 && first < MOST_CAMERAS; first++) {
        snprintf(text, sizeof text, "/dev/video%d", first);
        if (access(text, F_OK) == 0) number = first;
    }
    if (number < 0)
        return fv_fail(err, FV_ERR_IO,
                       "No input was given, and there is no camera. Give --video FILE or "
                       "--image_dir FOLDER.");
    snprintf(text, sizeof text, "camera:%d", number);
    *name = fv_region_text(&call->memory, text, strlen(text));
    return *name ? FV_OK : fv_fail_memory(err);
}

static fv_status plan_video(cli_call *call, const op_settings *s, cli_source *about, fv_error *err)
{
    about->input = s->video ? s->video : s->ip_camera;
    if (!about->input) FV_TRY(name_camera(call, s->camera, &about->input, err));
    about->kind = fv_input_kind(about->input);
    if (about->kind == FV_MEDIA_FOLDER)
        return fv_fail(err, FV_ERR_IO, "%s is a folder. Give it to --image_dir.", about->input);
    if (about->kind == FV_MEDIA_PICTURE && access(about->input, F_OK) != 0)
        return fv_fail(err, FV_ERR_IO, "%s: %m. Check the path.", about->input);
    if (about->kind == FV_MEDIA_PICTURE) about->kind = FV_MEDIA_VIDEO;
    about->camera_size[0] = s->camera_resolution[0] ? s->camera_resolution[0] : 1280;
    about->camera_size[1] = s->camera_resolution[1] ? s->camera_resolution[1] : 720;
    const size_t size = strlen(about->input) + 1;
    char *name = fv_region_alloc(&call->memory, size, 1);
    if (!name) return fv_fail_memory(err);
    fv_input_name(about->input, name, size);
    about->name = name;
    return cli_claim_input(call, about->input, err);
}

fv_status op_source_plan(cli_call *call, const op_settings *s, const op_caller *caller,
                         op_source *source, fv_error *err)
{
    *source = (op_source){.settings = s, .caller = caller, .opening = PTHREAD_MUTEX_INITIALIZER};
    if (s->caller.gives) return FV_OK;
    if (!s->image_dir) return plan_video(call, s, &source->about, err);
    source->about.name = s->image_dir;
    FV_TRY(op_list_stills(call, s, &source->stills, &source->still_count, err));
    source->still_count /= (size_t)s->views;
    return FV_OK;
}

void op_source_start(op_source *source, fv_context *context)
{
    source->next_number = source->given = 0;
    if (source->stills || source->settings->caller.gives) return;
    pthread_mutex_lock(&source->opening);
    cli_input_close(&source->input);
    cli_input_open(&source->input, &source->about, 0, context);
    if (source->interrupted) cli_input_interrupt(&source->input);
    pthread_mutex_unlock(&source->opening);
}

static void wait_until(const op_source *source, double moment)
{
    for (double left; !source->interrupted && (left = moment - fv_seconds()) > 0;)
        usleep((useconds_t)fmin(ceil(left * 1e6), NAP_MICROSECONDS));
}

/* Waits for a frame that is early. False for one so late that the next is due already. */
static bool keep_pace(op_source *source, double time)
{
    const fv_video_info *info = &source->input.info;
    if (!source->settings->process_real_time || source->stills || info->live) return true;
    /* The first frame also warms the model up, so the clock starts with the second. */
    if (source->given < 2) {
        source->began = fv_seconds();
        source->first_time = time;
    }
    const double due = source->began + time - source->first_time;
    wait_until(source, due);
    return fv_seconds() - due <= source->settings->frame_step / (info->rate > 0 ? info->rate : 30);
}

static fv_status read_any(op_source *source, op_frame *frame, bool *ended, fv_error *err)
{
    const int64_t number = source->next_number;
    const bool is_past_last =
        source->settings->frame_last < INT32_MAX && number > source->settings->frame_last;
    *ended = is_past_last || (source->stills && (size_t)number >= source->still_count);
    if (*ended) return FV_OK;
    if (source->stills) {
        frame->still = &source->stills[number * source->settings->views];
    } else {
        fv_reading reading;
        FV_TRY(cli_input_read(&source->input, &frame->read, &reading, err));
        *ended = reading == FV_READ_NOTHING;
    }
    frame->read.number = number;
    source->next_number += !*ended;
    return FV_OK;
}

static fv_status read_chosen(op_source *source, op_frame *frame, bool *ended, fv_error *err)
{
    const op_settings *s = source->settings;
    for (;;) {
        FV_TRY(read_any(source, frame, ended, err));
        if (*ended) break;
        const int64_t past_first = frame->read.number - s->frame_first;
        if (past_first >= 0 && past_first % s->frame_step == 0 &&
            keep_pace(source, frame->read.image.time))
            break;
    }
    if (!*ended || source->given) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "--frame_first is %d, but the last frame of %s is %" PRId64
                   ". Give a lower one.",
                   s->frame_first, source->about.name, source->next_number - 1);
}

static void name_frame(const op_source *source, op_frame *frame)
{
    int length = 0;
    const char *path = frame->still ? frame->still->path : source->about.name;
    const char *stem = frame->still || source->settings->video ? op_stem(path, &length) : "";
    length = (int)fv_min(length, NAME_MAX);
    if (frame->still)
        snprintf(frame->name, sizeof frame->name, "%.*s",
                 (int)(stem - frame->still->below) + length, frame->still->below);
    else
        snprintf(frame->name, sizeof frame->name, "%.*s%s%012" PRId64, length, stem,
                 source->settings->video ? "_" : "", frame->read.number);
}

static fv_status read_given(op_source *source, op_frame *frame, bool *ended, fv_error *err)
{
    FV_TRY(op_caller_read(source->caller, &frame->request, &frame->read.image, ended, err));
    if (*ended) return FV_OK;
    snprintf(frame->name, sizeof frame->name, "%s", (const char *)frame->request.name.values);
    frame->read.number = source->given++;
    const double rate = source->settings->write_video_fps;
    frame->read.image.time = (double)frame->read.number / (rate > 0 ? rate : OP_STILLS_A_SECOND);
    return FV_OK;
}

fv_status op_source_next(op_source *source, op_frame *frame, bool *ended, fv_error *err)
{
    const op_settings *s = source->settings;
    if (s->fps_max > 0) {
        wait_until(source, source->next_turn);
        source->next_turn = fv_seconds() + 1 / s->fps_max;
    }
    if (source->interrupted) return fv_fail(err, FV_ERR_CANCELLED, "Reading was cancelled.");
    if (s->caller.gives) return read_given(source, frame, ended, err);
    FV_TRY(read_chosen(source, frame, ended, err));
    if (*ended && s->frames_repeat) {
        op_source_start(source, source->input.context);
        FV_TRY(read_chosen(source, frame, ended, err));
    }
    source->given++;
    if (!*ended) name_frame(source, frame);
    return FV_OK;
}

fv_status op_source_prepare(const op_source *source, op_frame *frame, fv_error *err)
{
    /* EXIF's numbers for each quarter turn to the left, without and with a mirror before it. */
    static const int orientations[2][4] = {{1, 8, 3, 6}, {2, 5, 4, 7}};
    const op_settings *s = source->settings;
    if (s->caller.gives) return op_request_check(&frame->request, s, err);
    const int orientation = orientations[s->frame_flip][(s->frame_rotate / 90 % 4 + 4) % 4];
    cli_frame *read = &frame->read;
    if (frame->still) {
        fv_picture_free(read->picture);
        FV_TRY(fv_picture_read(frame->still->path, &read->picture, err));
    } else if (orientation != 1 || s->frame_undistort) {
        FV_TRY(fv_picture_assign(&read->picture, &read->image, err));
    } else {
        return FV_OK;
    }
    const double time = read->image.time;
    if (s->frame_undistort)
        FV_TRY(fv_picture_undistort(&read->picture, &s->cameras.cameras[frame->view], err));
    FV_TRY(fv_picture_turn_upright(&read->picture, orientation, err));
    read->image = *fv_picture_image(read->picture);
    read->image.time = time;
    return FV_OK;
}

void op_frame_free(const op_source *source, op_frame *frame)
{
    cli_frame_free(&source->input, &frame->read);
    op_request_free(&frame->request);
}

int64_t op_source_expected(const op_source *source)
{
    const op_settings *s = source->settings;
    const fv_video_info *info = &source->input.info;
    double all = source->stills ? (double)source->still_count : round(info->duration * info->rate);
    if (s->frame_last < INT32_MAX && (all <= 0 || all > s->frame_last)) all = s->frame_last + 1.0;
    if (s->frames_repeat || !(all > s->frame_first && all < UINT32_MAX)) return 0;
    return fv_ceil_div((int64_t)all - s->frame_first, s->frame_step);
}

void op_source_interrupt(op_source *source)
{
    source->interrupted = true;
    op_caller_interrupt(source->caller);
    pthread_mutex_lock(&source->opening);
    cli_input_interrupt(&source->input);
    pthread_mutex_unlock(&source->opening);
}

void op_source_close(op_source *source)
{
    cli_input_close(&source->input);
}
