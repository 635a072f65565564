#include "core/arith.h"
#include "support/orb_scenes.h"

#include <math.h>

enum { WIDTH = 160, HEIGHT = 120 };

/* Its features are not empty, so that a test can see a failure empty them. */
typedef struct fixture {
    fv_context *context;
    fv_orb *orb;
    fv_image image;
    fv_features *features;
} fixture;

static fixture set_up(const fv_orb_options *options)
{
    fv_random random = fv_random_seeded(57);
    fixture f = {.context = fv_test_cpu(FV_CPU_BEST, 1),
                 .image = fv_orb_test_scene(&random, WIDTH, HEIGHT)};
    f.orb = fv_orb_test_create(f.context, options);
    f.features = fv_orb_test_extract(f.context, NULL, &f.image, NULL);
    assert_true(fv_features_count(f.features) > 0);
    return f;
}

static void expect_empty_and_tear_down(fixture *f)
{
    assert_int_equal(fv_features_count(f->features), 0);
    assert_null(fv_features_keypoints(f->features));
    assert_null(fv_features_descriptors(f->features));
    fv_features_free(f->features);
    fv_orb_test_image_free(&f->image);
    fv_orb_free(f->orb);
    fv_context_free(f->context);
}

static void a_bad_option_is_named(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    fv_orb_options options;
    fv_orb *orb;
#define REFUSED(field, value, words)                                                              \
    options = fv_orb_test_defaults();                                                             \
    options.spread = 1;                                                                           \
    options.field = value;                                                                        \
    FV_ASSERT_FAILS(fv_orb_create(context, &options, &orb, &err), FV_ERR_ARGUMENT, #field words); \
    assert_null(orb)
    REFUSED(features, -1, " is -1");
    REFUSED(levels, 0, " is 0. Give 1 to 64");
    REFUSED(levels, 65, " is 65");
    REFUSED(scale_factor, 1, " is 1. Give a number above 1");
    REFUSED(scale_factor, 0.8f, " is 0.8");
    REFUSED(scale_factor, NAN, " is nan");
    REFUSED(scale_factor, INFINITY, " is inf");
    REFUSED(edge_threshold, -1, " is -1");
    REFUSED(first_level, -1, " is -1. Give");
    REFUSED(first_level, 1, " is 1, but spread");
    REFUSED(wta_k, 1, " is 1");
    REFUSED(wta_k, 5, " is 5");
    REFUSED(score, (fv_orb_score)2, " is 2");
    REFUSED(patch_size, 1, " is 1");
    REFUSED(patch_size, 256, " is 256");
    REFUSED(fast_threshold, 256, " is 256");
    REFUSED(fallback_threshold, -1, " is -1");
#undef REFUSED
    fv_context_free(context);
}

static void a_mask_must_be_grey_and_of_the_images_size(void **state)
{
    (void)state;
    fv_error err;
    fixture f = set_up(NULL);
    fv_image mask = f.image;
    mask.height--;
    FV_ASSERT_FAILS(fv_orb_extract(f.orb, &f.image, &mask, f.features, &err), FV_ERR_ARGUMENT,
                    "The mask is 160x119, but the image is 160x120");
    mask.format = FV_PIXEL_BGR;
    FV_ASSERT_FAILS(fv_orb_detect(f.orb, &f.image, &mask, f.features, &err), FV_ERR_ARGUMENT,
                    "FV_PIXEL_GREY");
    mask.planes[0] = NULL;
    FV_ASSERT_FAILS(fv_orb_detect(f.orb, &f.image, &mask, f.features, &err), FV_ERR_ARGUMENT,
                    "The mask");
    expect_empty_and_tear_down(&f);
}

static void a_point_that_cannot_be_described_is_named(void **state)
{
    (void)state;
    static const struct {
        fv_feature point;
        const char *words;
    } cases[] = {{{80, 60, .octave = 0x7a01ff}, "Keypoint 1 has octave 7995903"},
                 {{80, 60, .octave = 255}, "SIFT"},
                 {{80, 60, .octave = -1}, "Keypoint 1 has octave -1"},
                 {{80, 60, .octave = 40}, "no pixels left from level 31"},
                 {{NAN, 60, .octave = 0}, "Keypoint 1 is at (nan, 60)"},
                 {{80, 3e9f, .octave = 0}, "Keypoint 1 is at (80, 3e+09)"},
                 {{80, 60, .angle = INFINITY}, "with angle inf"}};
    fv_error err;
    fixture f = set_up(NULL);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        const fv_feature points[2] = {{.x = 80, .y = 60}, cases[i].point};
        FV_ASSERT_FAILS(fv_orb_describe(f.orb, &f.image, points, 2, f.features, &err),
                        FV_ERR_ARGUMENT, cases[i].words);
    }
    expect_empty_and_tear_down(&f);
}

static void a_level_past_the_limits_is_refused_before_it_is_made(void **state)
{
    (void)state;
    fv_error err;
    fv_orb_options options = fv_orb_test_defaults();
    options.first_level = 30;
    fixture f = set_up(&options);
    FV_ASSERT_FAILS(fv_orb_extract(f.orb, &f.image, NULL, f.features, &err), FV_ERR_LIMIT,
                    "first_level 30 enlarges the 160x120 image");
    expect_empty_and_tear_down(&f);
}

static void a_batch_names_its_bad_image_or_buffer(void **state)
{
    (void)state;
    fv_error err;
    fixture f = set_up(NULL);
    fv_image images[2] = {f.image, f.image};
    _Alignas(16) uint8_t descriptors[2 * FV_ORB_DESCRIPTOR_BYTES];
    fv_feature keypoint;
    fv_feature_count count;
    fv_feature_buffers buffers[2] = {{&keypoint, descriptors, &count, 1},
                                     {&keypoint, descriptors + 8, &count, 1}};
    FV_ASSERT_FAILS(fv_orb_enqueue(f.orb, images, NULL, 2, buffers, NULL, &err), FV_ERR_ARGUMENT,
                    "image 1 are misaligned");
    buffers[1].count = NULL;
    FV_ASSERT_FAILS(fv_orb_enqueue(f.orb, images, NULL, 2, buffers, NULL, &err), FV_ERR_ARGUMENT,
                    "image 1 lack");

    images[1].width = 0;
    fv_features *const features[2] = {f.features, f.features};
    fv_job *job;
    FV_ASSERT_FAILS(fv_orb_submit(f.orb, images, NULL, 2, features, &job, &err), FV_ERR_ARGUMENT,
                    "Image 1");
    assert_null(job);
    expect_empty_and_tear_down(&f);
}

static void a_missing_argument_is_an_error(void **state)
{
    (void)state;
    fixture f = set_up(NULL);
    fv_orb *orb;
    fv_job *job;
    const fv_status results[] = {fv_orb_create(NULL, NULL, &orb, NULL),
                                 fv_orb_create(f.context, NULL, NULL, NULL),
                                 fv_orb_extract(NULL, &f.image, NULL, f.features, NULL),
                                 fv_orb_extract(f.orb, NULL, NULL, f.features, NULL),
                                 fv_orb_detect(f.orb, &f.image, NULL, NULL, NULL),
                                 fv_orb_describe(f.orb, &f.image, NULL, 1, f.features, NULL),
                                 fv_orb_submit(f.orb, &f.image, NULL, 1, NULL, &job, NULL),
                                 fv_orb_enqueue(f.orb, &f.image, NULL, 1, NULL, NULL, NULL)};
    for (size_t i = 0; i < FV_COUNT_OF(results); i++) assert_int_equal(results[i], FV_ERR_ARGUMENT);
    expect_empty_and_tear_down(&f);
}

static void the_contexts_memory_limit_holds(void **state)
{
    (void)state;
    fv_error err;
    fixture f = set_up(NULL);
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = FV_DEVICE_CPU;
    options.memory_limit = 1000;
    fv_context *small;
    FV_ASSERT_OK(fv_context_create(&options, &small, &err));
    fv_orb *orb = fv_orb_test_create(small, NULL);
    FV_ASSERT_FAILS(fv_orb_extract(orb, &f.image, NULL, f.features, &err), FV_ERR_MEMORY, "limit");
    fv_orb_free(orb);
    fv_context_free(small);
    expect_empty_and_tear_down(&f);
}

FV_TEST_MAIN(cmocka_unit_test(a_bad_option_is_named),
             cmocka_unit_test(a_mask_must_be_grey_and_of_the_images_size),
             cmocka_unit_test(a_point_that_cannot_be_described_is_named),
             cmocka_unit_test(a_level_past_the_limits_is_refused_before_it_is_made),
             cmocka_unit_test(a_batch_names_its_bad_image_or_buffer),
             cmocka_unit_test(a_missing_argument_is_an_error),
             cmocka_unit_test(the_contexts_memory_limit_holds))
