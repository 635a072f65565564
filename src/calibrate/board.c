#include "calibrate/board.h"

fv_vec3 fv_board_point(const fv_board *board, int corner)
{
    const int row = corner / board->columns, column = corner % board->columns;
    return (fv_vec3){{column * board->square, row * board->square, 0}};
}

fv_vec3 fv_board_middle(const fv_board *board)
{
    const double half = board->square / 2;
    return (fv_vec3){{(board->columns - 1) * half, (board->rows - 1) * half, 0}};
}

int fv_board_turns(const fv_board *board)
{
    if (board->columns == board->rows) return 4;
    return (board->columns + board->rows) % 2 ? 1 : 2;
}

int fv_board_turned_corner(const fv_board *board, int turn, int corner)
{
    const int side = board->columns, quarters = turn * 4 / fv_board_turns(board);
    if (quarters % 2) corner = corner % side * side + side - 1 - corner / side;
    return quarters < 2 ? corner : fv_board_count(board) - 1 - corner;
}

fv_rigid fv_board_turn(const fv_board *board, int turn)
{
    const double angle = 2 * M_PI * turn / fv_board_turns(board);
    return (fv_rigid){fv_rotation_about((const double[]){0, 0, angle}),
                      fv_board_point(board, fv_board_turned_corner(board, turn, 0))};
}

void fv_board_turn_corners(const fv_board *board, int turn, fv_point *corners)
{
    fv_point before[FV_MAX_BOARD_SIDE * FV_MAX_BOARD_SIDE];
    for (int i = 0; i < fv_board_count(board); i++) before[i] = corners[i];
    for (int i = 0; i < fv_board_count(board); i++)
        corners[i] = before[fv_board_turned_corner(board, turn, i)];
}
