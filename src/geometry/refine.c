/* Levenberg-Marquardt on Tukey's biweight, under which a pair's say fades to nothing with its
 * error, so the result does not jump as pairs cross the threshold. */
#include "geometry/consensus.h"

typedef struct normal_equations {
    double curvature[9][9], slope[9];
} normal_equations;

/* 1 at no error, and 0 from `reach` on. */
static double closeness(double squared_error, double reach)
{
    return squared_error < reach * reach ? 1 - squared_error / (reach * reach) : 0;
}

/* Leaves the matrix's errors in the fit. */
static double cost_of(const fv_fit *fit, const fv_mat3 *matrix, double reach)
{
    fit->model->squared_errors(matrix, fit->pairs, fit->count, fit->errors);
    double cost = 0;
    for (size_t i = 0; i < fit->count; i++) {
        const double near = closeness(fit->errors[i], reach);
        cost += 1 - near * near * near;
    }
    return cost;
}

static normal_equations linearise(const fv_fit *fit, const fv_mat3 *matrix, double reach)
{
    normal_equations sums = {0};
    for (size_t i = 0; i < fit->count; i++) {
        const double near = closeness(fit->errors[i], reach);
        if (near == 0) continue;
        const fv_residuals pair = fit->model->residuals(matrix, &fit->pairs[i]);
        for (int r = 0; r < pair.count; r++)
            for (int row = 0; row < 9; row++) {
                const double weighted = near * near * pair.slopes[r][row];
                sums.slope[row] += weighted * pair.values[r];
                for (int k = 0; k < 9; k++) sums.curvature[row][k] += weighted * pair.slopes[r][k];
            }
    }
    return sums;
}

static bool find_step(const fv_model *model, const fv_mat3 *matrix, const normal_equations *sums,
                      double damping, double step[FV_MAX_FREEDOM])
{
    const int freedom = model->freedom, columns = freedom + 1;
    fv_mat3 directions[FV_MAX_FREEDOM];
    model->directions(matrix, directions);
    double system[FV_MAX_FREEDOM * (FV_MAX_FREEDOM + 1)], trace = 0;
    for (int row = 0; row < freedom; row++) {
        double bent[9];
        for (int k = 0; k < 9; k++) bent[k] = fv_dot(sums->curvature[k], directions[row].at, 9);
        for (int k = 0; k < freedom; k++)
            system[row * columns + k] = fv_dot(bent, directions[k].at, 9);
        system[row * columns + freedom] = -fv_dot(sums->slope, directions[row].at, 9);
        trace += system[row * columns + row];
    }
    for (int row = 0; row < freedom; row++) system[row * columns + row] += damping * trace;
    if (!fv_reduce_rows(system, freedom, columns)) return false;
    for (int row = 0; row < freedom; row++) step[row] = system[row * columns + freedom];
    return true;
}

void fv_fit_refine(const fv_fit *fit, double reach, int steps, fv_mat3 *matrix)
{
    double cost = cost_of(fit, matrix, reach), damping = 1e-8;
    normal_equations sums = linearise(fit, matrix, reach);
    while (steps--) {
        double step[FV_MAX_FREEDOM];
        if (!find_step(fit->model, matrix, &sums, damping, step)) return;
        const fv_mat3 moved = fit->model->stepped(matrix, step);
        const double gain = cost - cost_of(fit, &moved, reach);
        if (gain > 0) *matrix = moved;
        if (fabs(gain) <= 1e-6 * (double)fit->count) return;
        if (gain < 0) {
            damping *= 100;
        } else if (steps) {
            cost -= gain;
            sums = linearise(fit, matrix, reach);
        }
    }
}
