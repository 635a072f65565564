/* Cameras join one at a time, the best linked first. Each board that a camera shares with those
 * before it proposes a pose, and the pose that most of these boards agree on wins. That also
 * settles which way round a symmetric board was. */
#include "calibrate/place.h"

#include "core/arith.h"
#include "core/error.h"

#include <stdlib.h>

enum { MAX_PROPOSALS = 40, MAX_ANGLE = 15 /* degrees */ };
#define MAX_SHIFT 0.08 /* times the board's distance */

/* A sighting of the joining camera, and where the cameras before it put that board. */
typedef struct link {
    fv_sighting *sighting;
    fv_rigid place;
} link;

typedef struct placing {
    fv_calibration *calibration;
    bool is_placed[FV_MAX_CALIBRATED_CAMERAS];
    link *links;
    size_t count;
} placing;

static double degrees_between(const fv_mat3 *a, const fv_mat3 *b)
{
    return acos(fmax(fmin((fv_dot(a->at, b->at, 9) - 1) / 2, 1), -1)) * 180 / M_PI;
}

double fv_poses_differ(const fv_board *board, const fv_rigid *expected, const fv_rigid *seen,
                       int *turn)
{
    const fv_vec3 middle = fv_board_middle(board), there = fv_rigid_apply(seen, middle.at);
    fv_vec3 shift = fv_rigid_apply(expected, middle.at);
    for (int i = 0; i < 3; i++) shift.at[i] -= there.at[i];
    const double apart = sqrt(fv_dot(shift.at, shift.at, 3) / fv_dot(there.at, there.at, 3));
    double angle = degrees_between(&expected->rotation, &seen->rotation);
    *turn = 0;
    for (int i = 1; i < fv_board_turns(board) && apart < MAX_SHIFT && angle > MAX_ANGLE; i++) {
        const fv_mat3 turned = fv_mat3_product(seen->rotation, fv_board_turn(board, i).rotation);
        const double turned_angle = degrees_between(&expected->rotation, &turned);
        if (turned_angle < angle) angle = turned_angle, *turn = i;
    }
    return fmax(apart / MAX_SHIFT, angle / MAX_ANGLE);
}

static void list_links(placing *p, int camera)
{
    const fv_calibration *c = p->calibration;
    p->count = 0;
    for (size_t first = 0, end; first < c->sightings.count; first = end) {
        end = fv_moment_end(c->sightings, first);
        fv_sighting *own = NULL, *known = NULL;
        for (fv_sighting **s = c->sightings.at + first; s < c->sightings.at + end; s++) {
            if ((*s)->camera == camera) own = *s;
            if (p->is_placed[(*s)->camera] && !known) known = *s;
        }
        if (own && known)
            p->links[p->count++] =
                (link){own, fv_rigid_product(fv_rigid_inverse(c->cameras[known->camera].pose),
                                             known->pose)};
    }
}

static double link_differs(const placing *p, const link *l, const fv_rigid *pose, int *turn)
{
    const fv_rigid expected = fv_rigid_product(*pose, l->place);
    return fv_poses_differ(&p->calibration->board, &expected, &l->sighting->pose, turn);
}

/* The proposal with the most support, of those that are not like `unlike`, which may be NULL. */
static double vote(const placing *p, const fv_rigid *unlike, fv_rigid *winner)
{
    const fv_board *board = &p->calibration->board;
    const size_t proposals = fv_min((int64_t)p->count, MAX_PROPOSALS);
    double most = 0;
    for (size_t i = 0; i < proposals; i++)
        for (int turn = 0; turn < fv_board_turns(board); turn++) {
            const link *from = &p->links[i * p->count / proposals];
            const fv_rigid pose =
                fv_rigid_product(fv_rigid_product(from->sighting->pose, fv_board_turn(board, turn)),
                                 fv_rigid_inverse(from->place));
            if (unlike && degrees_between(&unlike->rotation, &pose.rotation) < 4 * MAX_ANGLE)
                continue;
            double support = 0;
            int ignored;
            for (const link *l = p->links; l < p->links + p->count; l++)
                support += fmax(1 - link_differs(p, l, &pose, &ignored), 0);
            if (support > most) most = support, *winner = pose;
        }
    return most;
}

static fv_status join(placing *p, int camera, fv_error *err)
{
    fv_calibration *c = p->calibration;
    fv_rigid *pose = &c->cameras[camera].pose, rival;
    const double support = vote(p, NULL, pose);
    size_t agreeing = 0;
    for (const link *l = p->links; l < p->links + p->count; l++) {
        int turn;
        fv_sighting *s = l->sighting;
        if (link_differs(p, l, pose, &turn) < 1)
            agreeing++;
        else
            s->verdict = FV_SIGHTING_ELSEWHERE;
        fv_board_turn_corners(&c->board, turn, s->corners);
        s->pose = fv_rigid_product(s->pose, fv_board_turn(&c->board, turn));
    }
    if (2 * agreeing <= p->count)
        return fv_fail(
            err, FV_ERR_FORMAT,
            "%s and the other cameras agree on only %zu of the %zu places of the board "
            "that they share. Their pictures must come in the same order, with the board "
            "at rest and no camera moved.",
            c->names[camera], agreeing, p->count);
    if (fv_board_turns(&c->board) > 1 && vote(p, pose, &rival) > 0.8 * support)
        return fv_fail(
            err, FV_ERR_FORMAT,
            "A board of %dx%d inner corners looks the same when turned, so these pictures "
            "do not tell on which side of it %s is. Show the cameras the board in more "
            "places, or use one with an odd and an even side, such as 9x6.",
            c->board.columns, c->board.rows, c->names[camera]);
    p->is_placed[camera] = true;
    fv_keep_used(&c->sightings);
    return FV_OK;
}

static fv_status join_all(placing *p, fv_error *err)
{
    const fv_calibration *c = p->calibration;
    for (int placed = 1; placed < c->camera_count; placed++) {
        int next = 0;
        size_t most = 0;
        for (int camera = 1; camera < c->camera_count; camera++) {
            if (p->is_placed[camera]) continue;
            list_links(p, camera);
            if (!next || p->count > most) next = camera, most = p->count;
        }
        if (most == 0)
            return fv_fail(
                err, FV_ERR_FORMAT,
                "No usable picture links %s to %s, so its place is unknown. Show the whole "
                "board to both at once, or to each and a camera between them.",
                c->names[next], c->names[0]);
        list_links(p, next);
        FV_TRY(join(p, next, err));
    }
    return FV_OK;
}

fv_status fv_place_cameras(fv_calibration *calibration, fv_error *err)
{
    placing p = {calibration, .is_placed = {true},
                 .links = malloc((calibration->sightings.count + 1) * sizeof *p.links)};
    if (!p.links) return fv_fail_memory(err);
    calibration->cameras[0].pose = FV_RIGID_IDENTITY;
    const fv_status status = join_all(&p, err);
    free(p.links);
    return status;
}
