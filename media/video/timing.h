#ifndef FV_MEDIA_VIDEO_TIMING_H
#define FV_MEDIA_VIDEO_TIMING_H

/* The option that says how frames are timed. Version 4.4 knows only -vsync and 9 only -fps_mode, so
 * this runs ffmpeg to ask. That can take 0.1 s, so the process remembers the answer. */
const char *fv_ffmpeg_timing_option(void);

#endif
