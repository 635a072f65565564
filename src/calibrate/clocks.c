/* At the right offset, one rigid motion takes the board as one camera sees it to the board as the
 * other does, all the time. Every offset is tried in steps of a frame or two. The best is then
 * narrowed down to where a bundle adjustment of the pair leaves the least error. */
#include "calibrate/clocks.h"

#include "calibrate/bundle.h"
#include "core/arith.h"
#include "core/error.h"
#include "core/region.h"

enum { MAX_MARKS = 200, PROPOSALS = 3, LEAST_SUPPORT = 5, MAX_FINE_MARKS = 30, NARROWINGS = 14 };
#define FINE_REACH (2 * FV_TRACK_STEP)

/* Sightings in which the board has moved on: one at rest would agree at any offset. */
typedef struct marks {
    size_t at[MAX_MARKS];
    int count;
} marks;

typedef struct match {
    int cameras[2];
    double lead;     /* the second's clock less the first's */
    fv_rigid motion; /* from the first's frame to the second's */
    double support;
} match;

typedef struct aligning {
    const fv_calibration *calibration;
    fv_board_track *tracks;
    marks marks[FV_MAX_CALIBRATED_CAMERAS];
    fv_point *corners; /* room for MAX_FINE_MARKS boards */
} aligning;

static void choose_marks(const fv_board *board, const fv_board_track *track, marks *m)
{
    size_t next = 0;
    for (int doubling = 0; next < track->count; doubling++) {
        const double least = ldexp(0.25, doubling);
        int turn;
        for (next = 0, m->count = 0; next < track->count && m->count < MAX_MARKS; next++)
            if (!m->count || fv_poses_differ(board, &track->sightings[m->at[m->count - 1]].pose,
                                             &track->sightings[next].pose, &turn) > least)
                m->at[m->count++] = next;
    }
}

static double differ(const aligning *a, const match *m, const fv_sighting *const pair[2], int *turn)
{
    const fv_rigid expected = fv_rigid_product(m->motion, pair[0]->pose);
    return fv_poses_differ(&a->calibration->board, &expected, &pair[1]->pose, turn);
}

static bool pair_mark(const aligning *a, const match *m, int mark, const fv_sighting *pair[2])
{
    const fv_board_track *first = &a->tracks[m->cameras[0]], *second = &a->tracks[m->cameras[1]];
    const size_t own = a->marks[m->cameras[0]].at[mark];
    const int64_t other = fv_track_nearest(second, first->times[own] + m->lead);
    if (other >= 0) pair[0] = &first->sightings[own], pair[1] = &second->sightings[other];
    return other >= 0;
}

static void try_lead(const aligning *a, match trial, match *best)
{
    const fv_board *board = &a->calibration->board;
    const fv_sighting *pairs[MAX_MARKS][2];
    int count = 0, ignored;
    for (int i = 0; i < a->marks[trial.cameras[0]].count; i++)
        if (pair_mark(a, &trial, i, pairs[count])) count++;
    if (count == 0) return;
    for (int k = 0; k < PROPOSALS * fv_board_turns(board) && count > best->support; k++) {
        const fv_sighting **from = pairs[(2 * (k % PROPOSALS) + 1) * count / (2 * PROPOSALS)];
        const fv_rigid seen = fv_rigid_product(from[1]->pose, fv_board_turn(board, k / PROPOSALS));
        trial.motion = fv_rigid_product(seen, fv_rigid_inverse(from[0]->pose));
        trial.support = 0;
        for (int i = 0; i < count; i++)
            trial.support += fmax(1 - differ(a, &trial, pairs[i], &ignored), -1);
        if (trial.support > best->support) *best = trial;
    }
}

static void try_pair(const aligning *a, int first, int second, match *best)
{
    const fv_board_track *own = &a->tracks[first], *other = &a->tracks[second];
    const double earliest = other->times[0] - own->times[own->count - 1];
    const double span = other->times[other->count - 1] - own->times[0] - earliest;
    const double longest = 24 * 3600; /* a damaged video may claim any time */
    for (int step = 0; step * FV_TRACK_STEP <= fmin(span, longest); step++)
        try_lead(a, (match){{first, second}, .lead = earliest + step * FV_TRACK_STEP}, best);
}

static bool stays_covered(const fv_board_track *track, double time)
{
    for (int i = -4; i <= 4; i++)
        if (!fv_track_covers(track, time + i * FINE_REACH / 4)) return false;
    return true;
}

/* Of the pair's adjustment if the second's clock were ahead by `lead`; 0 if it cannot be told. */
static fv_status error_at(const aligning *a, const match *m, double lead, double *error,
                          fv_error *err)
{
    const fv_board *board = &a->calibration->board;
    const fv_board_track *first = &a->tracks[m->cameras[0]], *second = &a->tracks[m->cameras[1]];
    const fv_sighting *pair[2];
    int usable[MAX_MARKS], count = 0, turn;
    for (int i = 0; i < a->marks[m->cameras[0]].count; i++)
        if (pair_mark(a, m, i, pair) && differ(a, m, pair, &turn) < 1 &&
            stays_covered(second, first->times[pair[0] - first->sightings] + m->lead))
            usable[count++] = i;
    fv_sighting sightings[2 * MAX_FINE_MARKS], *list[2 * MAX_FINE_MARKS];
    const int taken = (int)fv_min(count, MAX_FINE_MARKS);
    for (int i = 0; i < taken; i++) {
        const size_t own = a->marks[m->cameras[0]].at[usable[i * count / taken]];
        const double time = first->times[own] + lead;
        fv_point *corners = a->corners + i * fv_board_count(board);
        pair[0] = &first->sightings[own],
        pair[1] = &second->sightings[fv_track_nearest(second, time)];
        differ(a, m, pair, &turn);
        fv_track_corners(board, second, time, corners);
        fv_board_turn_corners(board, turn, corners);
        sightings[2 * i] = (fv_sighting){0, i, pair[0]->corners, .pose = pair[0]->pose};
        sightings[2 * i + 1] = (fv_sighting){1, i, .corners = corners};
        list[2 * i] = &sightings[2 * i], list[2 * i + 1] = &sightings[2 * i + 1];
    }
    *error = 0;
    if (taken < LEAST_SUPPORT) return FV_OK;
    fv_camera cameras[2] = {a->calibration->cameras[m->cameras[0]],
                            a->calibration->cameras[m->cameras[1]]};
    cameras[0].pose = FV_RIGID_IDENTITY, cameras[1].pose = m->motion;
    fv_unknowns unknowns[2] = {0};
    fv_add_pose_unknowns(&unknowns[1]);
    const fv_sightings all = {list, 2 * (size_t)taken};
    FV_TRY(fv_adjust(&(fv_bundle){board, cameras, 0, 2, unknowns, all, .max_steps = 10}, err));
    *error = fv_sightings_error(all);
    return FV_OK;
}

static fv_status narrow(const aligning *a, match *m, fv_error *err)
{
    double low = m->lead - FINE_REACH, high = m->lead + FINE_REACH;
    for (int i = 0; i < NARROWINGS; i++) {
        const double middle = (low + high) / 2, apart = (high - low) / 20;
        double before, after;
        FV_TRY(error_at(a, m, middle - apart, &before, err));
        FV_TRY(error_at(a, m, middle + apart, &after, err));
        if (before <= after) high = middle + apart;
        if (before >= after) low = middle - apart;
    }
    m->lead = (low + high) / 2;
    return FV_OK;
}

/* Each round times the camera that has the best match with one that is timed already. */
static fv_status align(aligning *a, fv_error *err)
{
    const fv_calibration *c = a->calibration;
    match matches[FV_MAX_CALIBRATED_CAMERAS] = {0};
    bool waits[FV_MAX_CALIBRATED_CAMERAS] = {0};
    int latest = -1;
    for (int i = c->camera_count - 1; i >= 0; i--) {
        choose_marks(&c->board, &a->tracks[i], &a->marks[i]);
        waits[i] = a->tracks[i].count > 0;
        if (waits[i]) latest = i;
    }
    for (const int origin = latest; latest >= 0;) {
        waits[latest] = false;
        int next = -1;
        for (int i = 0; i < c->camera_count; i++) {
            if (!waits[i]) continue;
            try_pair(a, latest, i, &matches[i]);
            if (next < 0 || matches[i].support > matches[next].support) next = i;
        }
        latest = next;
        if (next < 0) break;
        if (matches[next].support < LEAST_SUPPORT)
            return fv_fail(err, FV_ERR_FORMAT,
                           "The videos of %s and %s cannot be matched in time. Move and tilt the "
                           "board slowly, for ten seconds or more, where both see all of it.",
                           c->names[origin], c->names[next]);
        FV_TRY(narrow(a, &matches[next], err));
        a->tracks[next].start = a->tracks[matches[next].cameras[0]].start - matches[next].lead;
    }
    return FV_OK;
}

fv_status fv_align_tracks(const fv_calibration *calibration, fv_board_track *tracks, fv_error *err)
{
    fv_region memory = {0};
    aligning a = {calibration, tracks,
                  .corners = fv_region_alloc(&memory, fv_board_count(&calibration->board),
                                             MAX_FINE_MARKS * sizeof *a.corners)};
    const fv_status status = a.corners ? align(&a, err) : fv_fail_memory(err);
    fv_region_free(&memory);
    return status;
}
