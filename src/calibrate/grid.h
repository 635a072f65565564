/* Corners that join up as a chessboard's do, grown outwards from one square. */
#ifndef FV_CALIBRATE_GRID_H
#define FV_CALIBRATE_GRID_H

#include "calibrate/board.h"
#include "calibrate/corner.h"

enum {
    FV_GRID_SIDE = 2 * FV_MAX_BOARD_SIDE + 5, /* the first corner is in the middle */
    FV_GRID_CORNERS = FV_MAX_BOARD_SIDE * FV_MAX_BOARD_SIDE
};

typedef struct fv_grid {
    fv_corner corners[FV_GRID_CORNERS];
    int count;
    uint8_t cells[FV_GRID_CORNERS][2];
    int16_t numbers[FV_GRID_SIDE][FV_GRID_SIDE]; /* of each cell's corner from 1, or 0 */
    int polarity;                                /* of corners whose u + v is even */
    int first[2], size[2];                       /* the rectangle of cells that is the board */
    int inside;                                  /* how many of those have a corner */
} fv_grid;

/* `seed` is a guess at a corner and its steps. Each look at the picture takes one from `budget`.
 * False if there is no whole square there. */
bool fv_grid_grow(const fv_grey_levels *levels, const fv_corner *seed, fv_grid *grid, int *budget);

/* Counted from the rectangle's first cell. NULL where there is none. */
const fv_corner *fv_grid_corner(const fv_grid *grid, int u, int v);

#endif
