/* Branches, loops, variables and lists whose values lie on the GPU. */
#include "support/control_checks.h"

enum { STAYS_ON_THE_GPU = 1 << 14 };

static void random_programs_do_what_c_does(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_random_programs(context, 40, 100);
    fv_check_random_programs(context, fv_test_is_standin(context) ? 4 : 100, STAYS_ON_THE_GPU);
    fv_context_free(context);
}

static void lists_are_filled_and_data_decides_a_shape(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_lists_and_computed_shapes(context, 4, STAYS_ON_THE_GPU);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(random_programs_do_what_c_does),
             cmocka_unit_test(lists_are_filled_and_data_decides_a_shape))
