/* People in the look of OpenPose's GPU renderer, with smooth edges: each limb a translucent ellipse
 * between its ends, then each joint a disc. Sizes follow the picture's shorter side, and shrink for
 * small people. */
#include "core/error.h"
#include "media/picture/canvas.h"
#include "pose/people.h"

#include <math.h>

static const double opacity = 0.6;

static bool is_drawn(const fv_keypoint *point)
{
    return point->score > 0 && fv_canvas_holds(point->x, point->y);
}

/* What a person's line widths are fractions of. OpenPose counts a person as small below 400 pixels,
 * which buries a crowd in a large photo; this agrees with it where the shorter side is 500. */
static double pen_size(const fv_keypoint *points, int32_t count, double shorter_side)
{
    float left = INFINITY, top = INFINITY, right = -INFINITY, bottom = -INFINITY;
    for (const fv_keypoint *point = points; point < points + count; point++) {
        if (!is_drawn(point)) continue;
        left = fminf(left, point->x);
        right = fmaxf(right, point->x);
        top = fminf(top, point->y);
        bottom = fmaxf(bottom, point->y);
    }
    return fmin(fmax(1.25 * (right - left + bottom - top), 0.33 * shorter_side), shorter_side);
}

static void fill(cairo_t *cairo, const uint8_t *rgb)
{
    cairo_set_source_rgba(cairo, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0, opacity);
    cairo_fill(cairo);
}

static void trace_limb(cairo_t *cairo, const fv_keypoint *a, const fv_keypoint *b,
                       double half_width)
{
    const double dx = b->x - a->x, dy = b->y - a->y, length = hypot(dx, dy);
    if (length < 0.01) return;
    cairo_save(cairo);
    cairo_translate(cairo, a->x + dx / 2, a->y + dy / 2);
    cairo_rotate(cairo, atan2(dy, dx));
    cairo_scale(cairo, length / 2, half_width);
    cairo_arc(cairo, 0, 0, 1, 0, 2 * M_PI);
    cairo_restore(cairo);
}

static void draw_person(cairo_t *cairo, const fv_skeleton_info *skeleton, const fv_keypoint *points,
                        double shorter_side)
{
    const double size = pen_size(points, skeleton->part_count, shorter_side);
    for (int32_t limb = 0; limb < skeleton->limb_count; limb++) {
        const uint8_t a = skeleton->limbs[2 * limb], b = skeleton->limbs[2 * limb + 1];
        if (!is_drawn(&points[a]) || !is_drawn(&points[b])) continue;
        trace_limb(cairo, &points[a], &points[b], fmax(size / 120, 0.75));
        fill(cairo, skeleton->colours + 3 * b);
    }
    for (int32_t part = 0; part < skeleton->part_count; part++) {
        if (!is_drawn(&points[part])) continue;
        cairo_arc(cairo, points[part].x, points[part].y, fmax(size / 100, 1), 0, 2 * M_PI);
        fill(cairo, skeleton->colours + 3 * part);
    }
}

fv_status fv_picture_draw_keypoints(fv_picture *picture, fv_skeleton skeleton,
                                    const fv_keypoint *keypoints, size_t count, fv_error *err)
{
    if (!count) return FV_OK;
    const fv_skeleton_info *info = fv_skeleton_describe(skeleton);
    if (!info) return fv_fail(err, FV_ERR_ARGUMENT, "There is no skeleton %d to draw.", skeleton);
    cairo_t *cairo = fv_canvas_begin(picture);
    cairo_translate(cairo, 0.5, 0.5); /* keypoints have pixel centres at integers */
    /* BlazePose guesses the parts that it cannot see, and MediaPipe draws none below 0.5. */
    const float least_score = skeleton == FV_SKELETON_BLAZEPOSE33 ? 0.5f : 0.05f;
    for (size_t person = 0; person < count; person++) {
        fv_keypoint sure[FV_POSE_MAX_PARTS] = {0};
        for (int32_t part = 0; part < info->part_count; part++, keypoints++)
            if (keypoints->score > least_score) sure[part] = *keypoints;
        draw_person(cairo, info, sure, fmin(picture->image.width, picture->image.height));
    }
    return fv_canvas_end(cairo, err);
}

fv_status fv_picture_draw_people(fv_picture *picture, const fv_people *people, fv_error *err)
{
    if (!picture || !people)
        return fv_fail(err, FV_ERR_ARGUMENT, "fv_picture_draw_people: an argument is NULL.");
    return fv_picture_draw_keypoints(picture, fv_people_skeleton(people),
                                     fv_people_keypoints(people, 0), fv_people_count(people), err);
}
