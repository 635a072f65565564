/* Frames and masks made by hand, each for one rule. */
#include "core/arith.h"
#include "support/orb_checks.h"

#include <string.h>

static size_t count_in(fv_context *context, const fv_orb_options *options, const fv_image *image,
                       const fv_image *mask)
{
    fv_features *features = fv_orb_test_extract(context, options, image, mask);
    const size_t count = fv_features_count(features);
    fv_features_free(features);
    return count;
}

static void check_empty_frames(fv_context *context)
{
    static const int32_t sizes[][2] = {{1, 1}, {1, 64}, {64, 1}, {6, 6}, {160, 120}};
    fv_random random = fv_random_seeded(54);
    fv_orb_options options = fv_orb_test_defaults();
    for (int round = 0; round < 3 * (int)FV_COUNT_OF(sizes); round++) {
        const int32_t *size = sizes[round / 3];
        fv_image image = size[0] == 160 ? fv_orb_test_blank(size[0], size[1])
                                        : fv_orb_test_scene(&random, size[0], size[1]);
        options.edge_threshold = round % 3 ? 0 : 31;
        options.spread = round % 3 == 2;
        assert_int_equal(count_in(context, &options, &image, NULL), 0);
        fv_orb_test_image_free(&image);
    }
}

static void check_masks_of_ones(fv_context *context)
{
    fv_random random = fv_random_seeded(55);
    fv_image image = fv_orb_test_scene(&random, 160, 120), mask = fv_orb_test_blank(160, 120);
    assert_int_equal(count_in(context, NULL, &image, &mask), 0);
    memset((void *)mask.planes[0], 1, (size_t)160 * 120);
    fv_features *got = fv_orb_test_extract(context, NULL, &image, &mask);
    fv_features *want = fv_orb_test_extract(context, NULL, &image, NULL);
    fv_check_same_features(fv_list_features(got), fv_list_features(want), "a mask of ones");
    assert_true(fv_features_keypoints(got)[fv_features_count(got) - 1].octave > 0);
    fv_features_free(got);
    fv_features_free(want);
    fv_orb_test_image_free(&image);
    fv_orb_test_image_free(&mask);
}

/* The cell's one strong corner is masked, and still keeps the lower threshold away. */
static void check_masked_cell(fv_context *context)
{
    enum { SIDE = 64, STRONG = 25 * SIDE + 25, WEAK = 35 * SIDE + 35 };
    fv_image image = fv_orb_test_blank(SIDE, SIDE), mask = fv_orb_test_blank(SIDE, SIDE);
    uint8_t *pixels = (uint8_t *)image.planes[0];
    fv_orb_options options = fv_orb_test_defaults();
    options.levels = options.spread = 1;
    ((uint8_t *)mask.planes[0])[WEAK] = pixels[WEAK] = 15;
    assert_int_equal(count_in(context, &options, &image, &mask), 1);
    pixels[STRONG] = 255;
    assert_int_equal(count_in(context, &options, &image, &mask), 0);
    fv_orb_test_image_free(&image);
    fv_orb_test_image_free(&mask);
}

/* Resized with ORB-SLAM3's rounding, a few of these pinholes would be a pixel larger. */
static void check_mask_of_spread(fv_context *context)
{
    enum { SIDE = 200 };
    fv_error err;
    fv_random random = fv_random_seeded(58);
    fv_image image = fv_orb_test_blank(SIDE, SIDE), mask = fv_orb_test_blank(SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) {
        ((uint8_t *)image.planes[0])[i] = (uint8_t)fv_random_next(&random);
        ((uint8_t *)mask.planes[0])[i] = i % SIDE % 3 || i / SIDE % 3;
    }
    fv_orb_options options = fv_orb_test_defaults();
    options.features = 10000;
    options.scale_factor = 1.07f;
    options.levels = 2;
    options.spread = 1;
    fv_orb *reference = fv_orb_test_reference(context, &options);
    fv_features *got = fv_orb_test_extract(context, &options, &image, &mask);
    fv_features *want = fv_features_create();
    FV_ASSERT_OK(fv_orb_extract(reference, &image, &mask, want, &err));
    assert_true(fv_are_same_features(fv_list_features(got), fv_list_features(want)));
    fv_features_free(got);
    fv_features_free(want);
    fv_orb_free(reference);
    fv_orb_test_image_free(&image);
    fv_orb_test_image_free(&mask);
}

/* Dots lie at 32, 36 and so on, up to 31 from the far edges. */
static void check_dot_grid(fv_context *context)
{
    enum { WIDTH = 320, HEIGHT = 240, ACROSS = 65, DOWN = 45 };
    fv_image image = fv_orb_test_blank(WIDTH, HEIGHT);
    for (int y = 0; y < HEIGHT; y += 4)
        for (int x = 0; x < WIDTH; x += 4) ((uint8_t *)image.planes[0])[y * WIDTH + x] = 255;
    fv_orb_options options = fv_orb_test_defaults();
    options.levels = 1;
    options.features = 100;
    fv_features *all = fv_orb_test_extract(context, &options, &image, NULL);
    fv_feature_list want = fv_list_features(all);
    assert_int_equal(want.count, ACROSS * DOWN);
    options.hard_cap = 1;
    want.count = options.features;
    fv_features *capped = fv_orb_test_extract(context, &options, &image, NULL);
    fv_check_same_features(fv_list_features(capped), want, "a capped grid of dots");
    fv_features_free(all);
    fv_features_free(capped);
    fv_orb_test_image_free(&image);
}

void fv_check_orb_plain_frames(fv_context *context)
{
    check_empty_frames(context);
    check_masks_of_ones(context);
    check_masked_cell(context);
    check_mask_of_spread(context);
    check_dot_grid(context);
}
