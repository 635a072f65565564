#include "rig/survey.h"

#include "rig/order.h"
#include "terminal.h"

#include <stdio.h>
#include <string.h>

/* Seconds. Stretches overlap by half. */
#define FILE_STRETCH 40.0
#define FILE_REACH 20.0
#define LIVE_STRETCH 8.0
#define LIVE_REACH 1.5

typedef struct stretch {
    fv_history histories[FV_RIG_MAX_CAMERAS];
    fv_people *people;
    double next_start;
    bool is_last;
} stretch;

static double length_of(const cli_views *views)
{
    return views->are_live ? LIVE_STRETCH : FILE_STRETCH;
}

static fv_status read_view(cli_survey *survey, const cli_views *views, int view, stretch *s,
                           fv_error *err)
{
    const cli_spool *spool = &views->items[view].spool;
    const double length = length_of(views);
    fv_history *history = &s->histories[view];
    *history = (fv_history){.camera = &views->cameras[view], .min_score = survey->min_score};
    for (int64_t place = survey->places[view]; place < spool->end;) {
        double time;
        FV_TRY(cli_spool_read(spool, &place, s->people, &time, err));
        if (time < survey->start + length / 2)
            survey->places[view] = place;
        else
            s->next_start = fmin(s->next_start, time);
        if (time > survey->start + length) {
            s->is_last = false;
            break;
        }
        FV_TRY(fv_history_add(history, s->people, time, err));
    }
    return FV_OK;
}

static fv_status refuse_order(const cli_views *views, const fv_order *order, fv_error *err)
{
    char pairs[1536] = "";
    for (int camera = 0; camera < views->count; camera++)
        if (order->views[camera] != camera)
            snprintf(pairs + strlen(pairs), sizeof pairs - strlen(pairs), "%s%s fits the camera %s",
                     *pairs ? ", " : "", views->items[order->views[camera]].name,
                     views->items[camera].camera_name);
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "The inputs are not with their own cameras: %s. Give them in the order of the "
                   "cameras' names, or name each like its camera.",
                   pairs);
}

static bool are_all_told(const cli_views *views)
{
    for (int view = 0; view < views->count; view++)
        if (!views->clocks[view].is_told) return false;
    return true;
}

/* A guess is kept until a later stretch has a better one. */
static fv_status synchronise(cli_views *views, const stretch *s, double reach, fv_error *err)
{
    fv_clock clocks[FV_RIG_MAX_CAMERAS];
    for (int view = 0; view < views->count; view++)
        clocks[view] = views->clocks[view].is_told ? views->clocks[view] : (fv_clock){0};
    FV_TRY(fv_sync_clocks(s->histories, views->count, reach, clocks, err));
    for (int view = 0; view < views->count; view++)
        if (clocks[view].is_told || (clocks[view].offset && !views->are_live))
            views->clocks[view] = clocks[view];
    return FV_OK;
}

static fv_status study(cli_survey *survey, cli_views *views, stretch *s, fv_error *err)
{
    if (!s->people) return fv_fail_memory(err);
    for (int view = 0; view < views->count; view++) FV_TRY(read_view(survey, views, view, s, err));
    survey->start = s->next_start;
    const double reach = survey->has_offsets ? 0 : views->are_live ? LIVE_REACH : FILE_REACH;
    if (!are_all_told(views)) FV_TRY(synchronise(views, s, reach, err));
    if (survey->fitting && survey->fitting == survey->compared) return FV_OK;
    fv_order order;
    FV_TRY(fv_check_order(s->histories, views->count, views->clocks, reach, &order, err));
    if (order.is_wrong) return refuse_order(views, &order, err);
    survey->compared |= order.compared;
    survey->fitting |= order.fitting;
    return FV_OK;
}

static void note_clock(const cli_survey *survey, const cli_views *views, int view)
{
    const char *name = views->items[view].name;
    const double offset = views->clocks[view].offset;
    if (!views->clocks[view].is_told)
        cli_note("The offset of %s cannot be told: that needs someone who moves in its view and in "
                 "another, not over and over in the same way, and an offset within %g s. It is "
                 "taken as %.3f s. If you "
                 "know it, give --offsets.",
                 name, views->are_live ? LIVE_REACH : FILE_REACH, offset);
    else if (view && !survey->has_offsets && !survey->quiet)
        cli_note("The offset of %s is %+.3f s.", name, offset);
}

static fv_status conclude(cli_survey *survey, const cli_views *views, fv_error *err)
{
    survey->is_done = true;
    if (survey->compared && !survey->fitting)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "No two views agree on where anyone is. Check that the calibration is this "
                       "rig's and in metres, that no camera has moved since, and the inputs' order "
                       "and offsets.");
    for (int view = 0; view < views->count; view++)
        if ((survey->compared & ~survey->fitting) >> view & 1)
            cli_note("%s agrees with no other view on where anyone is. If its camera %s has moved "
                     "or turned, calibrate again.",
                     views->items[view].name, views->items[view].camera_name);
        else
            note_clock(survey, views, view);
    return FV_OK;
}

static bool has_a_stretch(const cli_survey *survey, const cli_views *views)
{
    if (views->are_live) return cli_views_have_reached(views, survey->start + LIVE_STRETCH);
    for (int view = 0; view < views->count; view++)
        if (!(views->items[view].last_time > survey->start + FILE_STRETCH)) return false;
    return true;
}

fv_status cli_survey_advance(cli_survey *survey, cli_views *views, bool has_ended, fv_error *err)
{
    while (!survey->is_done && (has_ended || has_a_stretch(survey, views))) {
        stretch s = {.people = fv_people_create(), .next_start = INFINITY, .is_last = true};
        const fv_status status = study(survey, views, &s, err);
        for (int view = 0; view < views->count; view++) fv_history_free(&s.histories[view]);
        fv_people_free(s.people);
        if (status != FV_OK) return status;
        if ((s.is_last && has_ended) || (are_all_told(views) && survey->fitting))
            return conclude(survey, views, err);
    }
    return FV_OK;
}
