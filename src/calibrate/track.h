/* A board that moves through one camera's video. */
#ifndef FV_CALIBRATE_TRACK_H
#define FV_CALIBRATE_TRACK_H

#include "calibrate/sighting.h"

/* Frames are examined no closer together than this, in seconds. */
#define FV_TRACK_STEP 0.049

typedef struct fv_board_track {
    fv_sighting *sightings; /* in the order of time, with their poses */
    double *times;
    size_t count;
    double start; /* when its time 0 was, on the first camera's clock */
} fv_board_track;

/* The sighting nearest to `time` on the track's own clock, or -1 if none is close. */
int64_t fv_track_nearest(const fv_board_track *track, double time);

/* Whether the board is in the two frames before `time` and the two after it. */
bool fv_track_covers(const fv_board_track *track, double time);

/* At a time that it covers: the corners, in the order of the nearest sighting's. */
void fv_track_corners(const fv_board *board, const fv_board_track *track, double time,
                      fv_point *corners);

/* At such a time: pixels a second. */
double fv_track_speed(const fv_board *board, const fv_board_track *track, double time);

#endif
