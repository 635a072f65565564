#include "rig/between.h"

#include "core/error.h"
#include "track/sides.h"

/* In sizes of the person. A part that jumps further has been swapped, or was wrong. */
#define LONGEST_STEP 0.3f

static float distance(fv_keypoint a, fv_keypoint b)
{
    return hypotf(a.x - b.x, a.y - b.y);
}

/* Whoever is nearest to `body`, within `reach`; or -1. */
static ptrdiff_t find_again(const fv_keypoint *body, int32_t part_count, const fv_people *people,
                            float reach)
{
    ptrdiff_t found = -1;
    for (size_t person = 0; person < fv_people_count(people); person++) {
        const fv_keypoint *other = fv_people_keypoints(people, person);
        float sum = 0, weight = 0;
        for (int32_t part = 0; other && part < part_count; part++) {
            if (!fv_keypoint_is_usable(body[part]) || !fv_keypoint_is_usable(other[part])) continue;
            sum += body[part].score * other[part].score * distance(body[part], other[part]);
            weight += body[part].score * other[part].score;
        }
        if (!(sum < reach * weight)) continue;
        reach = sum / weight;
        found = (ptrdiff_t)person;
    }
    return found;
}

static void move_towards(fv_keypoint *points, const fv_keypoint *to, int32_t count, float share,
                         float reach, const uint8_t *twins)
{
    bool moves[FV_FACE_PARTS];
    for (int32_t i = 0; i < count; i++) {
        const int32_t twin = twins ? twins[i] : i;
        const float step = distance(points[i], to[i]);
        const float crossed = distance(points[i], to[twin]) + distance(points[twin], to[i]);
        moves[i] = fv_keypoint_is_usable(points[i]) && fv_keypoint_is_usable(to[i]) &&
                   step < reach && 2 * crossed >= step + distance(points[twin], to[twin]);
    }
    for (int32_t i = 0; i < count; i++) {
        if (!moves[i]) continue;
        points[i].x += share * (to[i].x - points[i].x);
        points[i].y += share * (to[i].y - points[i].y);
    }
}

fv_status fv_people_between(const fv_people *before, const fv_people *after, float share,
                            fv_people *out, fv_error *err)
{
    const fv_people *near = share <= 0.5f ? before : after, *far = near == before ? after : before;
    const fv_skeleton skeleton = fv_people_skeleton(near);
    const fv_sides sides = fv_sides_of(skeleton);
    share = fminf(share, 1 - share);
    fv_people_reset(out, skeleton);
    for (size_t person = 0; person < fv_people_count(near); person++) {
        FV_TRY(fv_people_append(out, near, person, err));
        const fv_keypoint *body = fv_people_keypoints(near, person);
        const fv_extent box = fv_usable_extent(body, sides.part_count);
        const float reach = LONGEST_STEP * fmaxf(box.width, box.height);
        const ptrdiff_t again = find_again(body, sides.part_count, far, reach);
        for (fv_part_set set = FV_SET_BODY; again >= 0 && set <= FV_SET_RIGHT_HAND; set++) {
            const fv_keypoint *to = fv_people_parts(far, (size_t)again, set);
            if (to && fv_people_parts(near, person, set))
                move_towards(fv_people_edit(out, person, set), to, fv_set_part_count(skeleton, set),
                             share, reach, set == FV_SET_BODY ? sides.twins : NULL);
        }
    }
    return FV_OK;
}
