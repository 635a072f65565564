#include "openpose/films.h"

#include "core/arith.h"
#include "media/picture/picture.h"
#include "openpose/path.h"

#include <string.h>

fv_status op_films_open(cli_call *call, const op_settings *s, op_films *f, fv_error *err)
{
    f->settings = s;
    f->frames = (cli_film){.path = s->write_video,
                           .title = s->display ? "foveal openpose" : NULL,
                           .extras = {.sound = s->write_video_with_audio ? s->video : NULL,
                                      .motion_jpeg = true,
                                      .fullscreen = s->fullscreen}};
    f->solid = (cli_film){.path = s->write_video_3d,
                          .title = s->displays_3d ? "foveal openpose, 3-D" : NULL,
                          .extras.motion_jpeg = true};
    if (s->write_video) FV_TRY(op_prepare_file(call, s->write_video, "--write_video", err));
    if (s->write_video_3d)
        FV_TRY(op_prepare_file(call, s->write_video_3d, "--write_video_3d", err));
    if (!s->cameras.count || !(f->solid.path || f->solid.title)) return FV_OK;
    return fv_stage_create(s->cameras.cameras, s->cameras.names, s->cameras.count, &f->stage, err);
}

/* As in OpenPose, leaving frames out makes the video quicker, unless it has sound to keep to. */
static double time_of(op_films *f, const op_instant *instant)
{
    const op_settings *s = f->settings;
    const op_frame *frame = &instant->views->frame;
    const double own_rate = instant->rate > 0 ? instant->rate : OP_STILLS_A_SECOND;
    const bool is_retimed =
        s->write_video_fps > 0 || frame->still || (s->frame_step > 1 && !s->write_video_with_audio);
    if (!f->count) {
        f->solid.rate = f->frames.rate = s->write_video_fps > 0 ? s->write_video_fps
                                         : is_retimed           ? own_rate
                                                                : own_rate / s->frame_step;
        f->first_time = frame->read.image.time;
    }
    return is_retimed ? f->first_time + (double)f->count / f->frames.rate : frame->read.image.time;
}

/* From the left, with black below the shorter ones. */
static fv_status lay_side_by_side(fv_picture **strip, const op_instant *instant, fv_error *err)
{
    int64_t width = 0, height = 0;
    for (int view = 0; view < instant->count; view++) {
        width += instant->views[view].drawing->image.width;
        height = fv_max(height, instant->views[view].drawing->image.height);
    }
    fv_picture_free(*strip);
    FV_TRY(fv_picture_create(width, height, strip, err));
    uint8_t *to = (*strip)->pixels;
    for (int32_t y = 0; y < height; y++)
        for (int view = 0; view < instant->count; view++) {
            const fv_picture *part = instant->views[view].drawing;
            const size_t bytes = 4 * (size_t)part->image.width;
            if (y < part->image.height)
                memcpy(to, part->pixels + (size_t)y * bytes, bytes);
            else
                for (size_t i = 0; i < bytes; i++) to[i] = i % 4 == 3 ? 255 : 0;
            to += bytes;
        }
    return FV_OK;
}

fv_status op_films_add(op_films *f, const op_instant *instant, fv_error *err)
{
    const double time = time_of(f, instant);
    f->count++;
    if (f->frames.path || f->frames.title) {
        if (instant->count > 1) FV_TRY(lay_side_by_side(&f->strip, instant, err));
        FV_TRY(cli_film_add(&f->frames, instant->count > 1 ? f->strip : instant->views->drawing,
                            time, err));
    }
    if (!f->stage) return FV_OK;
    const fv_picture *picture;
    FV_TRY(fv_stage_draw(f->stage, &instant->scene, &picture, err));
    return cli_film_add(&f->solid, picture, time, err);
}

fv_status op_films_finish(op_films *f, fv_error *err)
{
    FV_TRY(cli_film_finish(&f->frames, false, err));
    return cli_film_finish(&f->solid, false, err);
}

void op_films_free(op_films *f)
{
    cli_film_free(&f->frames);
    cli_film_free(&f->solid);
    fv_picture_free(f->strip);
    fv_stage_free(f->stage);
}
