/* ffmpeg's threads write parts of lines into one another's, so a frame's facts are looked for
 * anywhere in a line. That starts only after the input's description, which quotes its tags. */
#include "media/video/report.h"

#include "core/arith.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

/* Reads digits, with a point that is one in any locale, and steps over the character after them. */
static double take_number(const char **text)
{
    double number = 0, scale = 1;
    bool in_fraction = false;
    for (; **text && strchr("0123456789.", **text); ++*text) {
        if (**text == '.') {
            in_fraction = true;
        } else {
            number = number * 10 + (**text - '0');
            if (in_fraction) scale *= 10;
        }
    }
    if (**text) ++*text;
    return number / scale;
}

static void read_description(fv_video_report *report, const char *text)
{
    if (!strncmp(text, "  Duration: ", 12)) {
        text += 12;
        for (int part = 0; part < 3; part++) /* hours, minutes and seconds; or N/A */
            report->duration = report->duration * 60 + take_number(&text);
        return;
    }
    if (!strncmp(text, "Input #0, mpegts,", 17)) {
        report->is_transport_stream = true;
        report->damage[0] = 0; /* what comes of it will show in the decoder */
    }
    const char *rate = strstr(text, " fps,");
    if (rate && !report->average_rate && strstr(text, ": Video: ")) {
        while (rate > text && rate[-1] != ' ') rate--;
        report->average_rate = take_number(&rate);
    }
    report->decoding = !strcmp(text, "Stream mapping:");
}

static bool make_room(fv_video_report *report)
{
    if (report->end < report->capacity) return true;
    if (report->first > report->capacity / 2) {
        report->end -= report->first;
        memmove(report->frames, report->frames + report->first,
                report->end * sizeof *report->frames);
        report->first = 0;
        return true;
    }
    const size_t capacity = 2 * report->capacity + 64;
    fv_frame_report *frames = realloc(report->frames, capacity * sizeof *frames);
    if (!frames) return false;
    report->frames = frames;
    report->capacity = capacity;
    return true;
}

static void read_frame(fv_video_report *report, const char *text, const char *pts)
{
    const char *size = after(pts, " s:");
    if (size && !report->width) {
        char *rest;
        report->width = strtoll(size, &rest, 10);
        report->height = *rest ? strtoll(rest + 1, NULL, 10) : 0;
    }
    char *rest;
    const long long microseconds = strtoll(pts, &rest, 10);
    if (rest != pts) report->last_time = (double)microseconds / 1e6;
    if (!make_room(report)) report->out_of_memory = true;
    if (report->out_of_memory) return;
    report->frames[report->end++] = (fv_frame_report){
        .time = report->last_time,
        .range = strstr(text, " fmt:yuvj") ? FV_YUV_FULL : FV_YUV_LIMITED,
    };
}

static void read_decoding(fv_video_report *report, const char *text)
{
    const char *rate = strstr(text, "config in time_base") ? after(text, "frame_rate: ") : NULL;
    if (rate) {
        const double frames = take_number(&rate), seconds = take_number(&rate);
        report->nominal_rate = seconds ? frames / seconds : 0;
    }
    const char *pts = after(text, " pts:");
    if (pts && strstr(pts, " fmt:")) read_frame(report, text, pts);
    if (report->first == report->end) return;
    fv_frame_report *frame = &report->frames[report->end - 1];
    if (strstr(text, "color_range:pc")) frame->range = FV_YUV_FULL;
    if (strstr(text, "color_space:bt709")) frame->matrix = FV_YUV_BT709;
    if (strstr(text, "color_space:bt2020")) frame->matrix = FV_YUV_BT2020;
}

/* Many videos that play well log some error, such as a recording that starts between key frames. */
static bool tells_of_damage(const fv_video_report *report, const char *text)
{
    /* Where two transport streams were joined, the packet counter jumps and nothing is lost. */
    if (report->is_transport_stream &&
        (strstr(text, "Packet corrupt") || strstr(text, "corrupt input packet")))
        return false;
    static const char *const signs[] = {
        "partial file",         "prematurely",    "corrupt",
        "error while decoding", "decoding error", "error submitting packet",
    };
    for (size_t i = 0; i < FV_COUNT_OF(signs); i++)
        if (strcasestr(text, signs[i])) return true;
    return false;
}

void fv_video_report_line(void *user, const char *level, const char *text)
{
    fv_video_report *report = user;
    if (report->decoding)
        read_decoding(report, text);
    else
        read_description(report, text);
    const bool is_complaint = !strcmp(level, "warning") || !strcmp(level, "error");
    if (!*report->damage && (is_complaint || report->decoding) && tells_of_damage(report, text))
        snprintf(report->damage, sizeof report->damage, "%s", text);
}

/* The average is logged to two decimals; the nominal rate is exact, but a guess if rates vary. */
double fv_video_report_rate(const fv_video_report *report)
{
    const bool varies = fabs(report->average_rate - report->nominal_rate) > 0.01;
    return report->average_rate && varies ? report->average_rate : report->nominal_rate;
}

bool fv_video_report_take(fv_video_report *report, fv_frame_report *frame)
{
    if (report->first == report->end) return false;
    *frame = report->frames[report->first++];
    return true;
}

void fv_video_report_free(fv_video_report *report)
{
    free(report->frames);
}
