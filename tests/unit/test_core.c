#include "core/arith.h"
#include "core/half.h"
#include "core/names.h"
#include "core/options.h"
#include "core/tensor.h"
#include "device/cpu.h"
#include "device/threads.h"
#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void halves_have_the_values_that_ieee_754_gives_them(void **state)
{
    (void)state;
    for (uint32_t bits = 0; bits < 0x7c00; bits++) {
        const int exponent = (int)(bits >> 10), fraction = (int)(bits & 0x3ff);
        const float value = exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                                     : ldexpf((float)fraction, -24);
        assert_true(fv_half_to_float((uint16_t)bits) == value);
        assert_true(fv_half_to_float((uint16_t)(bits | 0x8000)) == -value);
        assert_int_equal(fv_half_from_float(-value), bits | 0x8000);
        const float next = bits == 0x7bff ? 65536.0f : fv_half_to_float((uint16_t)(bits + 1));
        const float tie = (value + next) / 2;
        assert_int_equal(fv_half_from_float(tie), bits + (bits & 1));
        assert_int_equal(fv_half_from_float(nextafterf(tie, 0)), bits);
        assert_int_equal(fv_half_from_float(nextafterf(tie, INFINITY)), bits + 1);
    }
    assert_true(isinf(fv_half_to_float(fv_half_from_float(1e9f))));
    assert_true(isnan(fv_half_to_float(fv_half_from_float(NAN))));
}

static void a_level_of_another_architecture_is_refused(void **state)
{
    (void)state;
    const fv_cpu_level foreign = fv_cpu_best_level() == FV_CPU_NEON ? FV_CPU_AVX2 : FV_CPU_NEON;
    const fv_context_options options = {
        .size = sizeof options, .device = FV_DEVICE_CPU, .cpu_level = foreign};
    fv_context *context;
    fv_error err;
    assert_int_equal(fv_context_create(&options, &context, &err), FV_ERR_UNSUPPORTED);
    assert_non_null(strstr(err.message, fv_cpu_level_name(foreign)));
}

static void names_are_found_after_the_table_has_grown(void **state)
{
    (void)state;
    static char text[1000][12];
    fv_names names = {0};
    for (int i = 0; i < 1000; i++)
        assert_true(fv_names_set(&names, text[i], (size_t)sprintf(text[i], "n%d", i), i));
    assert_true(fv_names_set(&names, "n7", 2, 7000));
    for (int i = 0; i < 1000; i++)
        assert_int_equal(fv_names_get(&names, text[i], strlen(text[i])), i == 7 ? 7000 : i);
    assert_int_equal(fv_names_get(&names, "n1000", 5), -1);
    fv_names_free(&names);
}

static void options_of_an_older_or_newer_caller_are_read(void **state)
{
    (void)state;
    fv_error err;
    uint32_t full[3] = {12, 1, 2};
    FV_ASSERT_OK(fv_options_read(full, sizeof full, (uint32_t[]){8, 5, 99}, "options", &err));
    assert_true(full[1] == 5 && full[2] == 2);
    FV_ASSERT_OK(fv_options_read(full, sizeof full, (uint32_t[]){16, 6, 7, 0}, "options", &err));
    assert_true(full[1] == 6 && full[2] == 7);
    FV_ASSERT_FAILS(fv_options_read(full, sizeof full, (uint32_t[]){16, 6, 7, 1}, "options", &err),
                    FV_ERR_UNSUPPORTED, "Upgrade");
    FV_ASSERT_FAILS(fv_options_read(full, sizeof full, (uint32_t[]){0}, "options", &err),
                    FV_ERR_ARGUMENT, "options.size is 0");
}

static void shapes_past_the_limit_are_not_valid(void **state)
{
    (void)state;
    assert_true(fv_shape_is_valid(&FV_SHAPE(FV_MAX_ELEMENTS, 1, 0)));
    assert_false(fv_shape_is_valid(&FV_SHAPE(65536, 32768)));
    assert_false(fv_shape_is_valid(&FV_SHAPE(0, 65536, 32768)));
    assert_false(fv_shape_is_valid(&FV_SHAPE(2, -1)));
    assert_string_equal(fv_shape_text(&FV_SHAPE(1, -1, 368)).text, "1x?x368");
}

enum { POOL_THREADS = 3, MOST_TASKS = 15000 };

typedef struct caller {
    fv_threads *threads;
    uint64_t seed;
    int mistakes;
    int visits[MOST_TASKS], by_worker[POOL_THREADS]; /* not atomic, as no two may share one */
} caller;

static void visit(const void *work, int64_t task, int worker)
{
    caller *self = (caller *)work;
    self->visits[task]++;
    self->by_worker[worker]++;
}

static void *run_loops(void *argument)
{
    caller *self = argument;
    fv_random random = fv_random_seeded(self->seed);
    for (int loop = 0; loop < 400; loop++) {
        const int count = loop % 100 ? fv_random_int(&random, 0, 40) : MOST_TASKS - loop;
        if (loop % 50 == 0) usleep(4000); /* the pool falls asleep */
        memset(self->by_worker, 0, sizeof self->by_worker);
        fv_parallel_for(self->threads, count, visit, self);
        for (int i = 0; i < count; i++) self->mistakes += self->visits[i]-- != 1;
        self->mistakes += self->by_worker[0] + self->by_worker[1] + self->by_worker[2] != count;
    }
    return NULL;
}

static void callers_who_share_a_pool_have_each_task_done_once(void **state)
{
    (void)state;
    static caller callers[3];
    pthread_t started[FV_COUNT_OF(callers)];
    fv_threads *threads;
    fv_error err;
    FV_ASSERT_OK(fv_threads_create(POOL_THREADS, &threads, &err));
    for (size_t i = 0; i < FV_COUNT_OF(callers); i++) {
        callers[i].threads = threads;
        callers[i].seed = i;
        assert_true(fv_thread_start(&started[i], run_loops, &callers[i]));
    }
    for (size_t i = 0; i < FV_COUNT_OF(callers); i++) pthread_join(started[i], NULL);
    fv_threads_free(threads);
    for (size_t i = 0; i < FV_COUNT_OF(callers); i++) assert_int_equal(callers[i].mistakes, 0);
}

FV_TEST_MAIN(cmocka_unit_test(callers_who_share_a_pool_have_each_task_done_once),
             cmocka_unit_test(halves_have_the_values_that_ieee_754_gives_them),
             cmocka_unit_test(a_level_of_another_architecture_is_refused),
             cmocka_unit_test(names_are_found_after_the_table_has_grown),
             cmocka_unit_test(options_of_an_older_or_newer_caller_are_read),
             cmocka_unit_test(shapes_past_the_limit_are_not_valid))
