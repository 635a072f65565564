#include "rig/history.h"

#include "core/error.h"
#include "core/region.h"
#include "rig/between.h"

#include <stdlib.h>

#define SHORTEST_STEP 0.008 /* seconds */
#define LONGEST_MOVE 0.1f   /* radians between two frames, for one person or one part */
#define GOLDEN 0.6180339887

/* Room for a frame's outlines, which `close_frame` then keeps. NULL if memory ran out. */
static fv_outline *open_frame(fv_history *h)
{
    if (!fv_grow(&h->frames, &h->capacity, h->count + 1, sizeof *h->frames) ||
        !fv_grow(&h->outlines, &h->outline_capacity, h->outline_count + FV_HISTORY_PEOPLE,
                 sizeof *h->outlines))
        return NULL;
    return h->outlines + h->outline_count;
}

static void close_frame(fv_history *h, double time, int count)
{
    h->frames[h->count++] = (struct fv_history_frame){time, h->outline_count, count};
    h->outline_count += (size_t)count;
}

static bool is_due(const fv_history *h, double time, double step)
{
    return !h->count || time - h->frames[h->count - 1].time >= step;
}

fv_status fv_history_add(fv_history *h, const fv_people *people, double time, fv_error *err)
{
    if (!is_due(h, time, SHORTEST_STEP)) return FV_OK;
    fv_outline *outlines = open_frame(h);
    if (!outlines) return fv_fail_memory(err);
    close_frame(h, time,
                fv_outlines_of(people, h->camera, h->min_score, FV_HISTORY_PEOPLE, outlines));
    return FV_OK;
}

fv_status fv_history_add_thinned(fv_history *h, const fv_history *from, double step, fv_error *err)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct fv_history_frame *frame = &from->frames[i];
        if (!is_due(h, frame->time, step)) continue;
        fv_outline *outlines = open_frame(h);
        if (!outlines) return fv_fail_memory(err);
        for (int person = 0; person < frame->count; person++) {
            outlines[person] = from->outlines[frame->first + (size_t)person];
            fv_outline_look(&outlines[person], h->camera, h->min_score);
        }
        close_frame(h, frame->time, frame->count);
    }
    return FV_OK;
}

void fv_history_free(fv_history *h)
{
    free(h->frames);
    free(h->outlines);
    *h = (fv_history){.camera = h->camera, .min_score = h->min_score};
}

typedef struct neighbours {
    const struct fv_history_frame *near, *far; /* NULL if `time` was not seen */
    float share;                               /* of the way to the far one */
} neighbours;

static neighbours neighbours_of(const fv_history *h, double time)
{
    if (h->count == 1) return (neighbours){h->frames, h->frames, 0}; /* a still */
    if (!h->count || time < h->frames[0].time || time > h->frames[h->count - 1].time)
        return (neighbours){0};
    size_t low = 0, high = h->count - 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(h->frames[middle].time <= time ? &low : &high) = middle;
    }
    const struct fv_history_frame *before = &h->frames[low], *after = &h->frames[high];
    if (after->time - before->time > FV_LONGEST_FRAME_GAP) return (neighbours){0};
    const float share = (float)((time - before->time) / (after->time - before->time));
    return share <= 0.5f ? (neighbours){before, after, share}
                         : (neighbours){after, before, 1 - share};
}

int fv_history_near(const fv_history *h, double time, const fv_outline **outlines)
{
    const neighbours n = neighbours_of(h, time);
    *outlines = n.near ? h->outlines + n.near->first : NULL;
    return n.near ? n.near->count : 0;
}

static float move_of(const fv_sight *from, const fv_sight *to)
{
    if (!from->score || !to->score) return LONGEST_MOVE;
    return fminf(fv_distance(from->direction, to->direction), LONGEST_MOVE);
}

static void move_towards(fv_outline *outline, const fv_outline *others, int count, float share)
{
    const fv_outline *again = NULL;
    float least = INFINITY;
    for (const fv_outline *other = others; other < others + count; other++) {
        float moves = 0;
        for (int i = 0; i < FV_OUTLINE_PARTS; i++)
            moves += move_of(&outline->parts[i], &other->parts[i]);
        if (moves < least) again = other;
        least = fminf(least, moves);
    }
    for (int i = 0; again && i < FV_OUTLINE_PARTS; i++) {
        float *direction = outline->parts[i].direction, squares = 0;
        if (move_of(&outline->parts[i], &again->parts[i]) >= LONGEST_MOVE) continue;
        for (int axis = 0; axis < 3; axis++) {
            direction[axis] += share * (again->parts[i].direction[axis] - direction[axis]);
            squares += direction[axis] * direction[axis];
        }
        for (int axis = 0; axis < 3; axis++) direction[axis] /= sqrtf(squares);
    }
}

bool fv_history_at(const fv_history *h, double time, fv_moment *moment)
{
    const neighbours n = neighbours_of(h, time);
    moment->count = n.near ? n.near->count : 0;
    for (int person = 0; person < moment->count; person++) {
        moment->outlines[person] = h->outlines[n.near->first + (size_t)person];
        move_towards(&moment->outlines[person], h->outlines + n.far->first, n.far->count, n.share);
    }
    return moment->count > 0;
}

/* Halfway between two frames their noise is averaged, and fits look better than they are. With
 * samples at every phase, no shift of time gains from that. */
double fv_history_sample(const fv_history *h, int i, int count)
{
    const size_t wanted = (size_t)((i + 0.5) / count * (double)h->outline_count);
    size_t frame = 0;
    while (frame + 1 < h->count && h->frames[frame + 1].first <= wanted) frame++;
    if (frame + 1 >= h->count) return h->count ? h->frames[frame].time : 0;
    const double step = h->frames[frame + 1].time - h->frames[frame].time;
    return h->frames[frame].time + fmod(i * GOLDEN, 1) * step;
}

float fv_least_gap(const fv_outline *outline, const fv_outline *others, int count)
{
    float least = FV_OUTLINE_FAR;
    for (int i = 0; i < count; i++)
        least = fminf(least, fv_outlines_gap(outline, &others[i], NULL));
    return least;
}
