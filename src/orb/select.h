/* Choosing among one level's corners, on the host. */
#ifndef FV_ORB_SELECT_H
#define FV_ORB_SELECT_H

#include "orb/geometry.h"

typedef struct fv_orb_corner {
    uint16_t x, y;
    float response;
} fv_orb_corner;

/* Keeps, in their order, the corners that are at least as strong as the `wanted`-th strongest. If
 * that is more than `cap`, it keeps that many, and the first of equals. Returns how many. */
size_t fv_orb_keep_best(fv_orb_corner *corners, size_t count, size_t wanted, size_t cap);

/* ORB-SLAM3's spread: splits the level into about `quota` boxes and keeps the strongest of each, in
 * order of y, then x. Each cell's `corners` come in that order too. Returns how many are left. */
size_t fv_orb_spread_scratch_bytes(const fv_orb_level *level, size_t count);
size_t fv_orb_spread(const fv_orb_level *level, fv_orb_corner *corners, size_t count,
                     void *scratch);

#endif
