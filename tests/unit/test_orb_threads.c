#include "support/orb_checks.h"

static void sixteen_cameras_beside_a_pose_model_give_the_bytes_of_a_serial_run(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 3);
    fv_check_orb_threads(context, 16, 8);
    fv_context_free(context);
}

static void a_batch_gives_the_bytes_of_single_calls(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 3);
    fv_check_orb_batches(context);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(sixteen_cameras_beside_a_pose_model_give_the_bytes_of_a_serial_run),
             cmocka_unit_test(a_batch_gives_the_bytes_of_single_calls))
