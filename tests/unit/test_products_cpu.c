/* Matrix products and attention on the CPU, against their references. */
#include "support/cpu_cases.h"
#include "support/product_cases.h"

static void products_have_every_tail(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 120; i++) {
        const int64_t rows = fv_random_int(&random, 1, 20), depth = fv_random_int(&random, 1, 20);
        const fv_case test = fv_matmul_case(&random, rows, depth, 1 + i * 7 % 83);
        fv_case_check_on_cpus(&test);
    }
}

static void products_cut_up_long_depths_and_many_rows(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 12; i++) {
        const fv_case test =
            i % 2 ? fv_matmul_case(&random, 3, 1100, 5 + i) : fv_matmul_case(&random, 230, 3, 17);
        fv_case_check_on_cpus(&test);
    }
}

static void thin_products_have_every_tail(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < 48; i++) {
        const int64_t few = 1 + i / 2 % 4, many = i == 2 || i == 12 ? 1030 : 32 + i;
        const fv_case test = i % 2 ? fv_matmul_case(&random, many, 30 + i, few)
                                   : fv_matmul_case(&random, few, 27 + i / 2, many);
        fv_case_check_on_cpus(&test);
    }
}

static void attention_takes_any_sizes_and_layouts(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < 30; i++) {
        const bool is_long = i % 10 == 0;
        fv_attention_attrs sizes = {.batch = 1 + i % 2, .heads = 1 + i % 3};
        sizes.queries = is_long ? 101 : fv_random_int(&random, 1, 30);
        sizes.keys = fv_random_int(&random, 1, is_long ? 9 : 70);
        sizes.depth = fv_random_int(&random, 1, 20);
        sizes.value_depth = fv_random_int(&random, 1, i % 5 == 1 ? 70 : 20);
        const fv_case test = fv_attention_case(&random, sizes);
        fv_case_check_on_cpus(&test);
    }
}

FV_TEST_MAIN(cmocka_unit_test(products_have_every_tail),
             cmocka_unit_test(products_cut_up_long_depths_and_many_rows),
             cmocka_unit_test(thin_products_have_every_tail),
             cmocka_unit_test(attention_takes_any_sizes_and_layouts))
