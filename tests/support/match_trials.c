#include "support/match_trials.h"

#include "core/arith.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROW = FV_ORB_DESCRIPTOR_BYTES, FAMILIES = 5 };

#define ONE_OF(random, type, ...)                          \
    ((const type[]){__VA_ARGS__})[fv_random_next(random) % \
                                  (sizeof((const type[]){__VA_ARGS__}) / sizeof(type))]

typedef struct style {
    uint8_t parents[FAMILIES][ROW];
    int flips;       /* the most bits in which a row differs from its parent; -1 for noise */
    float extent;    /* of the positions */
    bool has_strays; /* positions that are huge, or not finite */
} style;

fv_match_options fv_match_test_defaults(void)
{
    fv_match_options options;
    fv_match_options_init(&options, sizeof options);
    return options;
}

size_t fv_match_position_bytes(const fv_descriptors *set)
{
    const size_t stride = set->position_stride ? set->position_stride : sizeof(fv_position);
    return set->count ? (set->count - 1) * stride + sizeof(fv_position) : 0;
}

size_t fv_match_mask_bytes(const fv_match_trial *trial)
{
    const size_t columns = trial->train.count, stride = trial->options.mask_stride;
    return trial->query.count ? (trial->query.count - 1) * (stride ? stride : columns) + columns
                              : 0;
}

static style random_style(fv_random *random)
{
    style made = {.flips = ONE_OF(random, int, -1, -1, 0, 3, 60),
                  .extent = ONE_OF(random, float, 0, 20, 20, 200, 200),
                  .has_strays = fv_random_int(random, 0, 1)};
    memset(made.parents[1], 0xff, ROW); /* with the zeros before it, the largest distance */
    for (int i = 2; i < FAMILIES; i++)
        for (int j = 0; j < ROW; j++) made.parents[i][j] = fv_random_next(random);
    return made;
}

static void fill_row(fv_random *random, const style *like, uint8_t *row)
{
    memcpy(row, like->parents[fv_random_int(random, 0, FAMILIES - 1)], ROW);
    for (int i = 0; like->flips < 0 && i < ROW; i++) row[i] = fv_random_next(random);
    for (int left = fv_random_int(random, 0, fv_max(like->flips, 0)); left; left--)
        row[fv_random_int(random, 0, ROW - 1)] ^= 1 << fv_random_int(random, 0, 7);
}

/* Tenths, so that many differences fall on a bound, or a rounding away from it. */
static float random_coordinate(fv_random *random, const style *like)
{
    if (like->has_strays && !fv_random_int(random, 0, 15))
        return ONE_OF(random, float, NAN, INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e9f, -0.0f);
    return roundf(fv_random_float(random, -2, 8) * like->extent) / 10;
}

static fv_descriptors random_set(fv_random *random, const style *like, size_t count)
{
    const size_t floats = ONE_OF(random, size_t, 2, 3, 6);
    fv_descriptors set = {.count = count, .position_stride = floats > 2 ? floats * 4 : 0};
    uint8_t *rows = fv_test_buffer(count * ROW);
    float *positions = fv_test_buffer(fv_match_position_bytes(&set));
    for (size_t i = 0; i < count; i++) {
        fill_row(random, like, rows + i * ROW);
        for (int j = 0; j < 2; j++) positions[i * floats + j] = random_coordinate(random, like);
    }
    set.rows = rows;
    set.positions = positions;
    return set;
}

static void randomise_options(fv_random *random, fv_match_trial *trial)
{
    fv_match_options *options = &trial->options;
    options->norm = fv_random_int(random, 0, 2) ? FV_MATCH_HAMMING : FV_MATCH_HAMMING2;
    options->k = ONE_OF(random, int, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3, 7, 32, 33, 50, INT32_MAX);
    options->max_distance = ONE_OF(random, int, 0, 2, 40, 90, 120, 255, 256, 256, 256, INT32_MAX);
    if (options->k == 1) {
        options->ratio = ONE_OF(random, double, 0, 0, 0.75, 0.97, 1);
        options->cross_check = fv_random_int(random, 0, 1);
    }
    options->region = ONE_OF(random, int, 0, 0, 0, FV_MATCH_WINDOW, FV_MATCH_STEREO);
    options->window_radius = ONE_OF(random, float, 0, 0.3f, 4, 16, 16, INFINITY);
    options->row_tolerance = ONE_OF(random, float, 0, 0.1f, 2, 2, INFINITY);
    options->min_disparity = ONE_OF(random, float, -INFINITY, -3, 0, 0, 0.7f);
    options->max_disparity = ONE_OF(random, float, 0.7f, 30, INFINITY);
    if (fv_random_int(random, 0, 2)) return;

    options->mask_stride = ONE_OF(random, size_t, 0, trial->train.count + 3);
    const size_t bytes = fv_match_mask_bytes(trial);
    const int allowed = ONE_OF(random, int, 0, 2, 50, 98);
    uint8_t *mask = fv_test_buffer(bytes);
    for (size_t i = 0; i < bytes; i++)
        mask[i] = fv_random_int(random, 0, 99) < allowed ? ONE_OF(random, int, 1, 128, 255) : 0;
    options->mask = mask;
}

fv_match_trial fv_match_trial_make(fv_random *random, size_t queries, size_t train,
                                   const fv_match_options *options)
{
    const style like = random_style(random);
    fv_match_trial trial = {.options = options ? *options : fv_match_test_defaults(),
                            .want = fv_matches_create()};
    trial.query = random_set(random, &like, queries);
    trial.train = random_set(random, &like, train);
    if (!options) randomise_options(random, &trial);
    options = &trial.options;
    snprintf(trial.name, sizeof trial.name,
             "%zu x %zu, norm %d, k %d, within %d, ratio %g, cross-check %d, region %d, mask %d",
             queries, train, options->norm, options->k, options->max_distance, options->ratio,
             options->cross_check, options->region, options->mask != NULL);
    fv_match_by_reference(&trial.query, &trial.train, options, trial.want);
    return trial;
}

void fv_match_trial_free(fv_match_trial *trial)
{
    for (int i = 0; i < 2; i++) {
        const fv_descriptors *set = i ? &trial->train : &trial->query;
        fv_test_buffer_free((void *)set->rows, set->count * ROW);
        fv_test_buffer_free((void *)set->positions, fv_match_position_bytes(set));
    }
    if (trial->options.mask)
        fv_test_buffer_free((void *)trial->options.mask, fv_match_mask_bytes(trial));
    fv_matches_free(trial->want);
}

void fv_match_by_reference(const fv_descriptors *query, const fv_descriptors *train,
                           const fv_match_options *options, fv_matches *matches)
{
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_PORTABLE, 1);
    fv_match_request request;
    fv_workspace *workspace;
    FV_ASSERT_OK(fv_match_request_read(context, query, train, options, &request, &err));
    FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
    matches->count = 0;
    FV_ASSERT_OK(fv_match_reference(workspace, &request, matches, &err));
    fv_workspace_give_back(workspace);
    fv_context_free(context);
}

bool fv_same_matches(const fv_matches *got, const fv_matches *want)
{
    return got->count == want->count &&
           (!got->count || !memcmp(got->list, want->list, got->count * sizeof(fv_match)));
}

void fv_check_same_matches(const fv_matches *got, const fv_matches *want, const char *what)
{
    for (size_t i = 0; i < got->count && i < want->count; i++) {
        const fv_match a = got->list[i], b = want->list[i];
        if (memcmp(&a, &b, sizeof a) != 0)
            FV_TEST_FAIL("%s: match %zu is (%d, %d) at %d, not (%d, %d) at %d", what, i, a.query,
                         a.train, a.distance, b.query, b.train, b.distance);
    }
    if (got->count != want->count)
        FV_TEST_FAIL("%s: %zu matches, not %zu", what, got->count, want->count);
}
