/* Decides which frames of a live source to skip, so that results stay close behind it.
 *
 * The source's clock is never compared with ours: they drift, and streams stall or come in bursts.
 * What counts is how long we have kept the source waiting, less the time that its frames cover.
 * That misses frames which were old already when they came, after a stall or at the start. So now
 * and then each skip earns another, until we have to wait for a frame. */
#ifndef FV_PIPELINE_PACE_H
#define FV_PIPELINE_PACE_H

#include <stdbool.h>

/* Zero is the start. */
typedef struct fv_pace {
    bool started, skipped;
    double last_time, last_arrival, read_seconds;
    double behind, earned, trusted; /* in seconds of the source */
} fv_pace;

/* Call it for every frame: `time` is its own, and it was asked for and arrived at the other two
 * moments of our clock. All are in seconds. */
bool fv_pace_skips(fv_pace *pace, double time, double asked, double arrival);

#endif
