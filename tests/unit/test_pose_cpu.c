#include "support/toy_blazepose.h"

static void the_last_step_keeps_hits_in_order_and_refines_points(void **state)
{
    (void)state;
    fv_check_blazepose_outputs(fv_test_cpu(FV_CPU_BEST, 3));
}

static void each_dot_is_one_person_whatever_the_batch(void **state)
{
    (void)state;
    fv_check_toy_people_are_found(fv_test_cpu(FV_CPU_BEST, 3));
}

static void a_video_is_followed_and_searched_now_and_then(void **state)
{
    (void)state;
    fv_check_toy_people_are_followed(fv_test_cpu(FV_CPU_BEST, 3));
}

static void eight_threads_give_the_bytes_of_one(void **state)
{
    (void)state;
    fv_check_toy_threads_agree(fv_test_cpu(FV_CPU_BEST, 3));
}

FV_TEST_MAIN(cmocka_unit_test(the_last_step_keeps_hits_in_order_and_refines_points),
             cmocka_unit_test(each_dot_is_one_person_whatever_the_batch),
             cmocka_unit_test(a_video_is_followed_and_searched_now_and_then),
             cmocka_unit_test(eight_threads_give_the_bytes_of_one))
