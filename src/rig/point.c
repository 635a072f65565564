/* Pairs of sights propose points, and the best supported is refined by least squares. A distance
 * from a line, times the focal length over the depth, is an error in pixels, so weighting by that
 * minimises the reprojection error without going through the lens again. */
#include "rig/point.h"

#include "track/figure.h"

#define LEAST_DEPTH 0.05f
#define LEAST_SINE 0.01f /* between two sights, below which their depth is mostly noise */
#define TIE_BREAK 0.25f  /* of a sight's cost, for being TIE_METRES from the expected place */
#define TIE_METRES 0.3f
enum { REFINEMENTS = 3 };

static float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static bool is_in_picture(const fv_camera *camera, fv_keypoint point)
{
    return !camera->width || (point.x >= -0.5f && point.x <= (float)camera->width &&
                              point.y >= -0.5f && point.y <= (float)camera->height);
}

fv_sight fv_sight_of(const fv_camera *camera, fv_keypoint keypoint, float min_score)
{
    double ray[3] = {0, 0, 1};
    if (!fv_keypoint_is_usable(keypoint) || keypoint.score < min_score ||
        !is_in_picture(camera, keypoint) ||
        !fv_camera_undistort(camera, (double[]){keypoint.x, keypoint.y}, ray))
        return (fv_sight){0};
    const fv_rigid to_world = fv_rigid_inverse(camera->pose);
    fv_vec3 direction = fv_mat3_apply(&to_world.rotation, ray);
    fv_set_length(direction.at, 3, 1);
    fv_sight sight = {.focal = (float)camera->fx, .score = fminf(keypoint.score, 1)};
    for (int axis = 0; axis < 3; axis++) {
        sight.origin[axis] = (float)to_world.translation.at[axis];
        sight.direction[axis] = (float)direction.at[axis];
    }
    return sight;
}

static float depth_of(const fv_sight *sight, const float point[3])
{
    const float *origin = sight->origin;
    return dot((float[]){point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]},
               sight->direction);
}

static void walk(const fv_sight *sight, float depth, float point[3])
{
    for (int axis = 0; axis < 3; axis++)
        point[axis] = sight->origin[axis] + depth * sight->direction[axis];
}

float fv_sight_distance(const fv_sight *sight, const float point[3])
{
    const float depth = depth_of(sight, point);
    float nearest[3];
    walk(sight, depth, nearest);
    return depth > LEAST_DEPTH ? fv_distance(nearest, point) : INFINITY;
}

float fv_sights_gap(const fv_sight *a, const fv_sight *b, float middle[3])
{
    const float cosine = dot(a->direction, b->direction), sine_squared = 1 - cosine * cosine;
    if (sine_squared < LEAST_SINE * LEAST_SINE) return INFINITY;
    const float to_b = depth_of(a, b->origin), to_a = depth_of(b, a->origin);
    const float depth_a = (to_b + cosine * to_a) / sine_squared;
    const float depth_b = (to_a + cosine * to_b) / sine_squared;
    if (!(depth_a > LEAST_DEPTH && depth_b > LEAST_DEPTH)) return INFINITY;
    float on_a[3], on_b[3];
    walk(a, depth_a, on_a);
    walk(b, depth_b, on_b);
    for (int axis = 0; middle && axis < 3; axis++) middle[axis] = (on_a[axis] + on_b[axis]) / 2;
    return fv_distance(on_a, on_b);
}

/* Fills in all but the place. */
static void judge(const fv_sight *sights, int count, float reach, fv_crossing *crossing)
{
    float scores = 0;
    crossing->cost = 0;
    crossing->used = 0;
    for (int i = 0; i < count; i++) {
        if (!sights[i].score) continue;
        const float share = fv_sight_distance(&sights[i], crossing->spot.at) / reach;
        crossing->cost += sights[i].score * (share < 1 ? share * share : 1);
        if (!(share < 1)) continue;
        crossing->used |= 1u << i;
        scores += sights[i].score;
    }
    const int agreeing = __builtin_popcount(crossing->used);
    crossing->spot.score = agreeing > 1 ? scores / (float)agreeing : 0;
}

static fv_crossing best_pair(const fv_sight *sights, int count, float reach,
                             const fv_spot *expected)
{
    fv_crossing best = {0};
    const fv_sight *present[FV_RIG_MAX_CAMERAS];
    int seen = 0;
    for (int i = 0; i < count; i++) {
        best.cost += sights[i].score;
        if (sights[i].score) present[seen++] = &sights[i];
    }
    float least = INFINITY;
    for (int a = 0; a < seen; a++)
        for (int b = a + 1; b < seen; b++) {
            fv_crossing trial = {0};
            if (!fv_is_sampled_pair(a, b, seen) ||
                !(fv_sights_gap(present[a], present[b], trial.spot.at) < 2 * reach))
                continue;
            judge(sights, count, reach, &trial);
            float cost = trial.cost;
            if (expected && expected->score)
                cost += TIE_BREAK * fminf(fv_distance(expected->at, trial.spot.at) / TIE_METRES, 1);
            if (!trial.spot.score || cost >= least) continue;
            least = cost;
            best = trial;
        }
    return best;
}

/* Solves sum w (I - d d')(x - origin) = 0, where sights near the edge of the reach count less. */
static bool refine(const fv_sight *sights, int count, float reach, fv_crossing *crossing)
{
    double rows[3][4] = {{0}}, total = 0;
    for (int i = 0; i < count; i++) {
        if (!(crossing->used >> i & 1)) continue;
        const fv_sight *s = &sights[i];
        const double scale = s->focal / depth_of(s, crossing->spot.at);
        const double share = fv_sight_distance(s, crossing->spot.at) / reach;
        const double weight = s->score * scale * scale / (1 + 4 * share * share);
        total += weight;
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++) {
                const double across =
                    (row == column) - (double)s->direction[row] * s->direction[column];
                rows[row][column] += weight * across;
                rows[row][3] += weight * across * s->origin[column];
            }
    }
    for (int i = 0; i < 12; i++) rows[i / 4][i % 4] /= total;
    if (!fv_reduce_rows(&rows[0][0], 3, 4)) return false;
    fv_crossing moved = {.spot.at = {(float)rows[0][3], (float)rows[1][3], (float)rows[2][3]}};
    judge(sights, count, reach, &moved);
    if (moved.spot.score) *crossing = moved;
    return moved.spot.score;
}

fv_crossing fv_triangulate(const fv_sight *sights, int count, float reach, const fv_spot *expected)
{
    fv_crossing crossing = best_pair(sights, count, reach, expected);
    for (int step = 0; crossing.spot.score && step < REFINEMENTS; step++)
        if (!refine(sights, count, reach, &crossing)) break;
    return crossing;
}
