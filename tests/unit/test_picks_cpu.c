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

static void maxima_are_found_in_every_channel(void **state)
{
    (void)state;
    const fv_numbering numberings[] = {FV_NUMBER_CHANNELS_FIRST, FV_NUMBER_CHANNELS_LAST,
                                       FV_NUMBER_WITHIN_IMAGE};
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 16; i++) {
        const fv_pool_attrs depth = {{{2, 1}, {1, 1}, FV_PAD_SAME_LOWER, {{0}}}, .size = {2, 1}};
        const fv_pool_attrs plane = {fv_random_window(&random, 2), .size = {2, 3}};
        const fv_shape shape = i % 2 ? FV_SHAPE(2, 6, 7, 3 * i) : FV_SHAPE(2, 3, 6, 7, 3 + i);
        fv_case_check_on_cpus(&(fv_case){.op = FV_OP_POOL_INDEX,
                                         .attrs.pool_index = {plane, depth, numberings[i % 3]},
                                         .inputs = {fv_random_operand(&random, shape)},
                                         .output_gap = i % 3});
    }
}

static void long_lines_are_resized(void **state)
{
    (void)state;
    const fv_interpolation kinds[] = {FV_NEAREST_FLOOR, FV_LINEAR, FV_CUBIC};
    const int32_t lengths[] = {3, 11, 170, 450};
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < 12; i++)
        fv_case_check_on_cpus(&(fv_case){
            .op = FV_OP_RESIZE,
            .attrs.resize = {.interpolation = kinds[i % 3], .antialias = i % 3 && i != 4},
            .inputs = {fv_random_operand(&random, FV_SHAPE(4 + 3 * i, 300)),
                       fv_listed(FV_INT32, FV_SHAPE(2), (int32_t[]){5 + 2 * i, lengths[i / 3]}),
                       fv_listed(FV_INT32, FV_SHAPE(2), (int32_t[]){0, 1})},
            .tolerance = 1e-4,
            .output_gap = i % 2});
}

static void wide_rows_are_tiled(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 12; i++) {
        const int32_t amounts[] = {0, i % 3, i % 2, i % 2, 5 + 7 * i, 11 * i};
        fv_case_check_on_cpus(&(fv_case){.op = FV_OP_EXTEND,
                                         .attrs.extend = FV_BORDER_WRAP,
                                         .inputs = {{FV_FLOAT32, FV_SHAPE(3, 1 + i, 70 - 6 * i)},
                                                    fv_listed(FV_INT32, FV_SHAPE(6), amounts)},
                                         .output_gap = i == 5});
    }
}

static void dense_rows_are_selected(void **state)
{
    (void)state;
    bool condition[3 * 37];
    for (int i = 0; i < 3 * 37; i++) condition[i] = i * i % 7 < 2;
    for (int i = 0; i < 4; i++)
        fv_case_check_on_cpus(&(fv_case){.op = FV_OP_SELECT,
                                         .inputs = {fv_listed(FV_BOOL, FV_SHAPE(3, 37), condition),
                                                    {FV_FLOAT32, FV_SHAPE(3, i % 2 ? 1 : 37)},
                                                    {FV_FLOAT32, FV_SHAPE(3, i / 2 ? 1 : 37)}},
                                         .output_gap = i});
}

static void few_channels_are_transposed(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 8; i++) {
        const int64_t few = 2 + i / 2, many = 70 + 9 * i;
        const fv_shape shape = i % 2 ? FV_SHAPE(few, many) : FV_SHAPE(many, few);
        fv_case_check_on_cpus(&(fv_case){.op = FV_OP_TRANSPOSE,
                                         .attrs.transpose = {2, {1, 0}},
                                         .inputs = {{FV_FLOAT32, shape}}});
    }
}

FV_TEST_MAIN(FV_PICK_TESTS(on_cpus) cmocka_unit_test(top_k_ranks_numbers_of_64_bits),
             cmocka_unit_test(soft_suppression_lowers_scores),
             cmocka_unit_test(maxima_are_found_in_every_channel),
             cmocka_unit_test(long_lines_are_resized), cmocka_unit_test(wide_rows_are_tiled),
             cmocka_unit_test(dense_rows_are_selected),
             cmocka_unit_test(few_channels_are_transposed))
