/* The videos and windows of a run: its drawn frames, and the view of --3d. */
#ifndef CLI_OPENPOSE_FILMS_H
#define CLI_OPENPOSE_FILMS_H

#include "frames/film.h"
#include "media/picture/stage.h"
#include "openpose/instant.h"

/* Zero at first. */
typedef struct op_films {
    const op_settings *settings;
    cli_film frames, solid;
    fv_picture *strip;
    fv_stage *stage;
    int64_t count;
    double first_time;
} op_films;

/* Free them after a failure too. */
fv_status op_films_open(cli_call *call, const op_settings *settings, op_films *films,
                        fv_error *err);

/* One at a time, in order. */
fv_status op_films_add(op_films *films, const op_instant *instant, fv_error *err);
fv_status op_films_finish(op_films *films, fv_error *err);
void op_films_free(op_films *films);

#endif
