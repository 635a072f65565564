/* The frames that the flags choose from their one input, under OpenPose's names. */
#ifndef CLI_OPENPOSE_SOURCE_H
#define CLI_OPENPOSE_SOURCE_H

#include "frames/input.h"
#include "openpose/caller.h"
#include "openpose/folder.h"
#include "openpose/settings.h"

#include <limits.h>
#include <pthread.h>

#define OP_STILLS_A_SECOND 30.0

/* Zero at first; it keeps its memory from one frame to the next. */
typedef struct op_frame {
    cli_frame read;
    const op_still *still; /* NULL for a video's */
    op_request request;    /* a caller's */
    char name[PATH_MAX + 24];
    int view;
} op_frame;

/* Zero at first. */
typedef struct op_source {
    const op_settings *settings;
    const op_caller *caller;
    cli_source about;
    op_still *stills;
    size_t still_count; /* of each view */

    cli_input input;
    pthread_mutex_t opening; /* an interruption must not meet a video that is starting again */
    atomic_bool interrupted;
    int64_t next_number, given; /* since the input last began */
    double began, first_time, next_turn;
} op_source;

/* Finds the input, and claims it. */
fv_status op_source_plan(cli_call *call, const op_settings *settings, const op_caller *caller,
                         op_source *source, fv_error *err);
void op_source_start(op_source *source, fv_context *context);

/* Takes the next frame, or sets `*ended`. One thread at a time. */
fv_status op_source_next(op_source *source, op_frame *frame, bool *ended, fv_error *err);

/* Completes `frame->read.image`: decodes a still, undistorts, flips and turns. Any thread. */
fv_status op_source_prepare(const op_source *source, op_frame *frame, fv_error *err);
void op_frame_free(const op_source *source, op_frame *frame);

/* How many frames will come, or 0 if that is unknown. Only after the first. */
int64_t op_source_expected(const op_source *source);

/* Ends the waiting call and all later ones with FV_ERR_CANCELLED. Any thread. */
void op_source_interrupt(op_source *source);
void op_source_close(op_source *source);

#endif
