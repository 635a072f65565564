/* Whom one camera saw for a while, to be laid beside another's at any shift of time. */
#ifndef FV_RIG_HISTORY_H
#define FV_RIG_HISTORY_H

#include "rig/outline.h"

enum { FV_HISTORY_PEOPLE = 8 }; /* the first so many of each frame */

typedef struct fv_moment {
    fv_outline outlines[FV_HISTORY_PEOPLE];
    int count;
} fv_moment;

/* Set the first two fields and zero the rest. */
typedef struct fv_history {
    const fv_camera *camera;
    float min_score;

    struct fv_history_frame {
        double time;
        size_t first;
        int count;
    } * frames;
    fv_outline *outlines;
    size_t count, capacity, outline_count, outline_capacity;
} fv_history;

/* Keeps up to 125 frames a second. Times rise. */
fv_status fv_history_add(fv_history *history, const fv_people *people, double time, fv_error *err);

/* Adds a frame of `from` every `step` seconds, as `history`'s own camera would mean it. */
fv_status fv_history_add_thinned(fv_history *history, const fv_history *from, double step,
                                 fv_error *err);
void fv_history_free(fv_history *history);

/* Moves people between the frames on each side of `time`. False if nobody was seen then. */
bool fv_history_at(const fv_history *history, double time, fv_moment *moment);

/* Quicker: the nearest frame's own outlines. Gives their count. */
int fv_history_near(const fv_history *history, double time, const fv_outline **outlines);

/* The i-th of `count` times, spread over the frames with people and over the gaps between. */
double fv_history_sample(const fv_history *history, int i, int count);

/* The least gap from `outline` to any of `others`. */
float fv_least_gap(const fv_outline *outline, const fv_outline *others, int count);

#endif
