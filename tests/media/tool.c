/* Lets the pytest files see the pixels and times that libfoveal-media reads and writes.
 *
 *     media_tool picture IN OUT     copies a still
 *     media_tool frames IN RAW      prints the video's facts and times as JSON, and saves raw BGRA
 *     media_tool video IN OUT       copies a video; OUT "window" shows it
 *
 * It runs in the user's locale, as a program that embeds the library might. */
#include "core/error.h"
#include "media/picture/picture.h"
#include "media/video/reader.h"
#include "media/video/writer.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct copy {
    fv_picture *picture;
    fv_video *video;
    fv_video_info info;
    fv_video_writer *writer;
    uint8_t *buffer;
    FILE *raw;
} copy;

static fv_status copy_picture(copy *c, const char *in, const char *out, fv_error *err)
{
    FV_TRY(fv_picture_read(in, &c->picture, err));
    return fv_picture_write(c->picture, out, err);
}

static fv_status open_video(copy *c, const char *in, fv_error *err)
{
    FV_TRY(fv_video_open(in, &c->video, err));
    FV_TRY(fv_video_describe(c->video, &c->info, err));
    c->buffer = malloc(c->info.frame_bytes);
    return c->buffer ? FV_OK : fv_fail_memory(err);
}

static fv_status next_picture(copy *c, bool *ended, fv_error *err)
{
    fv_image frame;
    FV_TRY(fv_video_read(c->video, c->buffer, &frame, ended, err));
    return *ended ? FV_OK : fv_picture_assign(&c->picture, &frame, err);
}

static fv_status list_frames(copy *c, const char *in, const char *out, fv_error *err)
{
    FV_TRY(open_video(c, in, err));
    c->raw = fopen(out, "w");
    if (!c->raw) return fv_fail(err, FV_ERR_IO, "%s: %m", out);
    printf(
        "{\"width\": %d, \"height\": %d, \"rate\": %lde-6, \"duration\": %lde-6, \"live\": %d}\n",
        c->info.width, c->info.height, lround(c->info.rate * 1e6), lround(c->info.duration * 1e6),
        c->info.live);
    for (bool ended;;) {
        FV_TRY(next_picture(c, &ended, err));
        if (ended) return FV_OK;
        printf("%lde-6\n", lround(c->picture->image.time * 1e6));
        fwrite(c->picture->pixels, 4 * (size_t)c->info.width, (size_t)c->info.height, c->raw);
    }
}

static fv_status copy_video(copy *c, const char *in, const char *out, fv_error *err)
{
    FV_TRY(open_video(c, in, err));
    FV_TRY(strcmp(out, "window") ? fv_video_writer_open(out, c->info.rate, &c->writer, err)
                                 : fv_video_writer_open_window(in, &c->writer, err));
    for (bool ended;;) {
        FV_TRY(next_picture(c, &ended, err));
        if (ended) return fv_video_writer_finish(c->writer, err);
        FV_TRY(fv_video_writer_add(c->writer, c->picture, c->picture->image.time, err));
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) return 2;
    if (!setlocale(LC_ALL, "") && getenv("LOCPATH")) return 2;
    copy c = {0};
    fv_error err;
    const fv_status status = !strcmp(argv[1], "picture")  ? copy_picture(&c, argv[2], argv[3], &err)
                             : !strcmp(argv[1], "frames") ? list_frames(&c, argv[2], argv[3], &err)
                                                          : copy_video(&c, argv[2], argv[3], &err);
    if (status != FV_OK) fprintf(stderr, "%s\n", err.message);
    if (c.raw) fclose(c.raw);
    free(c.buffer);
    fv_video_writer_free(c.writer);
    fv_video_close(c.video);
    fv_picture_free(c.picture);
    return status != FV_OK;
}
