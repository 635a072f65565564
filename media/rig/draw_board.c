#include "media/rig/boards.h"

#include "media/picture/canvas.h"

static const double red[3] = {1, 0.15, 0.1}, magenta[3] = {1, 0.2, 1};

static double pen_of(const fv_picture *picture)
{
    return fmax(sqrt((double)picture->image.width * picture->image.height) / 600, 1);
}

static cairo_t *begin(fv_picture *picture)
{
    cairo_t *cairo = fv_canvas_begin(picture);
    cairo_translate(cairo, 0.5, 0.5); /* corners have pixel centres at integers */
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    return cairo;
}

static void ring(cairo_t *cairo, fv_point at, double radius)
{
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, at.x, at.y, radius, 0, 2 * M_PI);
}

fv_status fv_picture_draw_board(fv_picture *picture, const fv_found_board *found, bool is_used,
                                fv_error *err)
{
    cairo_t *cairo = begin(picture);
    const double pen = fmax(fmin(pen_of(picture), found->spacing / 14), 0.7);
    for (int i = 0; i < found->count; i++) {
        const fv_point at = found->corners[i];
        double ink[3];
        fv_label_colour(i / found->columns + 1, ink);
        ring(cairo, at, 3 * pen);
        if (is_used && i == 0) ring(cairo, at, 6.5 * pen);
        if (is_used && i % found->columns) {
            const fv_point from = found->corners[i - 1];
            const double dx = at.x - from.x, dy = at.y - from.y, clear = 3 * pen / hypot(dx, dy);
            cairo_move_to(cairo, from.x + dx * clear, from.y + dy * clear);
            cairo_line_to(cairo, at.x - dx * clear, at.y - dy * clear);
        }
        fv_canvas_stroke(cairo, is_used ? ink : red, pen);
    }
    return fv_canvas_end(cairo, err);
}

fv_status fv_picture_draw_errors(fv_picture *picture, const fv_board *board,
                                 const fv_camera *camera, const fv_sighting *sighting,
                                 fv_error *err)
{
    cairo_t *cairo = begin(picture);
    for (int i = 0; i < fv_board_count(board); i++) {
        const fv_point at = sighting->corners[i];
        double fitted[2];
        if (!fv_sighting_project(board, camera, &sighting->pose, i, fitted)) continue;
        const double dx = FV_ERROR_MAGNIFICATION * (fitted[0] - at.x);
        const double dy = FV_ERROR_MAGNIFICATION * (fitted[1] - at.y);
        if (!fv_canvas_holds((float)dx, (float)dy)) continue;
        ring(cairo, at, pen_of(picture) / 2);
        cairo_move_to(cairo, at.x, at.y);
        cairo_rel_line_to(cairo, dx, dy);
    }
    fv_canvas_stroke(cairo, magenta, 0.7 * pen_of(picture));
    return fv_canvas_end(cairo, err);
}

fv_status fv_picture_draw_axes(fv_picture *picture, const fv_camera *camera, double length,
                               fv_error *err)
{
    static const double inks[3][3] = {{1, 0.1, 0.1}, {0.1, 0.9, 0.1}, {0.2, 0.4, 1}};
    cairo_t *cairo = begin(picture);
    for (int axis = 0; axis < 3; axis++) {
        double origin[3] = {0}, tip[3] = {0}, from[2], to[2];
        tip[axis] = length;
        if (!fv_camera_project(camera, origin, from) || !fv_camera_project(camera, tip, to) ||
            !fv_canvas_holds((float)from[0], (float)from[1]) ||
            !fv_canvas_holds((float)to[0], (float)to[1]))
            continue;
        cairo_move_to(cairo, from[0], from[1]);
        cairo_line_to(cairo, to[0], to[1]);
        fv_canvas_stroke(cairo, inks[axis], 2 * pen_of(picture));
    }
    return fv_canvas_end(cairo, err);
}

fv_status fv_picture_draw_caption(fv_picture *picture, const char *text, fv_error *err)
{
    cairo_t *cairo = fv_canvas_begin(picture);
    const double size = fmax(picture->image.width / 48.0, 10);
    cairo_set_source_rgba(cairo, 0, 0, 0, 0.7);
    cairo_rectangle(cairo, 0, 0, picture->image.width, 1.6 * size);
    cairo_fill(cairo);
    cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, size);
    cairo_set_source_rgb(cairo, 1, 1, 1);
    cairo_move_to(cairo, size / 2, 1.15 * size);
    cairo_show_text(cairo, text);
    return fv_canvas_end(cairo, err);
}
