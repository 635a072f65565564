#include "device/cuda/state.h"
#include "support/match_checks.h"

#include <string.h>

static void the_gpu_matches_the_reference(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_random_matches(&context, 1, 300);
    fv_check_long_matches(&context, 1);
    fv_context_free(context);
}

static void the_gpu_counts_as_opencv_does(void **state)
{
    (void)state;
    fv_test_shared("orb/golden"); /* skips before there is a context to leak */
    fv_context *context = fv_test_cuda();
    fv_check_match_goldens(context);
    fv_context_free(context);
}

static void threads_and_jobs_share_the_gpu(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_match_threads(context, 4);
    fv_context_free(context);
}

/* A caller that has queued the making of one set's arrays, and has not waited. */
typedef struct producer {
    fv_workspace *workspace;
    fv_memory memory;
    void *staged[4], *made[4];
    int count;
} producer;

static const void *produce(producer *from, const void *data, size_t bytes, size_t offset)
{
    fv_error err;
    fv_context *context = from->workspace->context;
    void **staged = &from->staged[from->count], **made = &from->made[from->count++];
    FV_ASSERT_OK(fv_context_alloc(context, FV_MEMORY_PINNED, bytes, staged, &err));
    FV_ASSERT_OK(fv_context_alloc(context, from->memory, offset + bytes, made, &err));
    memcpy(*staged, data, bytes);
    char *place = (char *)*made + offset;
    if (from->memory == FV_MEMORY_HOST)
        memcpy(place, data, bytes);
    else
        FV_ASSERT_OK(fv_workspace_copy(from->workspace, place, *staged, bytes, &err));
    return place;
}

static fv_descriptors produce_set(fv_random *random, producer *from, const fv_descriptors *set,
                                  bool may_have_spare)
{
    fv_descriptors made = *set;
    made.memory = from->memory;
    made.stream = from->workspace->queue->stream;
    made.rows =
        produce(from, set->rows, set->count * FV_ORB_DESCRIPTOR_BYTES, fv_random_int(random, 0, 1));
    made.positions = produce(from, set->positions, fv_match_position_bytes(set), 0);
    const int capacity = fv_random_int(random, 0, 2); /* unsaid, to spare, or too small */
    const fv_feature_count written = {set->count + (capacity == 2), 0};
    if (capacity) made.written = produce(from, &written, sizeof written, 0);
    if (capacity == 1 && may_have_spare) made.count += 1000;
    return made;
}

static void finish_producing(producer *from)
{
    fv_context *context = from->workspace->context;
    fv_workspace_give_back(from->workspace);
    for (int i = 0; i < from->count; i++) {
        fv_context_release(context, FV_MEMORY_PINNED, from->staged[i]);
        fv_context_release(context, from->memory, from->made[i]);
    }
}

static void sets_may_lie_in_any_memory_behind_the_callers_streams(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cuda();
    fv_random random = fv_random_seeded(4);
    fv_matches *got = fv_matches_create();
    for (int round = 0; round < 90; round++) {
        fv_match_trial trial = fv_match_trial_make(&random, round % 31, 10 + round, NULL);
        producer from[2] = {{.memory = round % 3}, {.memory = round / 3 % 3}};
        for (int i = 0; i < 2; i++)
            FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &from[i].workspace, &err));
        const fv_descriptors query = produce_set(&random, &from[0], &trial.query, true);
        const fv_descriptors train =
            produce_set(&random, &from[1], &trial.train, !trial.options.mask);
        fv_match_options options = trial.options;
        if (options.mask)
            options.mask = produce(&from[0], options.mask, fv_match_mask_bytes(&trial), 0);
        FV_ASSERT_OK(fv_match_descriptors(context, &query, &train, &options, got, &err));
        fv_check_same_matches(got, trial.want, trial.name);
        for (int i = 0; i < 2; i++) finish_producing(&from[i]);
        fv_match_trial_free(&trial);
    }
    fv_matches_free(got);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(the_gpu_matches_the_reference),
             cmocka_unit_test(the_gpu_counts_as_opencv_does),
             cmocka_unit_test(threads_and_jobs_share_the_gpu),
             cmocka_unit_test(sets_may_lie_in_any_memory_behind_the_callers_streams))
