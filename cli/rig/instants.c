#include "rig/instants.h"

#include "rig/between.h"

#include <stdlib.h>

#define RATE_OF_A_STILL 30.0
#define HIGHEST_RATE 1000.0
#define LONGEST_PAUSE 2.0 /* seconds without a frame in any view, after which no instant comes */
enum { FILE_STEPS = 128, LIVE_STEPS = 16 };

typedef struct cli_cursor cursor;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Phones drop frames, so only the usual steps count. Rounded times are mended by taking the rate
 * of a standard, such as 30 or 29.97, where one is near. */
static double rate_of(double *steps, size_t count)
{
    if (!count) return RATE_OF_A_STILL;
    qsort(steps, count, sizeof *steps, compare_doubles);
    double sum = 0, usual = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(steps[i] / steps[count / 2] - 1) > 0.3) continue;
        sum += steps[i];
        usual++;
    }
    const double rate = fmin(usual / sum, HIGHEST_RATE), whole = round(rate);
    const double standard = rate < whole / 1.0005 ? whole / 1.001 : whole;
    return fabs(standard / rate - 1) < 0.002 ? standard : rate;
}

static fv_status start(cli_instants *instants, const cli_views *views, fv_error *err)
{
    for (cursor *c = instants->cursors; c < instants->cursors + views->count; c++) {
        *c = (cursor){0,         fv_people_create(), fv_people_create(), fv_people_create(),
                      -INFINITY, -INFINITY};
        if (!c->before || !c->after || !c->between) return fv_fail_memory(err);
    }
    const cli_view *first = &views->items[0];
    double steps[FILE_STEPS], last = 0, time;
    size_t frames = 0;
    for (int64_t place = 0; place < first->spool.end && frames <= FILE_STEPS; last = time) {
        FV_TRY(cli_spool_read(&first->spool, &place, instants->cursors[0].between, &time, err));
        if (frames++) steps[frames - 2] = time - last;
    }
    instants->rate = rate_of(steps, frames ? frames - 1 : 0);
    instants->next_frame = llround((first->first_time + views->clocks[0].offset) * instants->rate);
    return FV_OK;
}

static fv_status move_to(cursor *c, const cli_spool *spool, double time, fv_error *err)
{
    while (c->after_time < time && c->place < spool->end) {
        fv_people *spare = c->before;
        c->before = c->after;
        c->before_time = c->after_time;
        c->after = spare;
        FV_TRY(cli_spool_read(spool, &c->place, c->after, &c->after_time, err));
    }
    return FV_OK;
}

/* At a view's ends and gaps, a frame stands for the instants within `slack` of it. */
static fv_status look(cursor *c, double time, double slack, const fv_people **people, fv_error *err)
{
    const double since = time - c->before_time, until = c->after_time - time;
    if (since >= 0 && until >= 0 && since + until <= FV_LONGEST_FRAME_GAP) {
        *people = c->between;
        return fv_people_between(c->before, c->after, (float)(since / (since + until)), c->between,
                                 err);
    }
    *people = fabs(until) <= slack ? c->after : fabs(since) <= slack ? c->before : NULL;
    return FV_OK;
}

static int count_reaching(const cli_views *views, double time)
{
    int count = 0;
    for (int i = 0; i < views->count; i++)
        count += views->items[i].last_time + views->clocks[i].offset >= time;
    return count;
}

fv_status cli_instants_next(cli_instants *instants, const cli_views *views, bool has_ended,
                            bool *found, fv_error *err)
{
    *found = false;
    if (!instants->rate) {
        if (!has_ended && views->items[0].frames <= (views->are_live ? LIVE_STEPS : FILE_STEPS))
            return FV_OK;
        FV_TRY(start(instants, views, err));
    }
    const double time = (double)instants->next_frame / instants->rate;
    const double slack = fmin(0.5 / instants->rate, 0.05);
    if (has_ended ? count_reaching(views, time - slack) < 2 : !cli_views_have_reached(views, time))
        return FV_OK;
    double coming = INFINITY;
    for (int i = 0; i < views->count; i++) {
        cursor *c = &instants->cursors[i];
        const double offset = views->clocks[i].offset;
        FV_TRY(move_to(c, &views->items[i].spool, time - offset, err));
        FV_TRY(look(c, time - offset, slack, &instants->people[i], err));
        if (c->after_time + offset >= time) coming = fmin(coming, c->after_time + offset);
    }
    instants->time = time;
    instants->frame = instants->next_frame++;
    if (isfinite(coming) && coming > time + LONGEST_PAUSE)
        instants->next_frame = (int64_t)fmax((double)instants->next_frame, coming * instants->rate);
    *found = true;
    return FV_OK;
}

void cli_instants_free(cli_instants *instants)
{
    for (cursor *c = instants->cursors; c < instants->cursors + FV_RIG_MAX_CAMERAS; c++) {
        fv_people_free(c->before);
        fv_people_free(c->after);
        fv_people_free(c->between);
    }
}
