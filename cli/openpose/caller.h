/* foveal.compat.pyopenpose starts this command with one end of a socket, and may be its source of
 * frames, a taker of its results, or both. So a script's flags are the command's own.
 *
 * The command replies once when it is ready, once for each frame that the caller gives or takes,
 * and once at the end, with the outcome. The caller ends its frames by shutting its side. */
#ifndef CLI_OPENPOSE_CALLER_H
#define CLI_OPENPOSE_CALLER_H

#include "openpose/settings.h"
#include "openpose/wire.h"

/* All NULL without a caller. */
typedef struct op_caller {
    FILE *requests, *replies;
} op_caller;

/* One frame of the caller's. Zero at first; it keeps its memory from one to the next. */
typedef struct op_request {
    op_array name, image, faces, hands, maps, camera;
    op_array views; /* how many frames came in the same call */
    fv_pose_given given;
} op_request;

fv_status op_caller_open(const op_settings *settings, op_caller *caller, fv_error *err);

/* Makes a waiting `op_caller_read`, and later ones, find the end. Any thread. */
void op_caller_interrupt(const op_caller *caller);

/* Tells the outcome, which is then the caller's to report. */
void op_caller_close(op_caller *caller, fv_status status, const fv_error *err);

/* `image` points into the request. */
fv_status op_caller_read(const op_caller *caller, op_request *request, fv_image *image, bool *ended,
                         fv_error *err);

/* Refuses a frame that lacks what the flags need. Otherwise it sets `given`. */
fv_status op_request_check(op_request *request, const op_settings *settings, fv_error *err);

/* From 1 to FV_RIG_MAX_CAMERAS. */
int op_request_views(const op_request *request);
void op_request_free(op_request *request);

/* The first reply, which says how frames belong together. */
void op_caller_tell_ready(const op_caller *caller, const op_settings *settings);

/* A reply that is only an outcome. */
void op_caller_tell(const op_caller *caller, fv_status status, const char *message);

#endif
