#include "rig/linear.h"

#include "geometry/algebra.h"
#include "pose/people.h"

#define LEAST_SCORE 0.35f
#define BORDER 8.0f     /* pixels */
#define GOOD_ENOUGH 3.0 /* pixels of error, up to which a point is not refined */
#define HUBER_KNEE 2.0  /* pixels */
enum { MOST_ROWS = 2 * FV_RIG_MAX_CAMERAS, MOST_SWEEPS = 30, MOST_REFINEMENTS = 50 };

typedef struct solution {
    double at[4], error; /* homogeneous; the mean distance in pixels */
    uint32_t chosen;     /* a bit for each view that made it */
} solution;

/* Turns two columns until they are orthogonal in their first `rows`. False if they were. */
static bool turn_apart(double *a, double *b, int rows)
{
    const double aa = fv_dot(a, a, rows), bb = fv_dot(b, b, rows), ab = fv_dot(a, b, rows);
    if (!(fabs(ab) > 1e-15 * sqrt(aa * bb))) return false;
    const double angle = atan2(2 * ab, aa - bb) / 2, c = cos(angle), s = sin(angle);
    for (int i = 0; i < rows + 4; i++) {
        const double first = c * a[i] + s * b[i];
        b[i] = c * b[i] - s * a[i];
        a[i] = first;
    }
    return true;
}

/* One-sided Jacobi. Below its `rows`, each column
 * carries its right singular vector. */
static const double *null_vector(double columns[4][MOST_ROWS + 4], int rows)
{
    for (int i = 0; i < 16; i++) columns[i / 4][rows + i % 4] = i / 4 == i % 4;
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
        has_turned = false;
        for (int a = 0; a < 4; a++)
            for (int b = a + 1; b < 4; b++) has_turned |= turn_apart(columns[a], columns[b], rows);
    }
    int least = 3;
    for (int i = 0; i < 3; i++)
        if (fv_dot(columns[i], columns[i], rows) < fv_dot(columns[least], columns[least], rows))
            least = i;
    return columns[least] + rows;
}

/* Sets the error, and adds to `normal` the equations of a Gauss-Newton step that is weighted for
 * Huber's loss. Gives that loss. */
static double measure(const fv_linear_view *views, int32_t part, solution *s, double normal[3][4])
{
    double loss = 0;
    s->error = 0;
    for (uint32_t left = s->chosen; left; left &= left - 1) {
        const fv_linear_view *view = &views[__builtin_ctz(left)];
        const double *p = view->projection, depth = fv_dot(p + 8, s->at, 4);
        const double seen[2] = {view->keypoints[part].x, view->keypoints[part].y};
        double rows[2][4];
        for (int k = 0; k < 2; k++) {
            const double pixel = fv_dot(p + 4 * k, s->at, 4) / depth;
            for (int i = 0; i < 3; i++) rows[k][i] = (p[4 * k + i] - pixel * p[8 + i]) / depth;
            rows[k][3] = seen[k] - pixel;
        }
        const double miss = hypot(rows[0][3], rows[1][3]), near = fmin(miss, HUBER_KNEE);
        s->error += miss / __builtin_popcount(s->chosen);
        loss += near * (2 * miss - near);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                normal[i][j] +=
                    (rows[0][i] * rows[0][j] + rows[1][i] * rows[1][j]) / fmax(miss, HUBER_KNEE);
    }
    return loss;
}

/* From the views whose bits are in `chosen`. */
static solution solve(const fv_linear_view *views, uint32_t chosen, int32_t part)
{
    double columns[4][MOST_ROWS + 4];
    int rows = 0;
    for (uint32_t left = chosen; left; left &= left - 1, rows += 2) {
        const fv_linear_view *view = &views[__builtin_ctz(left)];
        const double *p = view->projection;
        for (int i = 0; i < 4; i++) {
            columns[i][rows] = view->keypoints[part].x * p[8 + i] - p[i];
            columns[i][rows + 1] = view->keypoints[part].y * p[8 + i] - p[4 + i];
        }
    }
    const double *x = null_vector(columns, rows);
    solution s = {{x[0] / x[3], x[1] / x[3], x[2] / x[3], 1}, .chosen = chosen};
    measure(views, part, &s, (double[3][4]){{0}});
    return s;
}

static solution solve_without_the_worst(const fv_linear_view *views, uint32_t chosen, int32_t part,
                                        double bound)
{
    const solution all = solve(views, chosen, part);
    if (__builtin_popcount(chosen) < 4 || !(all.error > bound / 2)) return all;
    solution best = all;
    for (uint32_t left = chosen; left; left &= left - 1) {
        const solution trial = solve(views, chosen & ~(1u << __builtin_ctz(left)), part);
        if (trial.error < best.error) best = trial;
    }
    return best.error < 0.9 * all.error ? best : all;
}

static solution refine(const fv_linear_view *views, int32_t part, solution trial)
{
    solution best = trial;
    double least = INFINITY;
    for (int step = 0; step < MOST_REFINEMENTS; step++) {
        double normal[3][4] = {{0}};
        const double loss = measure(views, part, &trial, normal);
        if (!(loss < least * (1 - 1e-7))) break;
        least = loss;
        best = trial;
        if (!fv_reduce_rows(&normal[0][0], 3, 4)) break;
        for (int axis = 0; axis < 3; axis++) trial.at[axis] += normal[axis][3];
    }
    return best;
}

static bool counts(const fv_linear_view *view, int32_t part)
{
    if (!view->keypoints) return false;
    const fv_keypoint p = view->keypoints[part];
    return p.score > LEAST_SCORE && p.x > BORDER && p.x < (float)view->width - BORDER &&
           p.y > BORDER && p.y < (float)view->height - BORDER;
}

void fv_triangulate_linearly(const fv_linear_view *views, int count, int min_views,
                             int32_t part_count, fv_world_point *points)
{
    const double bound = 25 * sqrt((double)views->width * views->height / (1280 * 1024));
    solution found[FV_FACE_PARTS];
    double errors = 0, solved = 0;
    for (int32_t part = 0; part < part_count; part++) {
        uint32_t chosen = 0;
        for (int view = 0; view < count; view++)
            chosen |= (uint32_t)counts(&views[view], part) << view;
        found[part] = __builtin_popcount(chosen) < min_views
                          ? (solution){.error = NAN}
                          : solve_without_the_worst(views, chosen, part, bound);
        if (!isfinite(found[part].error)) continue;
        if (found[part].error > GOOD_ENOUGH && found[part].error < 1.5 * bound)
            found[part] = refine(views, part, found[part]);
        errors += found[part].error;
        solved++;
    }
    for (int32_t part = 0; part < part_count; part++) {
        const solution *s = &found[part];
        const fv_world_point point = {(float)s->at[0], (float)s->at[1], (float)s->at[2], 1};
        const bool is_good = s->error < bound && s->error * solved <= 5 * errors &&
                             isfinite(point.x + point.y + point.z);
        points[part] = is_good ? point : (fv_world_point){0};
    }
}
