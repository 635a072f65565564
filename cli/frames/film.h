/* Where a run of drawn pictures goes: a video file, a window, or both. */
#ifndef CLI_FRAMES_FILM_H
#define CLI_FRAMES_FILM_H

#include "media/video/writer.h"

#include <stdbool.h>

/* Set the first fields and zero the rest. Nothing opens before the first picture. */
typedef struct cli_film {
    const char *path;  /* NULL for no file */
    const char *title; /* NULL for no window */
    double rate;       /* frames a second, or 0 */
    bool in_real_time; /* never show pictures sooner than their times say */
    fv_video_extras extras;

    fv_video_writer *file, *window;
    double last_time, last_shown;
} cli_film;

/* Closing the window counts as a request to stop: see interrupt.h. */
fv_status cli_film_add(cli_film *film, const fv_picture *picture, double time, fv_error *err);

/* Completes the file. With `linger`, it then waits for the user to close the window. */
fv_status cli_film_finish(cli_film *film, bool linger, fv_error *err);

/* For a run that has failed elsewhere: completes the file, unless it would replace an older one. */
void cli_film_salvage(cli_film *film);

/* Removes an unfinished file. */
void cli_film_free(cli_film *film);

#endif
