/* Places that look like a chessboard's corner from close by: where the search for a board starts.
 */
#ifndef FV_CALIBRATE_SADDLES_H
#define FV_CALIBRATE_SADDLES_H

#include "calibrate/levels.h"

enum { FV_MAX_SADDLES = 3000 };

typedef struct fv_saddle {
    float x, y;        /* in the picture */
    float edges[2][2]; /* the two lines that cross there, as vectors of length 1 */
    float strength;
    bool taken; /* by a grid */
} fv_saddle;

/* The strongest first. They live in `memory`. */
fv_status fv_find_saddles(const fv_grey_level *level, fv_region *memory, fv_saddle **saddles,
                          int *count, fv_error *err);

#endif
