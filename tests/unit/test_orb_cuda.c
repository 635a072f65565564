/* ORB's kernels. The stand-in driver gets fewer rounds, as it is a thousand times slower. */
#include "support/orb_checks.h"

#include <stdio.h>

static void random_scenes_and_options_match_the_reference(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_orb_matches_reference(&context, 1, fv_test_is_standin(context) ? 12 : 400);
    fv_context_free(context);
}

static void every_format_matches_the_reference_from_every_memory(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    for (fv_memory memory = FV_MEMORY_HOST; memory <= FV_MEMORY_DEVICE; memory++)
        fv_check_orb_formats(context, memory, fv_test_is_standin(context) ? 3 : 40);
    fv_context_free(context);
}

static void blank_frames_give_nothing_and_ties_all_stay(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_orb_plain_frames(context);
    fv_context_free(context);
}

/* The last two have more bands than a block has threads, and the longest side that there is. */
static void large_frames_with_many_features_match_the_cpu(void **state)
{
    (void)state;
    enum { ROUNDS = 60 };
    fv_context *context = fv_test_cuda();
    if (fv_test_is_standin(context)) {
        fv_context_free(context);
        fv_test_skip("large frames take too long on the stand-in driver");
    }
    fv_context *cpu = fv_test_cpu(FV_CPU_BEST, 0);
    fv_random random = fv_random_seeded(57);
    size_t most = 0;
    for (int round = 0; round < ROUNDS; round++) {
        fv_orb_options options = fv_orb_test_options(&random);
        options.features = fv_random_int(&random, 300, round % 3 ? 5000 : 100000);
        if (round % 10 == 0) options.levels = 64;
        int32_t width = fv_random_int(&random, 300, 2000),
                height = fv_random_int(&random, 200, 1200);
        if (round >= ROUNDS - 2) {
            width = round % 2 ? FV_MAX_IMAGE_SIDE : 4096;
            height = round % 2 ? 100 : 3000;
            options.first_level = 0;
        }
        fv_image image = fv_orb_test_scene(&random, width, height);
        fv_image mask = fv_orb_test_mask(&random, width, height);
        fv_features *got = fv_orb_test_extract(context, &options, &image, round % 4 ? NULL : &mask);
        fv_features *want = fv_orb_test_extract(cpu, &options, &image, round % 4 ? NULL : &mask);
        char name[64];
        snprintf(name, sizeof name, "round %d, %dx%d", round, width, height);
        fv_check_same_features(fv_list_features(got), fv_list_features(want), name);
        if (fv_features_count(got) > most) most = fv_features_count(got);
        fv_features_free(got);
        fv_features_free(want);
        fv_orb_test_image_free(&image);
        fv_orb_test_image_free(&mask);
    }
    assert_true(most > 10000);
    fv_context_free(cpu);
    fv_context_free(context);
}

static void a_batch_gives_the_bytes_of_single_calls(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_orb_batches(context);
    fv_context_free(context);
}

static void cameras_beside_a_pose_model_give_the_bytes_of_a_serial_run(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    const bool slow = fv_test_is_standin(context);
    fv_check_orb_threads(context, slow ? 3 : 16, slow ? 2 : 1000);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(random_scenes_and_options_match_the_reference),
             cmocka_unit_test(every_format_matches_the_reference_from_every_memory),
             cmocka_unit_test(blank_frames_give_nothing_and_ties_all_stay),
             cmocka_unit_test(large_frames_with_many_features_match_the_cpu),
             cmocka_unit_test(a_batch_gives_the_bytes_of_single_calls),
             cmocka_unit_test(cameras_beside_a_pose_model_give_the_bytes_of_a_serial_run))
