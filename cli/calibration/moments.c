/* Videos that were taken together have frames at different instants. Once their clocks are matched,
 * corners are interpolated to common ones, chosen where the board is slow. */
#include "calibration/job.h"

#include "calibrate/clocks.h"
#include "calibrate/locate.h"
#include "calibrate/median.h"

enum { MAX_MOMENTS = 80 };
#define LEAST_SPAN 0.4 /* seconds for each moment */

typedef struct pairing {
    cli_calibration *job;
    fv_board_track tracks[FV_MAX_CALIBRATED_CAMERAS];
    cli_shot **shots[FV_MAX_CALIBRATED_CAMERAS]; /* of each track's sightings */
} pairing;

static fv_status make_track(pairing *p, cli_take *take, fv_error *err)
{
    fv_region *memory = &p->job->call->memory;
    fv_board_track *track = &p->tracks[take->camera];
    cli_shot **shots = fv_region_alloc(memory, take->count + 1, sizeof(cli_shot *));
    track->sightings = fv_region_alloc(memory, take->count + 1, sizeof *track->sightings);
    track->times = fv_region_alloc(memory, take->count + 1, sizeof *track->times);
    if (!shots || !track->sightings || !track->times) return fv_fail_memory(err);
    p->shots[take->camera] = shots;
    CLI_EACH_SHOT (shot, take) {
        if (shot->state != CLI_SHOT_SPARE && !cli_shot_is_used(shot)) continue;
        fv_sighting *sighting = &track->sightings[track->count];
        *sighting = (fv_sighting){take->camera, FV_NO_MOMENT, .corners = shot->found.corners};
        FV_TRY(fv_locate(&p->job->fit.board, &p->job->cameras[take->camera], sighting, err));
        shots[track->count] = shot, track->times[track->count++] = shot->time;
    }
    return FV_OK;
}

/* How many cameras see the board, plus up to 1 for its being slow. */
static double merit_of(const pairing *p, double time)
{
    double seen_by = 0, fastest = 0;
    for (const fv_board_track *t = p->tracks; t < p->tracks + p->job->fit.camera_count; t++) {
        if (!fv_track_covers(t, time - t->start)) continue;
        seen_by++;
        fastest = fmax(fastest, fv_track_speed(&p->job->fit.board, t, time - t->start));
    }
    return seen_by < 2 ? 0 : seen_by + 1 / (2 + fastest);
}

static void add_moment(pairing *p, double time, int32_t moment)
{
    for (int i = 0; i < p->job->fit.camera_count; i++) {
        const fv_board_track *t = &p->tracks[i];
        if (!fv_track_covers(t, time - t->start)) continue;
        cli_shot *shot = p->shots[i][fv_track_nearest(t, time - t->start)];
        fv_track_corners(&p->job->fit.board, t, time - t->start, shot->sighting.corners);
        shot->state = CLI_SHOT_GOOD, shot->sighting.moment = moment;
    }
}

/* Each camera's frames are candidates, so that every pair that overlaps gets its share. */
static fv_status choose_moments(pairing *p, fv_error *err)
{
    const fv_board_track *end = p->tracks + p->job->fit.camera_count;
    size_t count = 0;
    for (const fv_board_track *t = p->tracks; t < end; t++) count += t->count;
    double *times = fv_region_alloc(&p->job->call->memory, count + 1, sizeof *times);
    if (!times) return fv_fail_memory(err);
    count = 0;
    for (const fv_board_track *t = p->tracks; t < end; t++)
        for (size_t i = 0; i < t->count; i++)
            if (merit_of(p, t->times[i] + t->start) > 0) times[count++] = t->times[i] + t->start;
    qsort(times, count, sizeof *times, fv_compare_doubles);
    int32_t moment = CLI_FIRST_MOMENT;
    for (size_t first = 0, next = 0; first < count; first = next) {
        double best = times[first];
        for (; next < count &&
               (next - first <= count / MAX_MOMENTS || times[next] - times[first] < LEAST_SPAN);
             next++)
            if (merit_of(p, times[next]) > merit_of(p, best)) best = times[next];
        add_moment(p, best, moment++);
    }
    return FV_OK;
}

fv_status cli_calibration_pair_frames(cli_calibration *job, fv_error *err)
{
    pairing p = {.job = job};
    for (cli_take *take = job->takes; take < job->takes + job->take_count; take++)
        if (take->role == CLI_TAKE_TOGETHER && take->is_video) FV_TRY(make_track(&p, take, err));
    FV_TRY(fv_align_tracks(&job->fit, p.tracks, err));
    for (cli_take *take = job->takes; take < job->takes + job->take_count; take++)
        take->start = p.tracks[take->camera].count ? p.tracks[take->camera].start : NAN;
    return choose_moments(&p, err);
}
