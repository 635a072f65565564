/* Everyone is expected where their speed would have taken them, within a reach that grows while
 * they are unseen. */
#include "rig/ids.h"

#include "track/assign.h"

#include <string.h>

#define MOMENT 0.25      /* seconds */
#define LEAST_REACH 0.5f /* metres */
#define REACH_GROWTH 1.5f
#define SPRINT 10.0f         /* metres a second */
#define LONGEST_COAST 0.6    /* seconds for which someone unseen is thought to go straight on */
#define SPEED_MEMORY 0.15f   /* seconds */
#define COST_OF_ABSENCE 0.3f /* so that of two who fit, the one seen last is chosen */

void fv_ids_forget(fv_ids *ids, double time)
{
    while (ids->count) {
        fv_known *oldest = ids->known;
        for (fv_known *k = ids->known; k < ids->known + ids->count; k++)
            if (k->seen < oldest->seen) oldest = k;
        if (oldest->seen >= time && ids->count <= FV_RIG_MAX_PEOPLE) return;
        *oldest = ids->known[--ids->count];
    }
}

static float distance_from(const fv_known *known, const fv_spot *outline, double now)
{
    const float coast = (float)fmin(now - known->seen, LONGEST_COAST);
    fv_spot expected[FV_OUTLINE_PARTS];
    memcpy(expected, known->outline, sizeof expected);
    for (int part = 0; part < FV_OUTLINE_PARTS; part++)
        for (int axis = 0; axis < 3; axis++)
            expected[part].at[axis] += coast * known->velocity[axis];
    return fv_spots_distance(outline, expected);
}

float fv_ids_nearest(const fv_ids *ids, const fv_spot outline[FV_OUTLINE_PARTS], double now)
{
    float nearest = INFINITY;
    for (const fv_known *k = ids->known; k < ids->known + ids->count; k++)
        if (now - k->seen < MOMENT) nearest = fminf(nearest, distance_from(k, outline, now));
    return nearest;
}

/* Below 1 if they may be the same person. */
static float cost_of(const fv_known *known, const fv_arrival *arrival, double now)
{
    const float unseen = (float)(now - known->seen);
    const float distance = distance_from(known, arrival->outline, now);
    if (!(distance < LEAST_REACH + REACH_GROWTH * unseen)) return 2;
    return (1 - COST_OF_ABSENCE) * distance / (distance + LEAST_REACH) +
           COST_OF_ABSENCE * unseen / (unseen + (float)MOMENT);
}

void fv_ids_recognise(fv_ids *ids, fv_arrival *arrivals, int count, double now)
{
    for (int row = 0; row < count; row++) {
        arrivals[row].known = -1;
        for (int column = 0; column < ids->count; column++)
            ids->costs[row * ids->count + column] =
                cost_of(&ids->known[column], &arrivals[row], now);
    }
    fv_assign_column columns[3 * FV_RIG_MAX_PEOPLE];
    fv_assign(ids->costs, count, ids->count, 1, columns);
    for (int column = 0; column < ids->count; column++)
        if (columns[column].row >= 0) arrivals[columns[column].row].known = column;
}

const fv_spot *fv_ids_last_body(const fv_ids *ids, const fv_arrival *arrival, double now)
{
    if (arrival->known < 0) return NULL;
    const fv_known *known = &ids->known[arrival->known];
    return now - known->seen < MOMENT ? known->body : NULL;
}

static void update_velocity(fv_known *known, const fv_spot *outline, float seconds)
{
    fv_spot steps[FV_OUTLINE_PARTS];
    for (int part = 0; part < FV_OUTLINE_PARTS; part++) {
        const fv_spot *from = &known->outline[part], *to = &outline[part];
        const bool is_possible = fv_distance(from->at, to->at) < SPRINT * seconds;
        steps[part].score = is_possible ? from->score * to->score : 0;
        for (int axis = 0; axis < 3; axis++) steps[part].at[axis] = to->at[axis] - from->at[axis];
    }
    const fv_spot step = fv_spots_middle(steps, FV_OUTLINE_PARTS);
    for (int axis = 0; step.score && axis < 3; axis++)
        known->velocity[axis] =
            (SPEED_MEMORY * known->velocity[axis] + step.at[axis]) / (SPEED_MEMORY + seconds);
}

int64_t fv_ids_note(fv_ids *ids, const fv_arrival *arrival, const fv_spot body[FV_POSE_MAX_PARTS],
                    double now)
{
    fv_known *known = &ids->known[arrival->known < 0 ? ids->count++ : arrival->known];
    if (arrival->known < 0)
        *known = (fv_known){.id = ids->next_id++};
    else
        update_velocity(known, arrival->outline, (float)(now - known->seen));
    known->seen = now;
    memcpy(known->outline, arrival->outline, sizeof known->outline);
    memcpy(known->body, body, sizeof known->body);
    return known->id;
}
