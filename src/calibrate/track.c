#include "calibrate/track.h"

#define MAX_GAP 0.15 /* seconds */

static size_t count_until(const fv_board_track *track, double time)
{
    size_t low = 0, high = track->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (track->times[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t fv_track_nearest(const fv_board_track *track, double time)
{
    const size_t next = count_until(track, time);
    const double before = next > 0 ? time - track->times[next - 1] : INFINITY;
    const double after = next < track->count ? track->times[next] - time : INFINITY;
    return fmin(before, after) > MAX_GAP / 2 ? -1 : (int64_t)next - (before < after);
}

bool fv_track_covers(const fv_board_track *track, double time)
{
    const size_t next = count_until(track, time);
    if (next < 2 || next + 2 > track->count) return false;
    for (const double *t = track->times + next - 1; t <= track->times + next + 1; t++)
        if (!(t[0] - t[-1] > 0 && t[0] - t[-1] < MAX_GAP)) return false;
    return true;
}

static double distance(fv_point a, fv_point b)
{
    return hypotf(a.x - b.x, a.y - b.y);
}

/* A symmetric board's corners may be listed from another end in the next frame. */
static int turn_like(const fv_board *board, const fv_point *corners, const fv_point *model)
{
    int best = 0;
    for (int turn = 1; turn < fv_board_turns(board); turn++)
        if (distance(corners[fv_board_turned_corner(board, turn, 0)], *model) <
            distance(corners[fv_board_turned_corner(board, best, 0)], *model))
            best = turn;
    return best;
}

/* By the cubic through four frames. */
void fv_track_corners(const fv_board *board, const fv_board_track *track, double time,
                      fv_point *corners)
{
    const size_t first = count_until(track, time) - 2;
    const double *times = track->times + first;
    const fv_point *model = track->sightings[fv_track_nearest(track, time)].corners;
    for (int k = 0; k < fv_board_count(board); k++) corners[k] = (fv_point){0, 0};
    for (int i = 0; i < 4; i++) {
        double weight = 1;
        for (int j = 0; j < 4; j++)
            if (j != i) weight *= (time - times[j]) / (times[i] - times[j]);
        const fv_point *known = track->sightings[first + i].corners;
        const int turn = turn_like(board, known, model);
        for (int k = 0; k < fv_board_count(board); k++) {
            const fv_point from = known[fv_board_turned_corner(board, turn, k)];
            corners[k].x += (float)(weight * from.x), corners[k].y += (float)(weight * from.y);
        }
    }
}

double fv_track_speed(const fv_board *board, const fv_board_track *track, double time)
{
    const size_t first = count_until(track, time) - 2;
    const fv_point *from = track->sightings[first].corners,
                   *to = track->sightings[first + 3].corners;
    const int turn = turn_like(board, to, from);
    double sum = 0;
    for (int k = 0; k < fv_board_count(board); k++)
        sum += distance(from[k], to[fv_board_turned_corner(board, turn, k)]);
    return sum / fv_board_count(board) / (track->times[first + 3] - track->times[first]);
}
