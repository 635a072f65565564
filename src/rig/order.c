#include "rig/order.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

#define COARSE_STEP 0.15 /* seconds, between shifts and between the frames that are kept */
#define AGREEING_SHARE 0.3f
#define CLEARLY 1.5f
enum { INSTANTS = 60, COARSE_INSTANTS = 12, MOST = FV_MAX_REORDERED };

typedef struct agreement {
    int compared, agreeing;
    float sum; /* up to 1 for each instant, by how near the best two outlines come */
} agreement;

static agreement agreement_of(const fv_history *a, const fv_history *b, const double *times,
                              int count, double shift)
{
    agreement total = {0};
    for (int i = 0; i < count; i++) {
        const fv_outline *own, *others;
        const int own_count = fv_history_near(a, times[i], &own);
        const int other_count = fv_history_near(b, times[i] + shift, &others);
        float least = FV_OUTLINE_FAR;
        for (int person = 0; person < own_count; person++)
            least = fminf(least, fv_least_gap(&own[person], others, other_count));
        total.compared += own_count && other_count;
        total.agreeing += least < FV_OUTLINE_AGREE;
        total.sum += fmaxf(1 - least / FV_OUTLINE_AGREE, 0);
    }
    return total;
}

static void sample(const fv_history *history, double *times, int count)
{
    for (int i = 0; i < count; i++) times[i] = fv_history_sample(history, i, count);
}

typedef struct table {
    int count;
    fv_history as[MOST][MOST];             /* a view, as a camera's */
    float scores[MOST][MOST][MOST][MOST];  /* two such, the earlier view first */
    int cameras[MOST], best_cameras[MOST]; /* of each view */
    float best;
} table;

static void score_pair(table *t, int a, int b, double shift, double reach)
{
    const int steps = (int)ceil(reach / COARSE_STEP);
    for (int p = 0; p < t->count; p++) {
        double times[COARSE_INSTANTS];
        sample(&t->as[a][p], times, COARSE_INSTANTS);
        for (int q = 0; q < t->count; q++)
            for (int step = -steps; p != q && step <= steps; step++) {
                const agreement found = agreement_of(&t->as[a][p], &t->as[b][q], times,
                                                     COARSE_INSTANTS, shift + step * COARSE_STEP);
                t->scores[a][p][b][q] = fmaxf(t->scores[a][p][b][q], found.sum / COARSE_INSTANTS);
            }
    }
}

static void try_orders(table *t, int view, unsigned taken, float score)
{
    if (view == t->count && score > t->best) {
        t->best = score;
        memcpy(t->best_cameras, t->cameras, sizeof t->cameras);
    }
    for (int camera = 0; camera < t->count; camera++) {
        if (taken >> camera & 1) continue;
        float more = 0;
        for (int earlier = 0; earlier < view; earlier++)
            more += t->scores[earlier][t->cameras[earlier]][view][camera];
        t->cameras[view] = camera;
        try_orders(t, view + 1, taken | 1u << camera, score + more);
    }
}

static fv_status reorder(table *t, const fv_history *histories, const fv_clock *clocks,
                         double reach, fv_order *order, fv_error *err)
{
    for (int view = 0; view < t->count; view++)
        for (int camera = 0; camera < t->count; camera++) {
            fv_history *as = &t->as[view][camera];
            *as = (fv_history){.camera = histories[camera].camera,
                               .min_score = histories[camera].min_score};
            FV_TRY(fv_history_add_thinned(as, &histories[view], COARSE_STEP / 2, err));
        }
    float given = 0;
    for (int a = 0; a < t->count; a++)
        for (int b = a + 1; b < t->count; b++) {
            score_pair(t, a, b, clocks[a].offset - clocks[b].offset, reach);
            given += t->scores[a][a][b][b];
        }
    try_orders(t, 0, 0, 0);
    /* One pair can agree by chance, so each camera must bring something. */
    order->is_wrong = t->best > CLEARLY * given && t->best > 0.3f * (float)(t->count - 1);
    for (int view = 0; view < t->count; view++) order->views[t->best_cameras[view]] = view;
    return FV_OK;
}

fv_status fv_check_order(const fv_history *histories, int count, const fv_clock *clocks,
                         double reach, fv_order *order, fv_error *err)
{
    *order = (fv_order){0};
    bool any_disagree = false;
    for (int a = 0; a < count; a++) {
        double times[INSTANTS];
        sample(&histories[a], times, INSTANTS);
        for (int b = a + 1; b < count; b++) {
            const agreement found = agreement_of(&histories[a], &histories[b], times, INSTANTS,
                                                 clocks[a].offset - clocks[b].offset);
            if (!found.compared) continue;
            const bool agree = (float)found.agreeing > AGREEING_SHARE * (float)found.compared;
            order->compared |= 1u << a | 1u << b;
            if (agree) order->fitting |= 1u << a | 1u << b;
            any_disagree |= !agree;
        }
    }
    if (!any_disagree || count > MOST) return FV_OK;
    table *t = calloc(1, sizeof *t);
    if (!t) return fv_fail_memory(err);
    t->count = count;
    const fv_status status = reorder(t, histories, clocks, reach, order, err);
    for (int i = 0; i < MOST * MOST; i++) fv_history_free(&t->as[i / MOST][i % MOST]);
    free(t);
    return status;
}
