#include "media/video/timing.h"

#include "media/ffmpeg.h"

#include <stdatomic.h>
#include <string.h>

const char *fv_ffmpeg_timing_option(void)
{
    static _Atomic(const char *) known;
    const char *option = known;
    if (option) return option;
    fv_ffmpeg child = {.patience_s = 10};
    const fv_status status = fv_ffmpeg_start(
        &child, "ffmpeg -loglevel level+error -fps_mode vfr -version", NULL, -1, NULL);
    const bool accepts = status == FV_OK && fv_ffmpeg_await(&child);
    if (status == FV_OK && !accepts) fv_ffmpeg_read_log(&child);
    fv_ffmpeg_stop(&child);
    const bool refuses = strstr(child.first_error, "fps_mode");
    option = refuses ? "-vsync" : "-fps_mode";
    if (accepts || refuses) known = option;
    return option;
}
