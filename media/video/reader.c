#include "media/video/reader.h"

#include "core/error.h"
#include "media/ffmpeg.h"
#include "media/kind.h"
#include "media/picture/picture.h"
#include "media/setting.h"
#include "media/video/report.h"
#include "media/video/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct fv_video {
    fv_media_kind kind;
    char name[FV_MAX_PATH];   /* for messages */
    char source[FV_MAX_PATH]; /* what ffmpeg opens */
    fv_ffmpeg child;
    fv_video_report report;
    fv_video_info info; /* zeros until the first frame */
    int64_t frames;
    atomic_bool interrupted;
};

/* Every frame comes once, as it is timed. ffmpeg turns it upright, and scales it if the size
 * changes on the way. It writes Y4M straight from the decoder's frames, and would copy raw ones
 * first. Y4M wants times that rise, and true ones may not; below one frame a second, ffmpeg mends
 * ours. */
static fv_status start(fv_video *video, const char *input_options, int file, fv_error *err)
{
    char words[1024];
    snprintf(words, sizeof words,
             "ffmpeg -nostdin -hide_banner -nostats -loglevel repeat+level+info %s -i $ -map 0:V:0 "
             "-map_metadata -1 -map_chapters -1 -vf format=yuv420p|yuvj420p," FV_REPORT_FILTERS
             ",setpts=N/TB %s passthrough -threads 1 -flush_packets 1 -f yuv4mpegpipe pipe:1",
             input_options, fv_ffmpeg_timing_option());
    video->child = (fv_ffmpeg){.on_line = fv_video_report_line,
                               .user = &video->report,
                               .source = video->source,
                               .patience_s = file < 0 ? fv_timeout_s() : 0};
    return fv_ffmpeg_start(&video->child, words, (const char *[]){video->source}, file, err);
}

static fv_status start_file(fv_video *video, const char *path, fv_error *err)
{
    struct stat about;
    if (stat(path, &about)) return fv_fail(err, FV_ERR_IO, "%m. Check the path.");
    const bool is_pipe = S_ISFIFO(about.st_mode);
    if (!is_pipe && !S_ISREG(about.st_mode))
        return fv_fail(err, FV_ERR_IO, "This is not a file. Name a picture or a video.");
    if (!is_pipe && !about.st_size)
        return fv_fail(err, FV_ERR_FORMAT, "The file is empty. Download or copy it again.");
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return fv_fail(err, FV_ERR_IO, "%m. Check the file's permissions.");
    strcpy(video->source, is_pipe ? "pipe:3" : FV_FFMPEG_FILE);
    /* A playlist that poses as a video must not reach the network. */
    const fv_status status = start(video, "-protocol_whitelist file,pipe", file, err);
    close(file);
    return status;
}

static fv_status start_camera(fv_video *video, const char *input, int32_t width, int32_t height,
                              fv_error *err)
{
    if (!strncmp(input, "camera:", 7)) {
        const char *number = input + 7;
        if (!*number || number[strspn(number, "0123456789")] || strlen(number) > 4)
            return fv_fail(err, FV_ERR_ARGUMENT, "A camera goes by its number, as in camera:0.");
        snprintf(video->source, sizeof video->source, "/dev/video%ld", strtol(number, NULL, 10));
    }
    char options[64];
    snprintf(options, sizeof options, "-f v4l2 -video_size %dx%d", width, height);
    return start(video, width ? options : "-f v4l2", -1, err);
}

static fv_status start_stream(fv_video *video, const char *url, fv_error *err)
{
    /* Over UDP, a reader that falls behind gets torn frames. */
    return start(video, strncasecmp(url, "rtsp", 4) ? "" : "-rtsp_flags prefer_tcp", -1, err);
}

static fv_status named(const fv_video *video, fv_status status, fv_error *err)
{
    if (status != FV_OK) fv_error_prefix(err, "%s", video->name);
    return status;
}

fv_status fv_video_open(const char *input, fv_video **out, fv_error *err)
{
    return fv_video_open_sized(input, 0, 0, out, err);
}

fv_status fv_video_open_sized(const char *input, int32_t width, int32_t height, fv_video **out,
                              fv_error *err)
{
    *out = NULL;
    if (strlen(input) >= FV_MAX_PATH)
        return fv_fail(err, FV_ERR_LIMIT, "%.40s...: the name is past the limit of %d bytes.",
                       input, FV_MAX_PATH - 1);
    fv_video *video = calloc(1, sizeof *video);
    if (!video) return fv_fail_memory(err);
    video->kind = fv_input_kind(input);
    fv_input_name(input, video->name, sizeof video->name);
    strcpy(video->source, input);
    const fv_status status = video->kind == FV_MEDIA_CAMERA
                                 ? start_camera(video, input, width, height, err)
                             : video->kind == FV_MEDIA_STREAM ? start_stream(video, input, err)
                                                              : start_file(video, input, err);
    if (named(video, status, err) == FV_OK)
        *out = video;
    else
        fv_video_close(video);
    return status;
}

static fv_status explain_no_frame(const fv_video *video, fv_error *err)
{
    const char *reason = fv_ffmpeg_reason(&video->child);
    if (video->kind == FV_MEDIA_CAMERA) {
        if (!access(video->source, R_OK | W_OK))
            return fv_fail(err, FV_ERR_IO,
                           "The camera gives no picture (ffmpeg: %s). Close other programs that "
                           "use it, or try another number.",
                           reason);
        return fv_fail(err, FV_ERR_IO, "%s: %m. %s", video->source,
                       errno == EACCES ? "Join the group `video` and log in again."
                                       : "Plug the camera in, or try another number.");
    }
    if (strstr(reason, "matches no streams"))
        return fv_fail(err, FV_ERR_FORMAT, "There is no video in it. Name a picture or a video.");
    if (video->kind == FV_MEDIA_STREAM)
        return fv_fail(err, FV_ERR_IO, "The stream cannot be read (ffmpeg: %s). Check the URL.",
                       reason);
    return fv_fail(err, FV_ERR_FORMAT,
                   "This is not a picture or a video, or it is cut off (ffmpeg: %s). Check the "
                   "file, or copy it again.",
                   reason);
}

/* Says why there are no more frames; FV_OK at the proper end. */
static fv_status explain_end(fv_video *video, fv_error *err)
{
    if (video->child.timed_out)
        return fv_fail(err, FV_ERR_IO,
                       "No picture came for %d seconds. Check the source, or raise FOVEAL_TIMEOUT.",
                       video->child.patience_s);
    const bool clean = !video->interrupted && fv_ffmpeg_finish(&video->child);
    if (video->interrupted) return fv_fail(err, FV_ERR_CANCELLED, "Reading was cancelled.");
    if (video->child.was_killed && !*video->child.first_error)
        return fv_fail(err, FV_ERR_IO, "After %lld frames, " FV_FFMPEG_KILLED,
                       (long long)video->frames);
    if (!video->frames) return explain_no_frame(video, err);
    /* A live source loses a packet now and then, but a camera has no end. */
    const bool damaged = *video->report.damage && !video->info.live;
    if (clean && !damaged && video->kind != FV_MEDIA_CAMERA) return FV_OK;
    const char *reason = damaged ? video->report.damage : fv_ffmpeg_reason(&video->child);
    if (video->info.live)
        return fv_fail(err, FV_ERR_IO, "The pictures stopped (ffmpeg: %s). Check the connection.",
                       reason);
    return fv_fail(err, FV_ERR_FORMAT,
                   "The video is cut off or damaged (ffmpeg: %s). Its first %lld frames were read. "
                   "Download or copy it again.",
                   reason, (long long)video->frames);
}

static fv_status fail_log(const fv_video *video, fv_error *err)
{
    if (video->report.out_of_memory) return fv_fail_memory(err);
    return fv_fail(err, FV_ERR_UNSUPPORTED,
                   "This ffmpeg does not describe its frames. Install version 4.4 or later.");
}

static size_t chroma_bytes(const fv_video_info *info)
{
    return (size_t)((info->width + 1) / 2) * (size_t)((info->height + 1) / 2);
}

/* Y4M's header says nothing that the log does not. */
static bool skip_header(fv_ffmpeg *child)
{
    for (char byte; fv_ffmpeg_read(child, &byte, 1);)
        if (byte == '\n') return true;
    return false;
}

static bool read_pixels(fv_ffmpeg *child, void *buffer, size_t bytes)
{
    char mark[sizeof "FRAME\n" - 1];
    return fv_ffmpeg_read(child, mark, sizeof mark) && fv_ffmpeg_read(child, buffer, bytes);
}

static fv_status describe(fv_video *video, fv_error *err)
{
    if (video->info.frame_bytes) return FV_OK;
    if (!skip_header(&video->child) || !fv_ffmpeg_await(&video->child) || video->interrupted)
        return explain_end(video, err);
    fv_ffmpeg_read_log(&video->child);
    const fv_video_report *report = &video->report;
    if (!report->width) return fail_log(video, err);
    FV_TRY(fv_picture_check_size(report->width, report->height, err));
    fv_video_info *info = &video->info;
    *info = (fv_video_info){.width = (int32_t)report->width,
                            .height = (int32_t)report->height,
                            .rate = fv_video_report_rate(report),
                            .duration = report->duration,
                            .live = video->kind == FV_MEDIA_CAMERA ||
                                    (video->kind == FV_MEDIA_STREAM && !report->duration)};
    info->frame_bytes = (size_t)info->width * (size_t)info->height + 2 * chroma_bytes(info);
    return FV_OK;
}

fv_status fv_video_describe(fv_video *video, fv_video_info *info, fv_error *err)
{
    const fv_status status = describe(video, err);
    *info = video->info;
    return named(video, status, err);
}

static fv_status read_frame(fv_video *video, uint8_t *buffer, fv_image *frame, bool *ended,
                            fv_error *err)
{
    FV_TRY(describe(video, err));
    const fv_video_info *info = &video->info;
    if (video->interrupted || !read_pixels(&video->child, buffer, info->frame_bytes)) {
        *ended = true;
        return explain_end(video, err);
    }
    fv_ffmpeg_read_log(&video->child);
    fv_frame_report facts;
    if (!fv_video_report_take(&video->report, &facts)) return fail_log(video, err);
    const uint8_t *u = buffer + (size_t)info->width * (size_t)info->height;
    *frame = (fv_image){.width = info->width,
                        .height = info->height,
                        .format = FV_PIXEL_I420,
                        .planes = {buffer, u, u + chroma_bytes(info)},
                        .yuv_matrix = facts.matrix,
                        .yuv_range = facts.range,
                        .time = facts.time};
    video->frames++;
    return FV_OK;
}

fv_status fv_video_read(fv_video *video, void *buffer, fv_image *frame, bool *ended, fv_error *err)
{
    *ended = false;
    return named(video, read_frame(video, buffer, frame, ended, err), err);
}

void fv_video_interrupt(fv_video *video)
{
    video->interrupted = true;
    shutdown(video->child.data, SHUT_RDWR);
}

void fv_video_close(fv_video *video)
{
    if (!video) return;
    fv_ffmpeg_stop(&video->child);
    fv_video_report_free(&video->report);
    free(video);
}
