#include "core/error.h"
#include "geometry/consensus.h"

#include <string.h>

/* The matrix that takes the unit vectors and (1, 1, 1) to four points, up to scale. `areas` gets
 * those of their four triangles. */
static fv_mat3 from_basis(double points[4][3], double areas[4])
{
    fv_mat3 rows;
    memcpy(rows.at, points, sizeof rows.at);
    const fv_mat3 cofactors = fv_mat3_cofactors(rows);
    for (int i = 0; i < 3; i++) areas[i] = fv_dot(cofactors.at + 3 * i, points[3], 3);
    areas[3] = fv_dot(cofactors.at, points[0], 3);
    for (int i = 0; i < 9; i++) rows.at[i] *= areas[i / 3];
    return fv_mat3_transposed(rows);
}

static int solve(const fv_pair *sample, fv_mat3 solutions[FV_MAX_SOLUTIONS])
{
    double from[4][3], to[4][3], from_areas[4], to_areas[4];
    for (int i = 0; i < 4; i++) {
        memcpy(from[i], (double[]){sample[i].x, sample[i].y, 1}, sizeof from[i]);
        memcpy(to[i], (double[]){sample[i].to_x, sample[i].to_y, 1}, sizeof to[i]);
    }
    const fv_mat3 first = from_basis(from, from_areas), second = from_basis(to, to_areas);
    /* A view of a plane turns all of its triangles over or none, and flattens none. */
    for (int i = 0; i < 4; i++)
        if (fmin(fabs(from_areas[i]), fabs(to_areas[i])) < 1e-7 ||
            (from_areas[i] * to_areas[i] > 0) != (from_areas[0] * to_areas[0] > 0))
            return 0;
    solutions[0] = fv_mat3_product(second, fv_mat3_transposed(fv_mat3_cofactors(first)));
    fv_set_length(solutions[0].at, 9, 1);
    return 1;
}

static void squared_errors(const fv_mat3 *matrix, const fv_pair *pairs, size_t count,
                           double *errors)
{
    const fv_mat3 h = *matrix;
    for (size_t i = 0; i < count; i++) {
        const fv_vec3 p = fv_mat3_apply(&h, (double[]){pairs[i].x, pairs[i].y, 1});
        const double dx = p.at[0] - pairs[i].to_x * p.at[2], dy = p.at[1] - pairs[i].to_y * p.at[2];
        errors[i] = (dx * dx + dy * dy) / (p.at[2] * p.at[2]);
    }
}

static fv_residuals residuals(const fv_mat3 *matrix, const fv_pair *pair)
{
    const fv_vec3 p = fv_mat3_apply(matrix, (double[]){pair->x, pair->y, 1});
    const double w = 1 / p.at[2], x = pair->x * w, y = pair->y * w;
    const double u = p.at[0] * w, v = p.at[1] * w;
    return (fv_residuals){
        2,
        {u - pair->to_x, v - pair->to_y},
        {{x, y, w, 0, 0, 0, -u * x, -u * y, -u * w}, {0, 0, 0, x, y, w, -v * x, -v * y, -v * w}}};
}

/* All nine elements move. The scale has no effect, so damping keeps steps out of it. */
static void directions(const fv_mat3 *matrix, fv_mat3 ways[FV_MAX_FREEDOM])
{
    (void)matrix;
    memset(ways, 0, 9 * sizeof *ways);
    for (int i = 0; i < 9; i++) ways[i].at[i] = 1;
}

static fv_mat3 stepped(const fv_mat3 *matrix, const double *step)
{
    fv_mat3 moved = *matrix;
    for (int i = 0; i < 9; i++) moved.at[i] += step[i];
    return moved;
}

static const fv_model model = {4, 9, 3.0f, solve, squared_errors, residuals, directions, stepped};

typedef struct frame {
    double x, y, spread;
} frame;

/* Moves one side's points to a mean of 0 and a spread of 1, which keeps the sums well conditioned.
 */
static frame standardise(fv_fit *fit, bool second)
{
    frame own = {0, 0, 0};
    const double share = 1 / fmax((double)fit->count, 1);
    for (const fv_pair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++) {
        own.x += share * (second ? pair->to_x : pair->x);
        own.y += share * (second ? pair->to_y : pair->y);
    }
    for (const fv_pair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++)
        own.spread += share * (fabs((second ? pair->to_x : pair->x) - own.x) +
                               fabs((second ? pair->to_y : pair->y) - own.y));
    if (own.spread == 0) own.spread = 1;
    for (fv_pair *pair = fit->pairs; pair < fit->pairs + fit->count; pair++) {
        double *x = second ? &pair->to_x : &pair->x, *y = second ? &pair->to_y : &pair->y;
        *x = (*x - own.x) / own.spread;
        *y = (*y - own.y) / own.spread;
    }
    return own;
}

fv_status fv_fit_homography(const fv_point *from, const fv_point *to, size_t count,
                            const fv_fit_options *options, double matrix[9], uint8_t *inliers,
                            size_t *inlier_count, fv_error *err)
{
    if (!matrix) return fv_fail(err, FV_ERR_ARGUMENT, "fv_fit_homography needs a matrix to fill.");
    memset(matrix, 0, sizeof(fv_mat3));
    fv_fit fit;
    FV_TRY(fv_fit_begin(&fit, &model, from, to, count, options, inliers, inlier_count, err));
    const frame a = standardise(&fit, false), b = standardise(&fit, true);
    fv_mat3 best;
    if (fv_fit_search(&fit, 1 / b.spread, &best)) {
        const fv_mat3 into = {{1, 0, -a.x, 0, 1, -a.y, 0, 0, a.spread}};
        const fv_mat3 out_of = {{b.spread, 0, b.x, 0, b.spread, b.y, 0, 0, 1}};
        best = fv_mat3_product(out_of, fv_mat3_product(best, into));
        for (int i = 0; i < 9; i++) matrix[i] = best.at[8] ? best.at[i] / best.at[8] : best.at[i];
    }
    fv_fit_end(&fit, inliers, inlier_count);
    return FV_OK;
}
