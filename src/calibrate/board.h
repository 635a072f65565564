/* A chessboard, counted in inner corners. These are listed row by row; there are no fewer columns
 * than rows. The board's x runs along a row, y along a column, and z out of its printed face. */
#ifndef FV_CALIBRATE_BOARD_H
#define FV_CALIBRATE_BOARD_H

#include "rig/camera.h"

#include <foveal/geometry.h>

enum { FV_MIN_BOARD_SIDE = 3, FV_MAX_BOARD_SIDE = 64 };

typedef struct fv_board {
    int32_t columns, rows;
    double square; /* metres */
} fv_board;

static inline int fv_board_count(const fv_board *board)
{
    return board->columns * board->rows;
}

fv_vec3 fv_board_point(const fv_board *board, int corner);
fv_vec3 fv_board_middle(const fv_board *board);

/* In how many ways the board can lie in its own outline and be listed alike: 1 if its colours tell
 * its ends apart, otherwise 2, or 4 for a square one. */
int fv_board_turns(const fv_board *board);

/* The corner that comes to the place of `corner` by one of those turns. */
int fv_board_turned_corner(const fv_board *board, int turn, int corner);

/* Takes the point of each corner to that of its turned corner. */
fv_rigid fv_board_turn(const fv_board *board, int turn);

/* Lists the corners anew. A pose that fitted them must be multiplied by fv_board_turn. */
void fv_board_turn_corners(const fv_board *board, int turn, fv_point *corners);

#endif
