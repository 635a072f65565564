/* Ids that last, for people in 3-D. */
#ifndef FV_RIG_IDS_H
#define FV_RIG_IDS_H

#include "pose/people.h"
#include "rig/outline.h"

typedef struct fv_known {
    int64_t id;
    double seen; /* when last */
    fv_spot outline[FV_OUTLINE_PARTS], body[FV_POSE_MAX_PARTS];
    float velocity[3];
} fv_known;

/* Zero at first. */
typedef struct fv_ids {
    fv_known known[2 * FV_RIG_MAX_PEOPLE];
    int count;
    int64_t next_id;
    float costs[FV_RIG_MAX_PEOPLE * 2 * FV_RIG_MAX_PEOPLE];
} fv_ids;

/* Someone at this instant. */
typedef struct fv_arrival {
    fv_spot outline[FV_OUTLINE_PARTS];
    int known; /* their place among the known, or -1 */
} fv_arrival;

/* Forgets those last seen before `time`, and the longest unseen if there is no room for a frame. */
void fv_ids_forget(fv_ids *ids, double time);

/* The distance to the nearest who was seen a moment ago. */
float fv_ids_nearest(const fv_ids *ids, const fv_spot outline[FV_OUTLINE_PARTS], double now);

/* Sets each one's `known`. */
void fv_ids_recognise(fv_ids *ids, fv_arrival *arrivals, int count, double now);

/* Where their body's parts were a moment ago, or NULL. */
const fv_spot *fv_ids_last_body(const fv_ids *ids, const fv_arrival *arrival, double now);

/* Remembers the arrival, and gives their id. */
int64_t fv_ids_note(fv_ids *ids, const fv_arrival *arrival, const fv_spot body[FV_POSE_MAX_PARTS],
                    double now);

#endif
