/* What the options beyond OpenCV's promise. The reference shares their code, so it cannot tell. */
#include "core/arith.h"
#include "support/orb_scenes.h"

#include <math.h>
#include <string.h>

static fv_features *extract(const fv_orb_options *options, const fv_image *image,
                            const fv_image *mask)
{
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    fv_features *features = fv_orb_test_extract(context, options, image, mask);
    fv_context_free(context);
    return features;
}

static fv_image scene(int32_t width, int32_t height)
{
    fv_random random = fv_random_seeded(58);
    return fv_orb_test_scene(&random, width, height);
}

static void unbiased_points_are_the_centres_of_their_levels_pixels(void **state)
{
    (void)state;
    static const double sides[8][2] = {{640, 480}, {533, 400}, {444, 333}, {370, 278},
                                       {309, 231}, {257, 193}, {214, 161}, {179, 134}};
    fv_image image = scene(640, 480);
    fv_orb_options options = fv_orb_test_defaults();
    fv_features *usual = extract(&options, &image, NULL);
    options.unbiased = 1;
    fv_features *unbiased = extract(&options, &image, NULL);
    const fv_feature_list a = fv_list_features(usual), b = fv_list_features(unbiased);
    assert_int_equal(a.count, b.count);
    assert_int_equal(b.keypoints[b.count - 1].octave, 7);
    assert_memory_equal(a.descriptors, b.descriptors, a.count * FV_ORB_DESCRIPTOR_BYTES);
    for (size_t i = 0; i < a.count; i++) {
        const fv_feature *point = &a.keypoints[i];
        const double scale = pow(1.2, point->octave), *side = sides[point->octave];
        const double x = (round(point->x / scale) + 0.5) * 640 / side[0] - 0.5;
        const double y = (round(point->y / scale) + 0.5) * 480 / side[1] - 0.5;
        assert_true(hypot(b.keypoints[i].x - x, b.keypoints[i].y - y) < 1e-3);
    }
    fv_features_free(usual);
    fv_features_free(unbiased);
    fv_orb_test_image_free(&image);
}

static void keep_order_describes_every_point_where_it_stands(void **state)
{
    (void)state;
    const fv_feature given[] = {{80, 60, 9, 30, 0.5f, 2},
                                {1, 119, 9, 0, 0, 0},
                                {70, 50, 9, -1, 0, 0},
                                {-40, 500, 9, 0, 0, 1}};
    fv_error err;
    fv_image image = scene(160, 120);
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    fv_orb_options options = fv_orb_test_defaults();
    fv_features *results[2];
    for (int keep = 0; keep < 2; keep++) {
        options.keep_order = keep;
        fv_orb *orb = fv_orb_test_create(context, &options);
        fv_features *features = results[keep] = fv_features_create();
        FV_ASSERT_OK(fv_orb_describe(orb, &image, given, FV_COUNT_OF(given), features, &err));
        fv_orb_free(orb);
    }
    const fv_feature_list sorted = fv_list_features(results[0]), all = fv_list_features(results[1]);
    assert_int_equal(all.count, FV_COUNT_OF(given));
    assert_memory_equal(all.keypoints, given, sizeof given);
    assert_int_equal(sorted.count, 2);
    for (size_t i = 0; i < 2; i++) {
        const size_t from = 2 - 2 * i, bytes = FV_ORB_DESCRIPTOR_BYTES;
        assert_memory_equal(&sorted.keypoints[i], &given[from], sizeof *given);
        assert_memory_equal(sorted.descriptors + i * bytes, all.descriptors + from * bytes, bytes);
    }
    fv_features_free(results[0]);
    fv_features_free(results[1]);
    fv_context_free(context);
    fv_orb_test_image_free(&image);
}

static void check_cap(fv_orb_options options, const fv_image *image)
{
    fv_features *loose = extract(&options, image, NULL);
    options.hard_cap = 1;
    fv_features *capped = extract(&options, image, NULL);
    const fv_feature_list all = fv_list_features(loose), kept = fv_list_features(capped);
    assert_true(all.count > (size_t)options.features);
    assert_int_equal(kept.count, options.features);
    size_t next = 0;
    float weakest_kept[3] = {INFINITY, INFINITY, INFINITY}, strongest_dropped[3] = {0};
    for (const fv_feature *point = all.keypoints; point < all.keypoints + all.count; point++) {
        const int32_t l = point->octave;
        const bool stays =
            next < kept.count &&
            !memcmp((const uint8_t *)point, (const uint8_t *)&kept.keypoints[next], sizeof *point);
        next += stays;
        if (stays)
            weakest_kept[l] = fminf(weakest_kept[l], point->response);
        else
            strongest_dropped[l] = fmaxf(strongest_dropped[l], point->response);
    }
    assert_int_equal(next, kept.count);
    for (int l = 0; l < 3; l++) assert_true(weakest_kept[l] >= strongest_dropped[l]);
    fv_features_free(loose);
    fv_features_free(capped);
}

static void a_hard_cap_drops_the_weakest_of_each_level(void **state)
{
    (void)state;
    fv_image image = scene(320, 240);
    fv_orb_options options = fv_orb_test_defaults();
    options.levels = 3;
    options.score = FV_ORB_SCORE_FAST;
    options.features = 900;
    check_cap(options, &image);
    options.spread = 1;
    options.features = 5; /* a level's first split already gives four */
    check_cap(options, &image);
    fv_orb_test_image_free(&image);
}

static size_t count_on_the_right(const fv_orb_options *options, const fv_image *image,
                                 const fv_image *mask)
{
    fv_features *features = extract(options, image, mask);
    const fv_feature_list found = fv_list_features(features);
    assert_true(found.count > 0);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++) count += found.keypoints[i].x > 170;
    fv_features_free(features);
    return count;
}

static void spread_reaches_faint_ground_unless_it_is_masked(void **state)
{
    (void)state;
    fv_image image = scene(320, 240), mask = fv_orb_test_blank(320, 240);
    for (int i = 0; i < 320 * 240; i++) {
        if (i % 320 < 160)
            ((uint8_t *)mask.planes[0])[i] = 1;
        else
            ((uint8_t *)image.planes[0])[i] /= 16; /* no contrast reaches fast_threshold */
    }
    fv_orb_options options = fv_orb_test_defaults();
    options.levels = 1;
    options.features = 100;
    assert_int_equal(count_on_the_right(&options, &image, NULL), 0);
    options.spread = 1;
    assert_in_range(count_on_the_right(&options, &image, NULL), 15, 60);
    assert_int_equal(count_on_the_right(&options, &image, &mask), 0);
    options.fallback_threshold = options.fast_threshold;
    assert_int_equal(count_on_the_right(&options, &image, NULL), 0);
    fv_orb_test_image_free(&image);
    fv_orb_test_image_free(&mask);
}

/* The other bytes of each frame are noise: chroma, alpha, or a 16-bit sample's low bits. */
static void every_format_gives_the_features_of_its_grey(void **state)
{
    (void)state;
    enum { WIDTH = 160, HEIGHT = 120, PIXELS = WIDTH * HEIGHT };
    static const struct {
        fv_pixel_format format;
        int step, first, copies;
    } layouts[] = {{FV_PIXEL_RGB, 3, 0, 3},  {FV_PIXEL_BGR, 3, 0, 3},   {FV_PIXEL_RGBA, 4, 0, 3},
                   {FV_PIXEL_BGRA, 4, 0, 3}, {FV_PIXEL_NV12, 1, 0, 1},  {FV_PIXEL_I420, 1, 0, 1},
                   {FV_PIXEL_YUYV, 2, 0, 1}, {FV_PIXEL_GREY16, 2, 1, 1}};
    fv_random random = fv_random_seeded(59);
    fv_image grey = scene(WIDTH, HEIGHT);
    fv_features *want = extract(NULL, &grey, NULL);
    assert_true(fv_features_count(want) > 0);
    for (size_t l = 0; l < FV_COUNT_OF(layouts); l++) {
        uint8_t bytes[4 * PIXELS];
        for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)fv_random_next(&random);
        for (size_t i = 0; i < PIXELS; i++)
            memset(bytes + i * layouts[l].step + layouts[l].first,
                   ((const uint8_t *)grey.planes[0])[i], layouts[l].copies);
        const fv_image image = {WIDTH, HEIGHT, layouts[l].format,
                                .planes = {bytes, bytes + PIXELS, bytes + PIXELS + PIXELS / 4}};
        fv_features *got = extract(NULL, &image, NULL);
        fv_check_same_features(fv_list_features(got), fv_list_features(want), "a pixel format");
        fv_features_free(got);
    }
    fv_features_free(want);
    fv_orb_test_image_free(&grey);
}

FV_TEST_MAIN(cmocka_unit_test(unbiased_points_are_the_centres_of_their_levels_pixels),
             cmocka_unit_test(keep_order_describes_every_point_where_it_stands),
             cmocka_unit_test(a_hard_cap_drops_the_weakest_of_each_level),
             cmocka_unit_test(spread_reaches_faint_ground_unless_it_is_masked),
             cmocka_unit_test(every_format_gives_the_features_of_its_grey))
