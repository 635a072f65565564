/* RANSAC with truncated squared errors as the score (MSAC, Torr and Zisserman 2000), in which each
 * best sample so far is refined on all the pairs (LO-RANSAC, Chum, Matas and Kittler 2003). */
#include "geometry/consensus.h"

#include "core/error.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PAIRS = 1 << 27,
    BLOCK = 64,
    /* A clean sample can still be too noisy to lead to the best model. */
    MIN_ITERATIONS = 50,
    LOCAL_STEPS = 4,
    FINAL_STEPS = 25
};

/* How far a pair has a say, in thresholds: wider while a rough model is still gathering inliers. */
static const double local_reach = 2.0, final_reach = 1.4;

static const fv_fit_options defaults = {
    .size = sizeof defaults, .confidence = 0.999f, .max_iterations = 10000};

void fv_fit_options_init(fv_fit_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

static fv_status read_options(fv_fit *fit, const fv_fit_options *given, fv_error *err)
{
    fv_fit_options *options = &fit->options;
    FV_TRY(fv_options_read(options, sizeof *options, given, "fv_fit_options", err));
    if (options->threshold == 0) options->threshold = fit->model->default_threshold;
    if (!(options->threshold > 0) || isinf(options->threshold))
        return fv_fail(err, FV_ERR_ARGUMENT, "The threshold is %g. Give a distance in pixels.",
                       options->threshold);
    if (!(options->confidence > 0 && options->confidence <= 1) || options->max_iterations < 1)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The confidence is %g, with %d iterations. Give above 0 and at most 1, with "
                       "at least one iteration.",
                       options->confidence, options->max_iterations);
    return FV_OK;
}

fv_status fv_fit_begin(fv_fit *fit, const fv_model *model, const fv_point *from, const fv_point *to,
                       size_t count, const fv_fit_options *options, uint8_t *inliers,
                       size_t *inlier_count, fv_error *err)
{
    *fit = (fv_fit){.model = model, .options = defaults};
    if (!inlier_count || (count && (!from || !to)))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "A fit needs both arrays of points, and inlier_count.");
    *inlier_count = 0;
    if (count > MAX_PAIRS)
        return fv_fail(err, FV_ERR_LIMIT, "There are %zu pairs of points. Give at most %d.", count,
                       MAX_PAIRS);
    FV_TRY(read_options(fit, options, err));
    if (inliers) memset(inliers, 0, count);
    fit->pairs = malloc((count + 1) * (sizeof(fv_pair) + sizeof(double) + sizeof(size_t)));
    if (!fit->pairs) return fv_fail_memory(err);
    fit->errors = (double *)(fit->pairs + count);
    fit->indices = (size_t *)(fit->errors + count);
    for (size_t i = 0; i < count; i++) {
        const fv_pair pair = {from[i].x, from[i].y, to[i].x, to[i].y};
        if (!isfinite(pair.x + pair.y + pair.to_x + pair.to_y)) continue;
        fit->indices[fit->count] = i;
        fit->pairs[fit->count++] = pair;
    }
    return FV_OK;
}

void fv_fit_end(fv_fit *fit, uint8_t *inliers, size_t *inlier_count)
{
    for (size_t i = 0; inliers && i < fit->count; i++) inliers[fit->indices[i]] = 1;
    *inlier_count = fit->count;
    free(fit->pairs);
}

typedef struct score {
    double cost;
    size_t inliers;
} score;

/* Gives up once the cost is past `to_beat`. An error that is not a number counts as an outlier. */
static score score_of(const fv_fit *fit, const fv_mat3 *matrix, double to_beat)
{
    const double limit = fit->threshold * fit->threshold;
    score total = {0, 0};
    for (size_t first = 0; first < fit->count && total.cost < to_beat; first += BLOCK) {
        const size_t count = fit->count - first < BLOCK ? fit->count - first : BLOCK;
        double *errors = fit->errors + first;
        fit->model->squared_errors(matrix, fit->pairs + first, count, errors);
        for (size_t i = 0; i < count; i++) {
            total.cost += errors[i] < limit ? errors[i] : limit;
            total.inliers += errors[i] < limit;
        }
    }
    return total;
}

static void draw_sample(const fv_fit *fit, unsigned short state[3], fv_pair *sample)
{
    size_t chosen[FV_MAX_SAMPLE];
    for (int drawn = 0; drawn < fit->model->sample_size;) {
        chosen[drawn] = (size_t)nrand48(state) * fit->count >> 31;
        bool fresh = true;
        for (int i = 0; i < drawn; i++) fresh &= chosen[i] != chosen[drawn];
        sample[drawn] = fit->pairs[chosen[drawn]];
        drawn += fresh;
    }
}

static double iterations_needed(const fv_fit *fit, size_t inliers)
{
    const double clean = pow((double)inliers / (double)fit->count, fit->model->sample_size);
    return fmax(log1p(-(double)fit->options.confidence) / log1p(-clean), MIN_ITERATIONS);
}

static score draw_and_refine(const fv_fit *fit, fv_mat3 *best)
{
    const uint64_t mixed = (fit->options.seed + 1) * 0x9e3779b97f4a7c15u;
    unsigned short state[3] = {(unsigned short)(mixed >> 16), (unsigned short)(mixed >> 32),
                               (unsigned short)(mixed >> 48)};
    score leader = {INFINITY, 0};
    double best_unrefined = INFINITY, needed = INFINITY;
    for (int32_t i = 0; i < fit->options.max_iterations && i < needed; i++) {
        fv_pair sample[FV_MAX_SAMPLE];
        fv_mat3 solutions[FV_MAX_SOLUTIONS];
        draw_sample(fit, state, sample);
        const int count = fit->model->solve(sample, solutions);
        for (fv_mat3 *solution = solutions; solution < solutions + count; solution++) {
            const double unrefined = score_of(fit, solution, best_unrefined).cost;
            if (unrefined >= best_unrefined) continue;
            best_unrefined = unrefined;
            fv_fit_refine(fit, local_reach * fit->threshold, LOCAL_STEPS, solution);
            const score refined = score_of(fit, solution, leader.cost);
            if (refined.cost >= leader.cost || !refined.inliers) continue;
            leader = refined;
            *best = *solution;
            needed = iterations_needed(fit, leader.inliers);
        }
    }
    return leader;
}

bool fv_fit_search(fv_fit *fit, double units_per_pixel, fv_mat3 *best)
{
    const size_t least = (size_t)fit->model->sample_size;
    fit->threshold = fit->options.threshold * units_per_pixel;
    size_t kept = 0;
    if (fit->count >= least && draw_and_refine(fit, best).inliers >= least) {
        fv_fit_refine(fit, final_reach * fit->threshold, FINAL_STEPS, best);
        fit->model->squared_errors(best, fit->pairs, fit->count, fit->errors);
        for (size_t i = 0; i < fit->count; i++) {
            if (!(fit->errors[i] < fit->threshold * fit->threshold)) continue;
            fit->indices[kept] = fit->indices[i];
            fit->pairs[kept++] = fit->pairs[i];
        }
    }
    fit->count = kept >= least ? kept : 0;
    return fit->count;
}
