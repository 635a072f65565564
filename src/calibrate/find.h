/* Finds a chessboard in a picture, and its corners to a fraction of a pixel. */
#ifndef FV_CALIBRATE_FIND_H
#define FV_CALIBRATE_FIND_H

#include "calibrate/board.h"

#include <foveal/image.h>

/* Zero if there is nothing like a board. */
typedef struct fv_found_board {
    int32_t columns, rows; /* of the rectangle that holds the corners */
    int32_t count;         /* less than their product if some are hidden */
    fv_point *corners;     /* for the caller to free */
    double blur;    /* of the edges in the worse direction, as a Gaussian's sigma in pixels */
    double spacing; /* the usual width of a square, in pixels */
} fv_found_board;

/* Takes a board of the size of `wanted` if there is one, and otherwise the largest. `wanted` may
 * have sides of 0. A whole board's corners are in the order of board.h, and where colours tell its
 * ends apart, the square between the first two of the first two rows is dark. */
fv_status fv_find_board(const fv_image *image, const fv_board *wanted, fv_found_board *found,
                        fv_error *err);

#endif
