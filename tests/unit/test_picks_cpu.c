/* The operators that pick, rank and sample on the CPU, against their references. */
#include "support/cpu_cases.h"
#include "support/pick_checks.h"

static const fv_checker on_cpus = {fv_case_check_on_cpus};

static void top_k_ranks_numbers_of_64_bits(void **state)
{
    (void)state;
    const fv_dtype types[] = {FV_INT64, FV_UINT64, FV_FLOAT64};
    for (int i = 0; i < 3; i++)
        fv_case_check_on_cpus(
            &(fv_case){.op = FV_OP_TOP_K,
                       .inputs = {{types[i], FV_SHAPE(300, 50), .spread = 1e18f},
                                  fv_listed(FV_INT32, FV_SHAPE(1), &(int32_t){9})}});
}

static void soft_suppression_lowers_scores(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    float scores[3 * 40];
    for (int i = 0; i < 3 * 40; i++) scores[i] = fv_random_float(&random, 0, 1);
    for (int i = 0; i < 4; i++)
        fv_case_check_on_cpus(
            &(fv_case){.op = FV_OP_SUPPRESS,
                       .attrs.suppress = {.strict = i % 2, .gives_scores = i / 2},
                       .inputs = {{FV_FLOAT32, FV_SHAPE(1, 40, 4)},
                                  fv_listed(FV_FLOAT32, FV_SHAPE(1, 3, 40), scores),
                                  fv_listed(FV_INT32, FV_SHAPE(1), &(int32_t){30}),
                                  fv_listed(FV_FLOAT32, FV_SHAPE(1), &(float){0.5f}),
                                  fv_listed(FV_FLOAT32, FV_SHAPE(1), &(float){0.1f}),
                                  fv_listed(FV_FLOAT32, FV_SHAPE(1), &(float){0.3f})}});
}

FV_TEST_MAIN(FV_PICK_TESTS(on_cpus) cmocka_unit_test(top_k_ranks_numbers_of_64_bits),
             cmocka_unit_test(soft_suppression_lowers_scores))
