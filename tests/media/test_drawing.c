#include "media/picture/picture.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

enum { PARTS = 25, NECK = 1, MID_HIP = 8, GREY = 100 };

static fv_picture *grey_picture(int32_t width, int32_t height)
{
    fv_error err;
    fv_picture *picture;
    FV_ASSERT_OK(fv_picture_create(width, height, &picture, &err));
    for (int64_t i = 0; i < (int64_t)width * height; i++)
        memcpy(picture->pixels + 4 * i, (uint8_t[]){GREY, GREY, GREY, 255}, 4);
    return picture;
}

static const uint8_t *pixel(const fv_picture *picture, int32_t x, int32_t y)
{
    return picture->pixels + y * picture->image.row_strides[0] + 4 * x;
}

static int marked_in_row(const fv_picture *picture, int32_t y)
{
    int count = 0;
    for (int32_t x = 0; x < picture->image.width; x++) count += pixel(picture, x, y)[2] != GREY;
    return count;
}

/* A trunk down the middle of a square, whose side is odd. */
static fv_picture *draw_trunk(int32_t side)
{
    fv_error err;
    fv_picture *picture = grey_picture(side, side);
    fv_keypoint points[PARTS] = {0};
    points[NECK] = (fv_keypoint){(float)(side - 1) / 2, (float)side * 0.2f, 1};
    points[MID_HIP] = (fv_keypoint){(float)(side - 1) / 2, (float)side * 0.8f, 1};
    FV_ASSERT_OK(fv_picture_draw_keypoints(picture, FV_SKELETON_BODY25, points, 1, &err));
    return picture;
}

static void a_limb_has_openposes_colour_and_lies_on_its_keypoints(void **state)
{
    (void)state;
    fv_picture *picture = draw_trunk(801);
    /* OpenPose blends the trunk's pure red in at 0.6. */
    assert_in_range(pixel(picture, 400, 400)[2], 192, 194);
    assert_in_range(pixel(picture, 400, 400)[0], 39, 41);
    for (int32_t offset = 1; offset < 20; offset++) {
        const int left = pixel(picture, 400 - offset, 400)[2];
        assert_in_range(pixel(picture, 400 + offset, 400)[2], left - 2, left + 2);
    }
    assert_int_equal(marked_in_row(picture, 0), 0); /* where the missing parts lie */
    fv_picture_free(picture);
}

static void lines_show_in_small_pictures_and_grow_with_large_ones(void **state)
{
    (void)state;
    for (int32_t side = 41; side < 3000; side = 4 * side + 1) {
        fv_picture *picture = draw_trunk(side);
        assert_in_range(marked_in_row(picture, side / 2), 2 + side / 120, 4 + side / 40);
        fv_picture_free(picture);
    }
}

static void blazeposes_guesses_are_left_out(void **state)
{
    (void)state;
    fv_error err;
    fv_picture *picture = grey_picture(64, 64);
    const fv_keypoint points[33] = {[0] = {10, 10, 0.4f}, [32] = {50, 50, 0.6f}};
    FV_ASSERT_OK(fv_picture_draw_keypoints(picture, FV_SKELETON_BLAZEPOSE33, points, 1, &err));
    assert_int_equal(marked_in_row(picture, 10), 0);
    assert_int_not_equal(marked_in_row(picture, 50), 0);
    fv_picture_free(picture);
}

static void any_keypoints_can_be_drawn_on_any_picture(void **state)
{
    (void)state;
    static const float odd[] = {NAN, INFINITY, -1e30f, 1e5f, -1e5f, 0};
    static const int32_t sizes[][2] = {{1, 1}, {3000, 1}, {37, 90}, {FV_MAX_IMAGE_SIDE, 2}};
    fv_random random = fv_random_seeded(1);
    fv_error err;
    for (int round = 0; round < 100; round++) {
        fv_picture *picture = grey_picture(sizes[round % 4][0], sizes[round % 4][1]);
        float values[3 * PARTS];
        for (size_t i = 0; i < 3 * PARTS; i++)
            values[i] = fv_random_int(&random, 0, 5) ? fv_random_float(&random, -20, 100)
                                                     : odd[fv_random_int(&random, 0, 5)];
        fv_keypoint points[PARTS];
        memcpy(points, values, sizeof points);
        FV_ASSERT_OK(fv_picture_draw_keypoints(picture, FV_SKELETON_BODY25, points, 1, &err));
        assert_int_equal(pixel(picture, 0, 0)[3], 255);
        fv_picture_free(picture);
    }
}

static void any_features_and_matches_can_be_drawn(void **state)
{
    (void)state;
    enum { COUNT = 30 };
    static const float odd[] = {NAN, INFINITY, -1e30f, 1e5f, -1e5f, 0};
    static const int32_t sizes[][2] = {{1, 1}, {3000, 1}, {37, 90}};
    fv_random random = fv_random_seeded(2);
    fv_error err;
    for (int round = 0; round < 30; round++) {
        float values[6 * COUNT]; /* as octaves, these are integers of any size and sign */
        for (size_t i = 0; i < 6 * COUNT; i++)
            values[i] = fv_random_int(&random, 0, 5) ? fv_random_float(&random, -20, 100)
                                                     : odd[fv_random_int(&random, 0, 5)];
        fv_feature features[COUNT];
        fv_point ends[2][COUNT];
        memcpy(features, values, sizeof features);
        memcpy(ends, values, sizeof ends);
        fv_picture *left = grey_picture(sizes[round % 3][0], sizes[round % 3][1]);
        fv_picture *right = grey_picture(5, 20), *both;
        FV_ASSERT_OK(fv_picture_draw_features(left, features, COUNT, &err));
        const fv_image images[] = {left->image, right->image};
        const uint8_t *inliers = round % 2 ? (const uint8_t *)values : NULL;
        FV_ASSERT_OK(fv_picture_of_matches(images, ends[0], ends[1], inliers, COUNT, &both, &err));
        assert_int_equal(both->image.width, left->image.width + 5);
        assert_int_equal(pixel(both, both->image.width - 1, both->image.height - 1)[3], 255);
        fv_picture_free(left);
        fv_picture_free(right);
        fv_picture_free(both);
    }
}

FV_TEST_MAIN(cmocka_unit_test(any_features_and_matches_can_be_drawn),
             cmocka_unit_test(a_limb_has_openposes_colour_and_lies_on_its_keypoints),
             cmocka_unit_test(lines_show_in_small_pictures_and_grow_with_large_ones),
             cmocka_unit_test(blazeposes_guesses_are_left_out),
             cmocka_unit_test(any_keypoints_can_be_drawn_on_any_picture))
