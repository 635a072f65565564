#include "support/match_checks.h"

#include <stdlib.h>

static void threads_and_jobs_give_the_matches_of_the_reference(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 3);
    fv_check_match_threads(context, 4);
    fv_context_free(context);
}

static void a_long_job_can_be_cancelled(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    uint8_t *rows = calloc(1 << 20, FV_ORB_DESCRIPTOR_BYTES);
    const fv_descriptors set = {.rows = rows, .count = 1 << 20};
    fv_matches *got = fv_matches_create();
    fv_job *job;
    FV_ASSERT_OK(fv_match_submit(context, &set, &set, NULL, got, &job, &err));
    while (!atomic_load(&context->memory_used)) sched_yield(); /* until it has started */
    fv_job_cancel(job);
    FV_ASSERT_FAILS(fv_job_wait(job, &err), FV_ERR_CANCELLED, "cancelled");
    assert_int_equal(fv_matches_count(got), 0);
    fv_job_free(job);
    fv_matches_free(got);
    fv_context_free(context);
    free(rows);
}

FV_TEST_MAIN(cmocka_unit_test(threads_and_jobs_give_the_matches_of_the_reference),
             cmocka_unit_test(a_long_job_can_be_cancelled))
