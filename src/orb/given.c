#include "orb/given.h"

#include "core/arith.h"
#include "core/error.h"
#include "orb/formulas.h"

static bool in_range(float value)
{
    return fabsf(value) <= FV_ORB_MAX_POSITION;
}

static fv_status check_point(const fv_feature *point, size_t index, fv_error *err)
{
    if (point->octave < 0 || point->octave >= FV_ORB_MAX_LEVELS)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "Keypoint %zu has octave %d, but a level is 0 to %d. SIFT packs other things "
            "into that field: set it to 0 to describe such points.",
            index, point->octave, FV_ORB_MAX_LEVELS - 1);
    if (!in_range(point->x) || !in_range(point->y) || !in_range(point->angle))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Keypoint %zu is at (%g, %g) with angle %g. Give numbers within %d of zero.",
                       index, point->x, point->y, point->angle, FV_ORB_MAX_POSITION);
    return FV_OK;
}

fv_status fv_orb_plan_given(const fv_orb_options *options, const fv_feature *points, size_t count,
                            fv_orb_request *request, fv_error *err)
{
    if (count > FV_ORB_MAX_FEATURES)
        return fv_fail(err, FV_ERR_LIMIT, "There are %zu keypoints. Describe at most %d at a time.",
                       count, FV_ORB_MAX_FEATURES);
    int32_t levels = 0;
    for (size_t i = 0; i < count; i++) {
        FV_TRY(check_point(&points[i], i, err));
        levels = fv_max(levels, points[i].octave + 1);
    }
    const fv_frame *frame = &request->frame;
    FV_TRY(
        fv_orb_plan_pyramid(options, levels, frame->width, frame->height, &request->pyramid, err));
    if (request->pyramid.count < levels)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "A keypoint has octave %d, but the %dx%d image has no pixels left from level "
            "%d on. Use the scale_factor that found the points, or set their octaves to 0.",
            levels - 1, frame->width, frame->height, request->pyramid.count);
    return FV_OK;
}

static bool is_kept(const fv_orb_options *options, const fv_frame *frame, const fv_feature *point)
{
    const int32_t edge = options->edge_threshold;
    if (options->keep_order || !edge) return true;
    const int32_t x = (int32_t)rintf(point->x), y = (int32_t)rintf(point->y);
    return x >= edge && x < frame->width - edge && y >= edge && y < frame->height - edge;
}

/* An enlarged level can put a point that is far outside further still. */
static int32_t level_pixel(const fv_orb_axis *axis, float position)
{
    const float pixel = fv_orb_to_level(axis, position);
    return (int32_t)(in_range(pixel) ? pixel : copysignf(FV_ORB_MAX_POSITION, pixel));
}

size_t fv_orb_arrange_given(const fv_orb_options *options, const fv_orb_request *request,
                            const fv_feature *points, size_t count, fv_feature *kept,
                            fv_orb_site *sites)
{
    size_t next[FV_ORB_MAX_LEVELS + 1] = {0};
    const bool sorted = !options->keep_order;
    for (size_t i = 0; i < count; i++)
        next[sorted * points[i].octave + 1] += is_kept(options, &request->frame, &points[i]);
    for (int l = 0; l < FV_ORB_MAX_LEVELS; l++) next[l + 1] += next[l];
    for (const fv_feature *point = points; point < points + count; point++) {
        if (!is_kept(options, &request->frame, point)) continue;
        const fv_orb_level *level = &request->pyramid.levels[point->octave];
        const size_t at = next[sorted * point->octave]++;
        kept[at] = *point;
        sites[at] = (fv_orb_site){level_pixel(&level->x, point->x),
                                  level_pixel(&level->y, point->y), point->octave, point->angle};
    }
    return next[FV_ORB_MAX_LEVELS];
}
