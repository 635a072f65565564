/* What a run carries at a time: one frame, or with --3d_views one for each view. */
#ifndef CLI_OPENPOSE_INSTANT_H
#define CLI_OPENPOSE_INSTANT_H

#include "openpose/findings.h"
#include "openpose/source.h"
#include "rig/scene.h"

/* One frame on its way. */
typedef struct op_work {
    op_frame frame;
    op_findings findings;
    fv_picture *drawing;
    fv_picture *undrawn; /* for a caller */
} op_work;

/* It keeps its memory from one to the next. */
typedef struct op_instant {
    op_work *views;
    int count;
    fv_error unread;   /* why it is passed over */
    fv_picture *whole; /* the views side by side, as they were read */

    /* Of --3d: one person, or nobody. */
    fv_scene scene;
    fv_scene_person person;

    /* Of the source, once this has been read. */
    double rate;
    int64_t expected;
} op_instant;

/* Free it after a failure too. */
fv_status op_instant_init(op_instant *instant, const op_settings *settings, fv_error *err);
void op_instant_free(op_instant *instant, const op_source *source);

/* As op_source_next. */
fv_status op_instant_read(op_instant *instant, op_source *source, bool *ended, fv_error *err);

/* As op_source_prepare. It fails for what would be wrong with every instant, and otherwise sets
 * `unread`. */
fv_status op_instant_prepare(op_instant *instant, const op_source *source, fv_error *err);

#endif
