/* OpenPose's keypoint JSON: no white space, and numbers of six digits. */
#include "core/error.h"
#include "export/openpose/frame.h"
#include "export/text.h"
#include "pose/people.h"

#include <inttypes.h>
#include <math.h>

enum { LISTS = 4 };

typedef struct list {
    const char *name;
    const fv_keypoint *points; /* everyone's, or NULL */
    size_t each;
} list;

typedef struct content {
    const fv_openpose_frame *frame;
    const fv_world_point *const *solids; /* the first person's, for each list */
    int32_t parts;
    list lists[LISTS];
} content;

static void print_points(FILE *to, const fv_keypoint *points, size_t first, size_t count)
{
    fputc('[', to);
    for (size_t i = first; points && i < first + count; i++)
        fprintf(to, "%s%g,%g,%g", i > first ? "," : "", points[i].x, points[i].y, points[i].score);
    fputc(']', to);
}

static void print_solid(FILE *to, const fv_world_point *points, size_t count)
{
    fputc('[', to);
    for (const fv_world_point *p = points; points && p < points + count; p++)
        fprintf(to, "%s%g,%g,%g,%g", p > points ? "," : "", p->x, p->y, p->z, p->score);
    fputc(']', to);
}

static void print_person(FILE *to, const content *c, size_t person)
{
    fprintf(to, "{\"person_id\":[%" PRId64 "]", c->frame->ids ? c->frame->ids[person] : -1);
    for (const list *l = c->lists; l < c->lists + LISTS; l++) {
        fprintf(to, ",\"%s_keypoints_2d\":", l->name);
        print_points(to, l->points, person * l->each, l->each);
    }
    for (const list *l = c->lists; l < c->lists + LISTS; l++) {
        fprintf(to, ",\"%s_keypoints_3d\":", l->name);
        print_solid(to, c->solids && !person ? c->solids[l - c->lists] : NULL, l->each);
    }
    fputc('}', to);
}

static void print_candidates(FILE *to, const content *c)
{
    fputs(",\"part_candidates\":[{", to);
    size_t first = 0;
    for (int32_t part = 0; part < c->parts; part++) {
        const size_t count = (size_t)c->frame->candidate_counts[part];
        fprintf(to, "%s\"%d\":", part ? "," : "", part);
        print_points(to, c->frame->candidates, first, count);
        first += count;
    }
    fputs("}]", to);
}

static void print(FILE *to, const void *what)
{
    const content *c = what;
    fputs("{\"version\":1.3,\"people\":[", to);
    for (size_t person = 0; person < (size_t)c->frame->count; person++) {
        if (person) fputc(',', to);
        print_person(to, c, person);
    }
    fputc(']', to);
    if (c->frame->candidate_counts) print_candidates(to, c);
    fputc('}', to);
}

static fv_status check_points(const fv_keypoint *points, size_t count, const char *name,
                              fv_error *err)
{
    for (size_t i = 0; points && i < count; i++)
        if (!isfinite((double)points[i].x + points[i].y + points[i].score))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "Point %zu of the %s keypoints is not finite, which JSON cannot hold. "
                           "Set it to zeros.",
                           i, name);
    return FV_OK;
}

static fv_status check_candidates(const content *c, fv_error *err)
{
    size_t total = 0;
    for (int32_t part = 0; c->frame->candidate_counts && part < c->parts; part++) {
        const int32_t count = c->frame->candidate_counts[part];
        if (count < 0 || (count && !c->frame->candidates))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "Part %d is said to have %d candidates, which are not there.", part,
                           count);
        total += (size_t)count;
    }
    return check_points(c->frame->candidates, total, "candidate", err);
}

fv_status fv_openpose_json_3d(const fv_openpose_frame *frame, const fv_world_point *const *solids,
                              char **text, fv_error *err)
{
    if (!text) return fv_fail_null(err);
    *text = NULL;
    FV_TRY(fv_openpose_check_frame(frame, err));
    const fv_skeleton_info *skeleton = fv_skeleton_describe(frame->skeleton);
    const int32_t parts = skeleton ? skeleton->part_count : 0;
    const content c = {frame,
                       solids,
                       parts,
                       {{"pose", frame->bodies, (size_t)parts},
                        {"face", frame->faces, FV_FACE_PARTS},
                        {"hand_left", frame->left_hands, FV_HAND_PARTS},
                        {"hand_right", frame->right_hands, FV_HAND_PARTS}}};
    for (const list *l = c.lists; l < c.lists + LISTS; l++)
        FV_TRY(check_points(l->points, (size_t)frame->count * l->each, l->name, err));
    FV_TRY(check_candidates(&c, err));
    return fv_print_text(print, &c, text, err);
}

fv_status fv_openpose_json(const fv_openpose_frame *frame, char **text, fv_error *err)
{
    return fv_openpose_json_3d(frame, NULL, text, err);
}
