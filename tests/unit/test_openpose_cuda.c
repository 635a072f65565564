#include "support/dot_network.h"
#include "support/grouping_checks.h"

static void check_on_the_gpu(void (*check)(fv_context *))
{
    fv_context *context = fv_test_cuda();
    check(context);
    fv_context_free(context);
}

static void golden_maps_give_openposes_people(void **state)
{
    (void)state;
    fv_test_shared("pose/golden/people");
    check_on_the_gpu(fv_check_golden_people);
}

static void ideal_maps_give_the_people_drawn_in_them(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_known_people);
}

static void any_maps_give_the_bytes_that_the_cpu_gives(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_same_as_one_plain_thread);
}

static void the_highest_pixel_of_each_crops_map_is_found(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_summits);
}

static void keypoints_lie_on_the_dots_of_a_picture(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_dots_are_found);
}

static void any_format_view_or_size_of_image_works(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_any_image_works);
}

static void frames_that_share_a_batch_get_their_own_people(void **state)
{
    (void)state;
    check_on_the_gpu(fv_check_batches_keep_frames_apart);
}

FV_TEST_MAIN(cmocka_unit_test(golden_maps_give_openposes_people),
             cmocka_unit_test(ideal_maps_give_the_people_drawn_in_them),
             cmocka_unit_test(any_maps_give_the_bytes_that_the_cpu_gives),
             cmocka_unit_test(the_highest_pixel_of_each_crops_map_is_found),
             cmocka_unit_test(keypoints_lie_on_the_dots_of_a_picture),
             cmocka_unit_test(any_format_view_or_size_of_image_works),
             cmocka_unit_test(frames_that_share_a_batch_get_their_own_people))
