/* BlazePose's masks, and the reading of the palm and face detectors. */
#include "core/arith.h"
#include "pose/blazepose/mask.h"
#include "pose/holistic/crop.h"
#include "pose/holistic/detections.h"
#include "support/support.h"

#include <foveal/segment.h>

#include <stdlib.h>

enum { SIDE = FV_BLAZE_CROP_SIDE };

static float logits[SIDE * SIDE];
static fv_blaze_mask mask;

static uint8_t *pixels_of_mask(int32_t width, int32_t height)
{
    const size_t count = fv_blaze_mask_runs(&mask, width, height, NULL, NULL, 0);
    uint32_t *runs = fv_test_buffer(count * sizeof *runs);
    assert_int_equal(fv_blaze_mask_runs(&mask, width, height, NULL, runs, count), count);
    for (size_t i = 1; i < count; i++) assert_true(runs[i] > 0);
    uint8_t *pixels = malloc((size_t)width * height);
    assert_int_equal(fv_runs_to_pixels(runs, count, width, height, pixels, NULL), FV_OK);
    fv_test_buffer_free(runs, count * sizeof *runs);
    return pixels;
}

/* Off the crop's centre, so that a wrong turn or mirror moves it. */
static void a_ring_in_any_crop_is_that_ring_in_the_frame(void **state)
{
    (void)state;
    const fv_point centre = {150, 110};
    const float middle = 65, half_width = 30;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int x = i % SIDE, y = i / SIDE;
        const float radius = fv_point_distance((fv_point){(float)x, (float)y}, centre);
        logits[i] = half_width - fabsf(radius - middle);
    }
    fv_random random = fv_random_seeded(1);
    for (int trial = 0; trial < 60; trial++) {
        const int32_t width = fv_random_int(&random, 1, 200),
                      height = fv_random_int(&random, 1, 200);
        const float angle = (float)fv_random_int(&random, 0, 628) / 100;
        const fv_crop crop = {
            {(float)fv_random_int(&random, -50, 250), (float)fv_random_int(&random, -50, 250)},
            {sinf(angle), cosf(angle)},
            (float)fv_random_int(&random, 20, 1500)};
        fv_affine map = fv_crop_map(&crop, SIDE);
        if (trial % 2) map = (fv_affine){map.xy, map.xx, map.x0, map.yy, map.yx, map.y0};
        fv_blaze_keep_mask(&mask, &map, logits);
        uint8_t *pixels = pixels_of_mask(width, height);
        for (int32_t i = 0; i < width * height; i++) {
            const int32_t x = i % width, y = i / width;
            const float radius =
                fv_point_distance((fv_point){(float)x, (float)y}, fv_point_map(&map, centre));
            const float depth = half_width - fabsf(radius * SIDE / crop.side - middle);
            if (fabsf(depth) > 0.1f && pixels[i] != (depth > 0))
                FV_TEST_FAIL("trial %d: pixel %d, %d at a depth of %g", trial, x, y, depth);
        }
        free(pixels);
    }
}

/* Far more runs than a person has. Each pixel of the frame is one of the crop. */
static void every_speck_of_noise_is_kept(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < SIDE * SIDE; i++)
        logits[i] = i % SIDE > 150 || fv_random_int(&random, 0, 1) ? 1 : -1;
    fv_blaze_keep_mask(&mask, &(fv_affine){.xx = 1, .yy = 1}, logits);
    uint8_t *pixels = pixels_of_mask(SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) assert_int_equal(pixels[i], logits[i] > 0);
    free(pixels);
}

static void noise_and_senseless_crops_still_give_whole_masks(void **state)
{
    (void)state;
    static const float values[] = {NAN, INFINITY, -INFINITY, 1e30f, -1, 1, 0};
    static const float sides[] = {0, 1e-30f, 3, 64, 1e9f, 1e38f, INFINITY, NAN};
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < SIDE * SIDE; i++)
        logits[i] = values[fv_random_int(&random, 0, FV_COUNT_OF(values) - 1)];
    for (size_t i = 0; i < FV_COUNT_OF(sides); i++) {
        const fv_affine map = fv_crop_map(&(fv_crop){{20, 20}, FV_UPRIGHT, sides[i]}, SIDE);
        fv_blaze_keep_mask(&mask, &map, logits);
        free(pixels_of_mask(37, 41));
    }
}

enum { FACE_ANCHORS = 896, FACE_VALUES = 16 };
static float boxes[FACE_ANCHORS][FACE_VALUES];

static size_t read_faces(fv_detection faces[FV_MAX_DETECTIONS])
{
    const fv_blaze_network detector = {.role = FV_BLAZE_FACE_DETECTOR, .fetch_count = 2};
    const fv_blaze_results results = {.fetches = {boxes[0], logits}};
    return fv_read_detections(&detector, &results, 0, &(fv_affine){.xx = 2, .yy = 2}, 0.5f, faces);
}

static void anchors_that_overlap_are_averaged_by_score(void **state)
{
    (void)state;
    for (int i = 0; i < FACE_ANCHORS; i++) {
        logits[i] = -0.01f;
        boxes[i][2] = boxes[i][3] = 40;
    }
    logits[0] = logf(0.9f / 0.1f); /* at 4, 4 */
    logits[2] = logf(0.6f / 0.4f); /* at 12, 4 */
    logits[FACE_ANCHORS - 1] = 5;  /* at 120, 120 */
    fv_detection faces[FV_MAX_DETECTIONS];
    assert_int_equal(read_faces(faces), 2);
    assert_float_equal(faces[0].centre.y, 240, 1e-3);
    assert_float_equal(faces[1].score, 0.9, 1e-5);
    assert_float_equal(faces[1].centre.x, 2 * (0.9 * 4 + 0.6 * 12) / 1.5, 1e-3);
    assert_float_equal(faces[1].side, 80, 1e-3);
}

static void boxes_that_are_not_numbers_end_at_the_limit(void **state)
{
    (void)state;
    for (int i = 0; i < FACE_ANCHORS; i++) {
        logits[i] = i % 2 ? NAN : INFINITY;
        boxes[i][2] = NAN;
    }
    fv_detection faces[FV_MAX_DETECTIONS];
    assert_int_equal(read_faces(faces), FV_MAX_DETECTIONS);
}

FV_TEST_MAIN(cmocka_unit_test(a_ring_in_any_crop_is_that_ring_in_the_frame),
             cmocka_unit_test(every_speck_of_noise_is_kept),
             cmocka_unit_test(noise_and_senseless_crops_still_give_whole_masks),
             cmocka_unit_test(anchors_that_overlap_are_averaged_by_score),
             cmocka_unit_test(boxes_that_are_not_numbers_end_at_the_limit))
