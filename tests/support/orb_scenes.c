#include "support/orb_scenes.h"

#include "core/arith.h"
#include "orb/orb.h"

#include <string.h>

fv_image fv_orb_test_blank(int32_t width, int32_t height)
{
    const size_t bytes = (size_t)width * height;
    return (fv_image){width, height, FV_PIXEL_GREY,
                      .planes = {memset(fv_test_buffer(bytes), 0, bytes)}};
}

void fv_orb_test_image_free(fv_image *image)
{
    fv_test_buffer_free((void *)image->planes[0], (size_t)image->width * image->height);
}

/* A rectangle of `base`, give or take `noise`, with a white or black dot every `pitch` pixels. */
static void paint(fv_random *random, const fv_image *image, int base, int noise, int pitch)
{
    uint8_t *pixels = (uint8_t *)image->planes[0];
    const int32_t left = fv_max(fv_random_int(random, -20, image->width - 1), 0);
    const int32_t top = fv_max(fv_random_int(random, -20, image->height - 1), 0);
    const int32_t right = fv_min(left + fv_random_int(random, 2, 60), image->width);
    const int32_t bottom = fv_min(top + fv_random_int(random, 2, 60), image->height);
    for (int32_t y = top; y < bottom; y++) {
        for (int32_t x = left; x < right; x++) {
            const bool dot = pitch && x % pitch == 0 && y % pitch == 0;
            const int value = base + (noise ? fv_random_int(random, -noise, noise) : 0);
            pixels[y * image->width + x] = dot ? 255 * (base < 128) : fv_clamp(value, 0, 255);
        }
    }
}

fv_image fv_orb_test_scene(fv_random *random, int32_t width, int32_t height)
{
    static const int noises[] = {0, 0, 3, 12, 12, 40, 255};
    const fv_image image = fv_orb_test_blank(width, height);
    for (int32_t i = width * height / 300; i >= 0; i--) {
        const int base = fv_random_int(random, 0, 255);
        const int noise = noises[fv_random_int(random, 0, FV_COUNT_OF(noises) - 1)];
        paint(random, &image, base, noise, i % 9 ? 0 : fv_random_int(random, 2, 7));
    }
    return image;
}

fv_image fv_orb_test_mask(fv_random *random, int32_t width, int32_t height)
{
    static const int values[] = {0, 1, 77, 255};
    const fv_image image = fv_orb_test_blank(width, height);
    for (int32_t i = width * height / 500; i >= 0; i--)
        paint(random, &image, values[(i + 1) % 4], 0, 0);
    return image;
}

fv_orb_options fv_orb_test_defaults(void)
{
    fv_orb_options options;
    fv_orb_options_init(&options, sizeof options);
    return options;
}

/* The default half of the time. */
static void vary(fv_random *random, int32_t *option, int32_t low, int32_t high)
{
    if (fv_random_int(random, 0, 1)) *option = fv_random_int(random, low, high);
}

fv_orb_options fv_orb_test_options(fv_random *random)
{
    static const float scales[] = {1.2f, 1.2f, 1.2f, 1.01f, 1.1f, 1.5f, 1.9f, 2, 2.1f, 3.3f};
    fv_orb_options options = fv_orb_test_defaults();
    options.features = fv_random_int(random, 0, 150);
    options.scale_factor = scales[fv_random_int(random, 0, FV_COUNT_OF(scales) - 1)];
    options.score = fv_random_int(random, 0, 2) == 0;
    options.spread = fv_random_int(random, 0, 3) == 0;
    vary(random, &options.levels, 1, 10);
    vary(random, &options.edge_threshold, 0, 24);
    vary(random, &options.wta_k, 2, 4);
    vary(random, &options.patch_size, 2, fv_random_int(random, 0, 4) ? 40 : FV_ORB_MAX_PATCH);
    vary(random, &options.fast_threshold, 0, fv_random_int(random, 0, 1) ? 3 : 120);
    vary(random, &options.fallback_threshold, 0, 30);
    vary(random, &options.hard_cap, 0, 1);
    vary(random, &options.unbiased, 0, 1);
    vary(random, &options.keep_order, 0, 1);
    if (!options.spread && options.scale_factor < 1.6f) vary(random, &options.first_level, 0, 2);
    return options;
}

fv_orb *fv_orb_test_create(fv_context *context, const fv_orb_options *options)
{
    fv_error err;
    fv_orb *orb;
    FV_ASSERT_OK(fv_orb_create(context, options, &orb, &err));
    return orb;
}

fv_orb *fv_orb_test_reference(fv_context *context, const fv_orb_options *options)
{
    fv_orb *orb = fv_orb_test_create(context, options);
    orb->device = &fv_orb_reference;
    return orb;
}

fv_features *fv_orb_test_extract(fv_context *context, const fv_orb_options *options,
                                 const fv_image *image, const fv_image *mask)
{
    fv_error err;
    fv_orb *orb = fv_orb_test_create(context, options);
    fv_features *features = fv_features_create();
    FV_ASSERT_OK(fv_orb_extract(orb, image, mask, features, &err));
    fv_orb_free(orb);
    return features;
}

fv_feature_list fv_list_features(const fv_features *features)
{
    return (fv_feature_list){fv_features_count(features), fv_features_keypoints(features),
                             fv_features_descriptors(features)};
}

#define FEATURE_FORMAT "(%.9g, %.9g, size %.9g, angle %.9g, response %.9g, octave %d)"
#define FEATURE_FIELDS(f) (f)->x, (f)->y, (f)->size, (f)->angle, (f)->response, (f)->octave

void fv_check_same_features(fv_feature_list got, fv_feature_list want, const char *what)
{
    for (size_t i = 0; i < got.count && i < want.count; i++) {
        const fv_feature *a = &got.keypoints[i], *b = &want.keypoints[i];
        if (memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) != 0)
            FV_TEST_FAIL("%s: keypoint %zu of %zu is " FEATURE_FORMAT ", not " FEATURE_FORMAT
                         " of %zu",
                         what, i, got.count, FEATURE_FIELDS(a), FEATURE_FIELDS(b), want.count);
        if (!got.descriptors != !want.descriptors) FV_TEST_FAIL("%s: one has no descriptors", what);
        const size_t at = i * FV_ORB_DESCRIPTOR_BYTES;
        if (got.descriptors &&
            memcmp(got.descriptors + at, want.descriptors + at, FV_ORB_DESCRIPTOR_BYTES) != 0)
            FV_TEST_FAIL("%s: descriptor %zu differs, at " FEATURE_FORMAT, what, i,
                         FEATURE_FIELDS(a));
    }
    if (got.count != want.count)
        FV_TEST_FAIL("%s: %zu features, not %zu", what, got.count, want.count);
}

bool fv_are_same_features(fv_feature_list a, fv_feature_list b)
{
    return a.count && a.count == b.count &&
           !memcmp((const uint8_t *)a.keypoints, b.keypoints, a.count * sizeof *a.keypoints) &&
           !memcmp(a.descriptors, b.descriptors, a.count * FV_ORB_DESCRIPTOR_BYTES);
}
