#include "support/match_checks.h"

#include "core/arith.h"
#include "match/searcher.h"
#include "support/golden.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives how many matches there were. */
static size_t check_trial(fv_context *const *contexts, size_t count, fv_match_trial trial)
{
    fv_error err;
    fv_matches *got = fv_matches_create();
    for (size_t i = 0; i < count; i++) {
        char what[512];
        snprintf(what, sizeof what, "%s; %s", fv_context_description(contexts[i]), trial.name);
        FV_ASSERT_OK(fv_match_descriptors(contexts[i], &trial.query, &trial.train, &trial.options,
                                          got, &err));
        fv_check_same_matches(got, trial.want, what);
    }
    const size_t found = fv_matches_count(got);
    fv_matches_free(got);
    fv_match_trial_free(&trial);
    return found;
}

static size_t random_size(fv_random *random)
{
    switch (fv_random_int(random, 0, 3)) {
    case 0: return fv_random_int(random, 0, 9);
    case 1: return (32 << fv_random_int(random, 0, 5)) + fv_random_int(random, -1, 1);
    default: return fv_random_int(random, 10, 1200);
    }
}

void fv_check_random_matches(fv_context *const *contexts, size_t count, int rounds)
{
    fv_random random = fv_random_seeded(1);
    int with_matches = 0;
    for (int round = 0; round < rounds; round++) {
        const size_t some = random_size(&random);
        size_t others = random_size(&random);
        while (some * others > 30000) others /= 2;
        const bool turned = round % 3 == 0;
        const fv_match_trial trial =
            fv_match_trial_make(&random, turned ? others : some, turned ? some : others, NULL);
        with_matches += check_trial(contexts, count, trial) > 0;
    }
    assert_true(with_matches > rounds / 3);
}

void fv_check_long_matches(fv_context *const *contexts, size_t count)
{
    enum { PAST_A_BATCH = FV_SEARCHER_MAX_BATCH + 77 };
    const struct {
        size_t queries, train;
        int32_t k, cross_check;
        fv_match_region region;
    } shapes[] = {{1, 140001, 2, 0, 0},
                  {5, 70000, 9, 0, 0},
                  {6, 30000, 40, 0, 0},
                  {7, 20000, 0, 0, 0},
                  {600, 300, 1, 1, 0},
                  {PAST_A_BATCH, 3, 1, 1, 0},
                  {PAST_A_BATCH, 33, 0, 0, 0},
                  {3, 70000, 1, 1, FV_MATCH_WINDOW},
                  {PAST_A_BATCH, 4, 1, 1, FV_MATCH_STEREO}};
    fv_random random = fv_random_seeded(2);
    for (size_t i = 0; i < FV_COUNT_OF(shapes); i++) {
        fv_match_options options = fv_match_test_defaults();
        options.k = shapes[i].k;
        options.cross_check = shapes[i].cross_check;
        options.region = shapes[i].region;
        assert_true(check_trial(
            contexts, count,
            fv_match_trial_make(&random, shapes[i].queries, shapes[i].train, &options)));
    }
}

typedef struct caller {
    fv_context *context;
    fv_match_trial trial;
    int rounds, right;
    pthread_t thread;
} caller;

static void *call_again_and_again(void *argument)
{
    caller *self = argument;
    const fv_match_trial *t = &self->trial;
    fv_matches *got = fv_matches_create();
    for (int round = 0; round < self->rounds; round++) {
        fv_job *job = NULL;
        fv_status status =
            round % 2
                ? fv_match_submit(self->context, &t->query, &t->train, &t->options, got, &job, NULL)
                : fv_match_descriptors(self->context, &t->query, &t->train, &t->options, got, NULL);
        if (job) status = fv_job_wait(job, NULL);
        fv_job_free(job);
        self->right += !status && fv_same_matches(got, t->want);
    }
    fv_matches_free(got);
    return NULL;
}

void fv_check_match_threads(fv_context *context, int rounds)
{
    fv_random random = fv_random_seeded(3);
    caller callers[8];
    for (int i = 0; i < 8; i++) {
        fv_match_options options = fv_match_test_defaults();
        options.k = (const int[]){2, 0, 40, 1}[i % 4];
        options.cross_check = options.k == 1;
        options.max_distance = 110;
        options.region = i == 7 ? FV_MATCH_WINDOW : FV_MATCH_ANYWHERE;
        callers[i] = (caller){context, .rounds = rounds};
        callers[i].trial =
            fv_match_trial_make(&random, i < 3 ? 8 : 300, i < 3 ? 17000 : 450, &options);
    }
    for (int i = 0; i < 8; i++)
        assert_false(pthread_create(&callers[i].thread, NULL, call_again_and_again, &callers[i]));
    for (int i = 0; i < 8; i++) pthread_join(callers[i].thread, NULL);
    for (int i = 0; i < 8; i++) {
        assert_int_equal(callers[i].right, rounds);
        fv_match_trial_free(&callers[i].trial);
    }
}

/* Its positions are the caller's to free. */
static fv_descriptors golden_set(const char *image, const char *name, fv_file *file)
{
    fv_error err;
    char path[64];
    snprintf(path, sizeof path, "orb/golden/%s.npz", image);
    FV_ASSERT_OK(fv_file_map(fv_test_shared(path).text, file, &err));
    fv_descriptors set = {.position_stride = sizeof(fv_feature)};
    set.rows = fv_golden_packed(file, name, "desc", &set.count);
    const uint8_t *keypoints = fv_golden_packed(file, name, "kp", &set.count);
    const size_t bytes = set.count * sizeof(fv_feature);
    set.positions = memcpy(malloc(bytes), keypoints, bytes);
    return set;
}

static size_t count_correct(const fv_matches *matches, const fv_descriptors *sets,
                            const char *second_image)
{
    char path[64];
    const int stem = (int)strlen(second_image) - 1;
    snprintf(path, sizeof path, "orb/images/%.*s_H1to%s.txt", stem, second_image,
             second_image + stem);
    FILE *file = fopen(fv_test_shared(path).text, "r");
    double h[9];
    for (int i = 0; i < 9; i++) assert_int_equal(fscanf(file, "%lf", &h[i]), 1);
    fclose(file);
    size_t correct = 0;
    for (size_t i = 0; i < matches->count; i++) {
        const fv_match match = matches->list[i];
        const fv_position a = fv_position_at(sets[0].positions, sizeof(fv_feature), match.query);
        const fv_position b = fv_position_at(sets[1].positions, sizeof(fv_feature), match.train);
        const double w = h[6] * a.x + h[7] * a.y + h[8];
        correct += hypot((h[0] * a.x + h[1] * a.y + h[2]) / w - b.x,
                         (h[3] * a.x + h[4] * a.y + h[5]) / w - b.y) < 3;
    }
    return correct;
}

static void check_golden_line(fv_context *context, const char *line, fv_matches *got)
{
    fv_error err;
    char images[2][16], name[16], filter[16];
    size_t count, correct;
    assert_int_equal(sscanf(line, "%15[^-]-%15s %15s %15s %zu %zu", images[0], images[1], name,
                            filter, &count, &correct),
                     6);
    if (!context && strcmp(name, "default") != 0) return; /* the reference is slow */
    fv_file files[2];
    const fv_descriptors sets[] = {golden_set(images[0], name, &files[0]),
                                   golden_set(images[1], name, &files[1])};
    fv_match_options options = fv_match_test_defaults();
    options.cross_check = !strcmp(filter, "cross");
    options.ratio = options.cross_check ? 0 : 0.8;
    if (context)
        FV_ASSERT_OK(fv_match_descriptors(context, &sets[0], &sets[1], &options, got, &err));
    else
        fv_match_by_reference(&sets[0], &sets[1], &options, got);
    assert_int_equal(fv_matches_count(got), count);
    assert_int_equal(count_correct(got, sets, images[1]), correct);
    for (int i = 0; i < 2; i++) {
        free((void *)sets[i].positions);
        fv_file_unmap(&files[i]);
    }
}

void fv_check_match_goldens(fv_context *context)
{
    FILE *table = fopen(fv_test_shared("orb/golden/matching.txt").text, "r");
    fv_matches *got = fv_matches_create();
    int lines = 0;
    for (char line[256]; fgets(line, sizeof line, table); lines += line[0] != '#')
        if (line[0] != '#') check_golden_line(context, line, got);
    assert_int_equal(lines, 12);
    fv_matches_free(got);
    fclose(table);
}
