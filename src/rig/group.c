/* Any two outlines whose sights cross propose a body, and each other view adds the outline that
 * passes nearest to it. The proposal with most support is taken, and its outlines are then lost to
 * the rest. Two strangers can cross by chance in two views, but seldom in three, and seldom where
 * someone just was.
 *
 * With many views, a sample of their pairs first finds those whom most see. All pairs then look
 * among the few outlines that are left. */
#include "rig/group.h"

#include "core/error.h"
#include "core/region.h"

#include <stdlib.h>

#define HALF_SUPPORT 0.08f /* metres from a sight */
#define LEAST_SUPPORT 0.3f /* for each part, to join */
#define SAME_PLACE 0.15f   /* metres: nearer than this is one person found twice */
#define TALLEST 1.6f       /* metres from a body's middle to a part */
#define FAMILIAR 0.4f      /* the support, in views, for being where someone was */

typedef struct fv_proposal {
    fv_group group;
    int views[2];
    float familiarity, support;
} proposal;

typedef struct search {
    const fv_view_outlines *views;
    int view_count;
    uint64_t taken[FV_RIG_MAX_CAMERAS];
} search;

static float nearness(float distance)
{
    return 1 / (1 + distance * distance / (HALF_SUPPORT * HALF_SUPPORT));
}

/* Up to 1, or 0 if it is someone else. */
static float support_of(const fv_outline *outline, const fv_spot *spots)
{
    float support = 0, weight = 0;
    int shared = 0;
    for (int part = 0; part < FV_OUTLINE_PARTS; part++) {
        const fv_sight *sight = &outline->parts[part];
        if (!sight->score || !spots[part].score) continue;
        float distance = fv_sight_distance(sight, spots[part].at);
        if (spots[part ^ 1].score)
            distance = fminf(distance, fv_sight_distance(sight, spots[part ^ 1].at));
        support += sight->score * nearness(distance);
        weight += sight->score;
        shared++;
    }
    if (shared < FV_OUTLINE_LEAST_SHARED || support < LEAST_SUPPORT * weight) return 0;
    return support / FV_OUTLINE_PARTS;
}

/* Chooses the other views' members among those who are free. */
static float gather(const search *s, proposal *p)
{
    for (int i = 0; i < 2; i++)
        if (s->taken[p->views[i]] >> p->group.members[p->views[i]] & 1) return 0;
    float total = p->familiarity;
    for (int view = 0; view < s->view_count; view++) {
        const fv_outline *outlines = s->views[view].outlines;
        int32_t *member = &p->group.members[view];
        if (view == p->views[0] || view == p->views[1]) {
            total += support_of(&outlines[*member], p->group.spots);
            continue;
        }
        float most = 0;
        *member = -1;
        for (int i = 0; i < s->views[view].count; i++) {
            const float support =
                s->taken[view] >> i & 1 ? 0 : support_of(&outlines[i], p->group.spots);
            if (support <= most) continue;
            most = support;
            *member = i;
        }
        total += most;
    }
    return total;
}

/* Drops the spots that no body could reach, and says whether enough are left. */
static bool trim_to_a_body(fv_spot *spots)
{
    const fv_spot middle = fv_spots_middle(spots, FV_OUTLINE_PARTS);
    int kept = 0;
    for (fv_spot *spot = spots; spot < spots + FV_OUTLINE_PARTS; spot++) {
        if (fv_distance(spot->at, middle.at) > TALLEST) spot->score = 0;
        kept += spot->score > 0;
    }
    return kept >= FV_OUTLINE_LEAST_SHARED && (float)kept > 0.7f * middle.score;
}

static fv_status propose(fv_grouping *grouping, const search *s, int a, int b, size_t *count,
                         fv_error *err)
{
    for (int i = 0; i < s->views[a].count; i++)
        for (int j = 0; j < s->views[b].count; j++) {
            if (s->taken[a] >> i & 1 || s->taken[b] >> j & 1) continue;
            proposal p = {.views = {a, b}};
            const float gap =
                fv_outlines_gap(&s->views[a].outlines[i], &s->views[b].outlines[j], p.group.spots);
            if (!(gap < FV_OUTLINE_AGREE) || !trim_to_a_body(p.group.spots)) continue;
            p.group.members[a] = i;
            p.group.members[b] = j;
            if (!fv_grow(&grouping->proposals, &grouping->capacity, *count + 1, sizeof p))
                return fv_fail_memory(err);
            grouping->proposals[(*count)++] = p;
        }
    return FV_OK;
}

static void take(fv_grouping *grouping, search *s, const fv_group *group)
{
    for (int view = 0; view < s->view_count; view++)
        if (group->members[view] >= 0) s->taken[view] |= 1ull << group->members[view];
    for (int i = 0; i < grouping->count; i++)
        if (fv_spots_distance(group->spots, grouping->groups[i].spots) < SAME_PLACE) return;
    grouping->groups[grouping->count++] = *group;
}

static int member_count(const search *s, const fv_group *group)
{
    int count = 0;
    for (int view = 0; view < s->view_count; view++) count += group->members[view] >= 0;
    return count;
}

/* Support only falls, so a proposal is brought up to date only when it seems the best. */
static void take_the_best(fv_grouping *grouping, search *s, size_t count, int least_members)
{
    proposal *proposals = grouping->proposals;
    while (count && grouping->count < FV_RIG_MAX_PEOPLE) {
        proposal *best = proposals;
        for (proposal *p = proposals; p < proposals + count; p++)
            if (p->support > best->support) best = p;
        const float claimed = best->support;
        best->support = gather(s, best);
        if (best->support > 0 && best->support < claimed) continue;
        if (best->support > 0 && member_count(s, &best->group) >= least_members)
            take(grouping, s, &best->group);
        *best = proposals[--count];
    }
}

fv_status fv_group_people(fv_grouping *grouping, const fv_view_outlines *views, int view_count,
                          const fv_ids *ids, double now, fv_error *err)
{
    search s = {views, view_count, {0}};
    grouping->count = 0;
    for (int samples = view_count > FV_FEW_VIEWS; samples >= 0; samples--) {
        size_t count = 0;
        for (int a = 0; a < view_count; a++)
            for (int b = a + 1; b < view_count; b++)
                if (!samples || fv_is_sampled_pair(a, b, view_count))
                    FV_TRY(propose(grouping, &s, a, b, &count, err));
        for (size_t i = 0; i < count; i++) {
            proposal *p = &grouping->proposals[i];
            p->familiarity = FAMILIAR * nearness(fv_ids_nearest(ids, p->group.spots, now) / 2);
            p->support = gather(&s, p);
        }
        take_the_best(grouping, &s, count, samples ? view_count / 2 : 2);
    }
    return FV_OK;
}

void fv_grouping_free(fv_grouping *grouping)
{
    free(grouping->proposals);
}
