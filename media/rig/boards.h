/* Chessboards on paper and on pictures. */
#ifndef FV_MEDIA_RIG_BOARDS_H
#define FV_MEDIA_RIG_BOARDS_H

#include "calibrate/find.h"
#include "calibrate/sighting.h"

#include <foveal/media.h>

enum { FV_ERROR_MAGNIFICATION = 50 };

/* A PDF of one page, at true size: one that fits both A4 and Letter if the board does. */
fv_status fv_board_print(const fv_board *board, const char *path, fv_error *err);

/* A board that is used has a colour for each row and a ring on its first corner; others are red. */
fv_status fv_picture_draw_board(fv_picture *picture, const fv_found_board *found, bool is_used,
                                fv_error *err);

/* From each corner, a magnified line towards where the fit puts it. */
fv_status fv_picture_draw_errors(fv_picture *picture, const fv_board *board,
                                 const fv_camera *camera, const fv_sighting *sighting,
                                 fv_error *err);

/* The world's x in red, y in green and z in blue. */
fv_status fv_picture_draw_axes(fv_picture *picture, const fv_camera *camera, double length,
                               fv_error *err);

/* One line of UTF-8 along the top. */
fv_status fv_picture_draw_caption(fv_picture *picture, const char *text, fv_error *err);

#endif
