/* The essential matrix as a model, and the camera motion that it stands for. */
#include "core/error.h"
#include "geometry/five_points.h"

#include <string.h>

typedef struct rigid {
    fv_mat3 rotation;
    fv_vec3 translation;
} rigid;

static fv_mat3 essential_of(const rigid *motion)
{
    return fv_mat3_product(fv_mat3_cross(motion->translation.at), motion->rotation);
}

static void make_rotation(fv_mat3 *m)
{
    fv_set_length(m->at, 3, 1);
    fv_vec3 third = fv_cross(m->at, m->at + 3);
    fv_set_length(third.at, 3, 1);
    const fv_vec3 second = fv_cross(third.at, m->at);
    memcpy(m->at + 3, second.at, sizeof second.at);
    memcpy(m->at + 6, third.at, sizeof third.at);
}

/* Horn's closed form ("Recovering baseline and orientation from essential matrix", 1990). Of the
 * four motions, 0 and 1 give the matrix back, and 2 and 3 its negative. */
static rigid motion_of(fv_mat3 essential, int which)
{
    fv_set_length(essential.at, 9, which < 2 ? M_SQRT2 : -M_SQRT2);
    rigid motion = {fv_mat3_cofactors(essential),
                    fv_mat3_null_vector(fv_mat3_transposed(essential))};
    if (which % 2) fv_set_length(motion.translation.at, 3, -1);
    const fv_mat3 rest = fv_mat3_product(fv_mat3_cross(motion.translation.at), essential);
    for (int i = 0; i < 9; i++) motion.rotation.at[i] -= rest.at[i];
    make_rotation(&motion.rotation);
    return motion;
}

static bool lies_before_both(const rigid *motion, const fv_pair *pair)
{
    const fv_vec3 turned = fv_mat3_apply(&motion->rotation, (double[]){pair->x, pair->y, 1});
    const double seen[] = {pair->to_x, pair->to_y, 1};
    const fv_vec3 normal = fv_cross(turned.at, seen);
    const fv_vec3 first = fv_cross(seen, motion->translation.at);
    const fv_vec3 second = fv_cross(turned.at, motion->translation.at);
    return fv_dot(first.at, normal.at, 3) > 0 && fv_dot(second.at, normal.at, 3) > 0;
}

/* The one of the four motions that puts the most pairs in front of both cameras. Gives how many. */
static size_t choose_motion(const fv_mat3 *essential, const fv_pair *pairs, size_t count,
                            rigid *best)
{
    size_t most = 0;
    for (int which = 0; which < 4; which++) {
        const rigid motion = motion_of(*essential, which);
        size_t in_front = 0;
        for (size_t i = 0; i < count; i++) in_front += lies_before_both(&motion, &pairs[i]);
        if (which && in_front <= most) continue;
        most = in_front;
        *best = motion;
    }
    return most;
}

static int solve(const fv_pair *sample, fv_mat3 solutions[FV_MAX_SOLUTIONS])
{
    const int count = fv_five_points(sample, solutions);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        rigid motion;
        if (choose_motion(&solutions[i], sample, 5, &motion) == 5)
            solutions[kept++] = essential_of(&motion);
    }
    return kept;
}

/* A pair's epipolar lines in both images, of which only the normals are needed in the first. */
typedef struct lines {
    double second[2], first[2], miss, squared_slope;
} lines;

static inline lines lines_of(const fv_mat3 *e, const fv_pair *pair)
{
    const fv_vec3 line = fv_mat3_apply(e, (double[]){pair->x, pair->y, 1});
    lines both = {.second = {line.at[0], line.at[1]},
                  .miss = line.at[0] * pair->to_x + line.at[1] * pair->to_y + line.at[2]};
    for (int i = 0; i < 2; i++)
        both.first[i] = e->at[i] * pair->to_x + e->at[3 + i] * pair->to_y + e->at[6 + i];
    both.squared_slope = fv_dot(both.second, both.second, 2) + fv_dot(both.first, both.first, 2);
    return both;
}

static void squared_errors(const fv_mat3 *matrix, const fv_pair *pairs, size_t count,
                           double *errors)
{
    const fv_mat3 e = *matrix;
    for (size_t i = 0; i < count; i++) {
        const lines both = lines_of(&e, &pairs[i]);
        errors[i] = both.miss * both.miss / both.squared_slope;
    }
}

static fv_residuals residuals(const fv_mat3 *matrix, const fv_pair *pair)
{
    const lines both = lines_of(matrix, pair);
    const double from[] = {pair->x, pair->y, 1}, to[] = {pair->to_x, pair->to_y, 1};
    const double second[] = {both.second[0], both.second[1], 0};
    const double first[] = {both.first[0], both.first[1], 0};
    const double scale = 1 / sqrt(both.squared_slope), share = both.miss / both.squared_slope;
    fv_residuals result = {.count = 1, .values = {both.miss * scale}};
    for (int i = 0; i < 9; i++) {
        const int row = i / 3, column = i % 3;
        result.slopes[0][i] =
            scale * (to[row] * from[column] -
                     share * (second[row] * from[column] + to[row] * first[column]));
    }
    return result;
}

/* Two unit vectors at right angles to the translation. */
static void find_sideways(const fv_vec3 *translation, fv_vec3 sideways[2])
{
    const bool along_x = fabs(translation->at[0]) > 0.7;
    sideways[0] = fv_cross(translation->at, (double[]){!along_x, along_x, 0});
    fv_set_length(sideways[0].at, 3, 1);
    sideways[1] = fv_cross(translation->at, sideways[0].at);
}

/* Three turns, then two shifts of the translation. */
static void directions(const fv_mat3 *matrix, fv_mat3 ways[FV_MAX_FREEDOM])
{
    const rigid motion = motion_of(*matrix, 0);
    fv_vec3 sideways[2];
    find_sideways(&motion.translation, sideways);
    for (int axis = 0; axis < 3; axis++)
        ways[axis] =
            fv_mat3_product(*matrix, fv_mat3_cross((double[]){axis == 0, axis == 1, axis == 2}));
    for (int i = 0; i < 2; i++) ways[3 + i] = essential_of(&(rigid){motion.rotation, sideways[i]});
}

static fv_mat3 stepped(const fv_mat3 *matrix, const double *step)
{
    rigid motion = motion_of(*matrix, 0);
    fv_vec3 sideways[2];
    find_sideways(&motion.translation, sideways);
    const fv_mat3 turn = fv_mat3_product(motion.rotation, fv_mat3_cross(step));
    for (int i = 0; i < 9; i++) motion.rotation.at[i] += turn.at[i];
    make_rotation(&motion.rotation);
    for (int i = 0; i < 3; i++)
        motion.translation.at[i] += step[3] * sideways[0].at[i] + step[4] * sideways[1].at[i];
    fv_set_length(motion.translation.at, 3, 1);
    return essential_of(&motion);
}

static const fv_model model = {5, 5, 1.0f, solve, squared_errors, residuals, directions, stepped};

static fv_status check_camera(const fv_pinhole *camera, fv_error *err)
{
    if (camera->fx > 0 && camera->fy > 0 &&
        isfinite(camera->fx + camera->fy + camera->cx + camera->cy))
        return FV_OK;
    return fv_fail(
        err, FV_ERR_ARGUMENT,
        "A camera has the focal lengths %g and %g, and the centre (%g, %g). Give them in "
        "pixels, with focal lengths above 0.",
        camera->fx, camera->fy, camera->cx, camera->cy);
}

fv_status fv_fit_motion(const fv_point *from, const fv_point *to, size_t count,
                        const fv_pinhole cameras[2], const fv_fit_options *options,
                        fv_motion *motion, uint8_t *inliers, size_t *inlier_count, fv_error *err)
{
    if (!cameras || !motion)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "fv_fit_motion needs two cameras and a motion to fill.");
    memset(motion, 0, sizeof *motion);
    const fv_pinhole *a = &cameras[0], *b = &cameras[1];
    FV_TRY(check_camera(a, err));
    FV_TRY(check_camera(b, err));
    fv_fit fit;
    FV_TRY(fv_fit_begin(&fit, &model, from, to, count, options, inliers, inlier_count, err));
    for (fv_pair *pair = fit.pairs; pair < fit.pairs + fit.count; pair++)
        *pair = (fv_pair){(pair->x - a->cx) / a->fx, (pair->y - a->cy) / a->fy,
                          (pair->to_x - b->cx) / b->fx, (pair->to_y - b->cy) / b->fy};
    fv_mat3 essential;
    if (fv_fit_search(&fit, 4 / (a->fx + a->fy + b->fx + b->fy), &essential)) {
        rigid chosen;
        choose_motion(&essential, fit.pairs, fit.count, &chosen);
        essential = essential_of(&chosen);
        memcpy(motion->essential, essential.at, sizeof motion->essential);
        memcpy(motion->rotation, chosen.rotation.at, sizeof motion->rotation);
        memcpy(motion->translation, chosen.translation.at, sizeof motion->translation);
    }
    fv_fit_end(&fit, inliers, inlier_count);
    return FV_OK;
}
