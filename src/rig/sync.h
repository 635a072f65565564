/* The offsets between cameras' clocks, from how people move. */
#ifndef FV_RIG_SYNC_H
#define FV_RIG_SYNC_H

#include "rig/history.h"

typedef struct fv_clock {
    double offset; /* seconds to add to the camera's times */
    bool is_told;  /* otherwise the offset is a guess: the least change that fits */
} fv_clock;

/* Looks within `reach` seconds of each offset that is not yet told. The first clock stays. */
fv_status fv_sync_clocks(const fv_history *histories, int count, double reach, fv_clock *clocks,
                         fv_error *err);

#endif
