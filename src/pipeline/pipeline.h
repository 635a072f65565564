/* Takes many sources of frames through three stages, and reports their results in order.
 *
 *     source 0:  read -> compute -> write --.
 *     source 1:  read -> compute -> write --+-> report, on the caller's thread
 *
 * Each open source has a thread for each stage, and FV_PIPELINE_SLOTS frames that go round. So the
 * stages overlap, each sees a source's frames one at a time and in order, and a slow stage holds
 * the others back instead of letting frames pile up. A source whose frames do not build on each
 * other may be wider: it computes several at once, on any devices, and they leave in order.
 *
 * Open sources take turns to report, a frame each, and the next source joins the end of the line
 * when one closes. So the order never depends on timing, and sources of one frame report in the
 * order given. Live sources stand outside this: all open at once, and report when they are ready.
 */
#ifndef FV_PIPELINE_PIPELINE_H
#define FV_PIPELINE_PIPELINE_H

#include <foveal/core.h>

#include <stdatomic.h>
#include <stdbool.h>

enum { FV_PIPELINE_SLOTS = 4, FV_PIPELINE_MAX_DEVICES = 32 };

typedef enum fv_reading {
    FV_READ_FRAME,
    FV_READ_LAST_FRAME, /* optional, but lets the next source open a turn sooner */
    FV_READ_NOTHING     /* the source has ended */
} fv_reading;

/* `source` is what `open` made, which keeps the frames. `slot` says which of them is meant. */
typedef fv_status fv_stage_fn(void *source, int slot, fv_error *err);

typedef struct fv_pipeline {
    size_t source_count;
    int most_open;      /* sources, not counting live ones; at least 1 */
    int most_computing; /* calls of `compute` at a time on each device; at least 1 */
    int device_count;   /* up to FV_PIPELINE_MAX_DEVICES; 0 counts as 1 */

    /* Unless a source is live, a frame is written only when so many later ones have been computed,
     * or all that will be. */
    int look_ahead;

    /* Unless a source is live, so many more frames than usual may wait to be computed. */
    int read_ahead;

    /* Once this is set, nothing more is opened, read or computed. Frames that have been computed
     * are still written and reported. May be NULL. */
    const atomic_bool *stop;

    /* On a source's own threads. A failure ends that source after its earlier frames. */
    fv_status (*read)(void *source, int slot, fv_reading *reading, fv_error *err);
    fv_stage_fn *compute, *write;

    /* These may be NULL. `device_of` comes before `compute`, and the others after it, when the
     * device is free again: `digest` at once, and `follow` for one frame at a time, in order. */
    int (*device_of)(void *source, int slot);
    fv_stage_fn *digest, *follow;

    /* On the caller's thread. */
    void *user;
    bool (*is_live)(void *user, size_t index);
    fv_status (*open)(void *user, size_t index, void **source, fv_error *err);
    int (*width_of)(void *source); /* frames that it computes at once; NULL for 1 */
    fv_stage_fn *report;
    void (*interrupt)(void *source); /* makes a waiting `read`, and later ones, return */

    /* Called once for each source that opened. `outcome` is FV_OK, the failure that ended it, or
     * FV_ERR_CANCELLED if it was stopped early; `abandoned` says that the whole run has failed. */
    fv_status (*close)(void *source, const fv_error *outcome, bool abandoned, fv_error *err);
} fv_pipeline;

/* How many slots a source needs. `ahead` is the pipeline's look_ahead and read_ahead together. */
static inline int fv_pipeline_slots(int width, int ahead)
{
    return FV_PIPELINE_SLOTS + width - 1 + ahead;
}

/* A failure of `open`, `report` or `close` is the whole run's: nothing more is reported, and the
 * first is returned once every source is closed. Being stopped is no failure. */
fv_status fv_pipeline_run(const fv_pipeline *pipeline, fv_error *err);

#endif
