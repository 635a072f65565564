#include "media/video/timing.h"

#include "media/ffmpeg.h"

#include <string.h>

const char *fv_ffmpeg_timing_option(void)
{
    fv_ffmpeg child = {.patience_s = 10};
    const fv_status status = fv_ffmpeg_start(
        &child, "ffmpeg -loglevel level+error -fps_mode vfr -version", NULL, -1, NULL);
    if (status == FV_OK && !fv_ffmpeg_await(&child)) fv_ffmpeg_read_log(&child);
    fv_ffmpeg_stop(&child);
    return strstr(child.first_error, "fps_mode") ? "-vsync" : "-fps_mode";
}
