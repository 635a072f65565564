/* Keypoints, and the matches between two pictures. Each mark has a dark rim, so that it shows on
 * any ground, and sizes follow the picture's. */
#include "core/arith.h"
#include "core/error.h"
#include "image/frame.h"
#include "media/picture/canvas.h"

#include <math.h>
#include <string.h>

/* More than these hide the pictures and one another, so an even sample is drawn. */
enum { MOST_INLIER_LINES = 60, MOST_OUTLIER_LINES = 15, MOST_DOTS = 10000 };
enum { LAST_SHADED_OCTAVE = 7 };

typedef struct colour {
    double red, green, blue;
} colour;

static const colour outlier_colour = {1, 0.15, 0.1};

/* From yellow at 0 through green to blue at 1: never the outliers' red. */
static colour shade(double place)
{
    const double step = 2.6 * fmin(fmax(place, 0), 1);
    return (colour){fmax(1 - step, 0), fmin(3 - step, 1), fmin(fmax(step - 1, 0), 1)};
}

static double pen_width(const fv_image *image)
{
    return fmax(sqrt((double)image->width * image->height) / 700, 1);
}

static void stroke(cairo_t *cairo, colour ink, double width)
{
    fv_canvas_stroke(cairo, (const double[]){ink.red, ink.green, ink.blue}, width);
}

/* Stroking every ring anew would hold back a camera. */
static cairo_surface_t *create_stamp(cairo_t *target, int side, double radius, colour ink,
                                     double pen)
{
    cairo_surface_t *stamp = cairo_surface_create_similar(cairo_get_target(target),
                                                          CAIRO_CONTENT_COLOR_ALPHA, side, side);
    cairo_t *cairo = cairo_create(stamp);
    cairo_arc(cairo, side / 2.0, side / 2.0, radius, 0, 2 * M_PI);
    stroke(cairo, ink, pen);
    cairo_destroy(cairo);
    return stamp;
}

static void draw_octave(cairo_t *cairo, const fv_feature *keypoints, size_t count, int octave,
                        double pen)
{
    const double coarseness = (double)octave / LAST_SHADED_OCTAVE;
    const double radius = pen * (3.5 + 5 * coarseness);
    const colour ink = shade(coarseness);
    const int reach = (int)ceil(radius + 2 * pen);
    cairo_surface_t *ring = create_stamp(cairo, 2 * reach + 1, radius, ink, pen);
    cairo_set_line_width(cairo, pen);
    for (const fv_feature *point = keypoints; point < keypoints + count; point++) {
        if (fv_clamp(point->octave, 0, LAST_SHADED_OCTAVE) != octave ||
            !fv_canvas_holds(point->x, point->y))
            continue;
        const double x = rintf(point->x), y = rintf(point->y), angle = point->angle * M_PI / 180;
        cairo_set_source_surface(cairo, ring, x - reach, y - reach);
        cairo_paint(cairo);
        if (!isfinite(angle)) continue;
        cairo_move_to(cairo, x + 0.5, y + 0.5);
        cairo_rel_line_to(cairo, radius * cos(angle), radius * sin(angle));
        cairo_set_source_rgb(cairo, ink.red, ink.green, ink.blue);
        cairo_stroke(cairo);
    }
    cairo_surface_destroy(ring);
}

fv_status fv_picture_draw_features(fv_picture *picture, const fv_feature *keypoints, size_t count,
                                   fv_error *err)
{
    if (!picture || (count && !keypoints)) return fv_fail_null(err);
    cairo_t *cairo = fv_canvas_begin(picture);
    for (int octave = LAST_SHADED_OCTAVE; count && octave >= 0; octave--) /* small rings on top */
        draw_octave(cairo, keypoints, count, octave, pen_width(&picture->image));
    return fv_canvas_end(cairo, err);
}

typedef struct pairs {
    const fv_point *from, *to;
    const uint8_t *inliers;
    size_t count;
    const fv_image *images;
} pairs;

static bool is_drawn(const pairs *all, size_t i, bool inliers)
{
    return (!all->inliers || all->inliers[i]) == inliers &&
           fv_canvas_holds(all->from[i].x, all->from[i].y) &&
           fv_canvas_holds(all->to[i].x, all->to[i].y);
}

static bool is_sampled(int64_t place, int64_t total, int64_t most)
{
    return place * most % total < most;
}

static void draw_dot(cairo_t *cairo, double x, double y, colour ink, double pen)
{
    cairo_arc(cairo, x, y, pen * 2.8, 0, 2 * M_PI);
    cairo_set_source_rgba(cairo, 0, 0, 0, 0.6);
    cairo_fill(cairo);
    cairo_arc(cairo, x, y, pen * 2, 0, 2 * M_PI);
    cairo_set_source_rgb(cairo, ink.red, ink.green, ink.blue);
    cairo_fill(cairo);
}

/* A match's colour follows its place in the first picture, so that a stray one stands out. */
static void draw_pairs(cairo_t *cairo, const pairs *all, bool inliers, int64_t most_lines)
{
    const fv_image *first = all->images;
    const double pen = fmax(pen_width(first), pen_width(first + 1));
    int64_t total = 0, done = 0;
    for (size_t i = 0; i < all->count; i++) total += is_drawn(all, i, inliers);
    for (size_t i = 0; total && i < all->count; i++) {
        if (!is_drawn(all, i, inliers)) continue;
        const fv_point from = all->from[i], to = {all->to[i].x + (float)first->width, all->to[i].y};
        const colour ink = inliers ? shade((double)from.y / first->height) : outlier_colour;
        const int64_t place = done++;
        const bool has_line = is_sampled(place, total, most_lines);
        if (!has_line && !is_sampled(place, total, MOST_DOTS)) continue;
        if (has_line) {
            cairo_move_to(cairo, from.x, from.y);
            cairo_line_to(cairo, to.x, to.y);
            stroke(cairo, ink, pen);
        }
        draw_dot(cairo, from.x, from.y, ink, pen);
        draw_dot(cairo, to.x, to.y, ink, pen);
    }
}

static fv_status draw_side_by_side(fv_picture *picture, const pairs *all, fv_error *err)
{
    const int64_t stride = picture->image.row_strides[0];
    for (int64_t at = 0; at < stride * picture->image.height; at += 4)
        memcpy(picture->pixels + at, (uint8_t[]){0, 0, 0, 255}, 4);
    FV_TRY(fv_image_convert(&all->images[0], FV_PIXEL_BGRA, picture->pixels, stride, err));
    FV_TRY(fv_image_convert(&all->images[1], FV_PIXEL_BGRA,
                            picture->pixels + 4 * all->images[0].width, stride, err));
    cairo_t *cairo = fv_canvas_begin(picture);
    cairo_translate(cairo, 0.5, 0.5); /* keypoints have pixel centres at integers */
    draw_pairs(cairo, all, false, MOST_OUTLIER_LINES);
    draw_pairs(cairo, all, true, MOST_INLIER_LINES);
    return fv_canvas_end(cairo, err);
}

fv_status fv_picture_of_matches(const fv_image images[2], const fv_point *from, const fv_point *to,
                                const uint8_t *inliers, size_t count, fv_picture **out,
                                fv_error *err)
{
    if (out) *out = NULL;
    if (!images || !out || (count && (!from || !to))) return fv_fail_null(err);
    fv_frame checked;
    for (int i = 0; i < 2; i++) FV_TRY(fv_frame_from_image(&images[i], &checked, err));
    FV_TRY(fv_picture_create(images[0].width + images[1].width,
                             fv_max(images[0].height, images[1].height), out, err));
    const fv_status status =
        draw_side_by_side(*out, &(pairs){from, to, inliers, count, images}, err);
    if (status == FV_OK) return FV_OK;
    fv_picture_free(*out);
    *out = NULL;
    return status;
}
