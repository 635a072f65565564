#include "device/cpu.h"
#include "device/simd.h"
#include "image/grey.h"
#include "support/image_checks.h"
#include "support/orb_checks.h"

static void every_level_and_thread_count_matches_the_reference(void **state)
{
    (void)state;
    fv_context *contexts[FV_CPU_AVX512 + 1] = {fv_test_cpu(FV_CPU_BEST, 3)};
    size_t count = 1;
    for (; count <= fv_cpu_best_level(); count++) contexts[count] = fv_test_cpu(count, 1);
    fv_check_orb_matches_reference(contexts, count, 100);
    for (size_t i = 0; i < count; i++) fv_context_free(contexts[i]);
}

static void every_format_matches_the_reference(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    fv_check_orb_formats(context, FV_MEMORY_HOST, 12);
    fv_context_free(context);
}

static void check_grey_rows(const fv_test_image *test, fv_cpu_level level)
{
    fv_error err;
    fv_frame frame;
    FV_ASSERT_OK(fv_frame_from_image(&test->image, &frame, &err));
    uint8_t *row = fv_test_buffer(frame.width);
    const uint8_t *rgb = test->rgb;
    for (int32_t y = 0; y < frame.height; y++) {
        FV_SIMD_PICK(level, fv_grey_row)(&frame, y, row);
        for (int32_t x = 0; x < frame.width; x++, rgb += 3)
            assert_int_equal(row[x],
                             (9798 * rgb[0] + 19235 * rgb[1] + 3735 * rgb[2] + 16384) >> 15);
    }
    fv_test_buffer_free(row, frame.width);
}

static void colour_becomes_opencvs_grey_at_every_level(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(60);
    for (int round = 0; round < 500; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_BGRA + 1);
        for (fv_cpu_level level = FV_CPU_PORTABLE; level <= fv_cpu_best_level(); level++)
            check_grey_rows(&test, level);
        fv_test_image_free(&test);
    }
}

static void blank_frames_give_nothing_and_ties_all_stay(void **state)
{
    (void)state;
    for (fv_cpu_level level = FV_CPU_PORTABLE; level <= fv_cpu_best_level(); level++) {
        fv_context *context = fv_test_cpu(level, 2);
        fv_check_orb_plain_frames(context);
        fv_context_free(context);
    }
}

FV_TEST_MAIN(cmocka_unit_test(every_level_and_thread_count_matches_the_reference),
             cmocka_unit_test(every_format_matches_the_reference),
             cmocka_unit_test(colour_becomes_opencvs_grey_at_every_level),
             cmocka_unit_test(blank_frames_give_nothing_and_ties_all_stay))
