/* What ffmpeg's log says of a video. Its frames carry no time or colour matrix, so the showinfo
 * filter logs these and the size, always before the frame itself is written. */
#ifndef FV_MEDIA_VIDEO_REPORT_H
#define FV_MEDIA_VIDEO_REPORT_H

#include <foveal/image.h>

#include <stdbool.h>

/* The filters whose log this reads. With settb, times are whole microseconds. */
#define FV_REPORT_FILTERS "settb=AVTB,showinfo=checksum=0"

typedef struct fv_frame_report {
    double time;
    fv_yuv_matrix matrix;
    fv_yuv_range range;
} fv_frame_report;

/* Starts as zeros. */
typedef struct fv_video_report {
    int64_t width, height; /* of the first frame */
    double duration, average_rate, nominal_rate;
    char damage[256]; /* the first sign that the video is cut off or damaged */
    bool decoding, is_transport_stream, out_of_memory;
    double last_time;
    fv_frame_report *frames; /* those logged and not yet taken are first to end */
    size_t first, end, capacity;
} fv_video_report;

/* An fv_ffmpeg's on_line, whose `user` is the report. */
void fv_video_report_line(void *user, const char *level, const char *text);

/* Frames a second on average, or 0. */
double fv_video_report_rate(const fv_video_report *report);

/* Gives the oldest frame not yet taken; false if there is none. */
bool fv_video_report_take(fv_video_report *report, fv_frame_report *frame);

void fv_video_report_free(fv_video_report *report);

#endif
