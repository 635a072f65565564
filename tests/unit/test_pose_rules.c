/* BlazePose's geometry, and its rules for who is a person. */
#include "core/arith.h"
#include "pose/blazepose/choose.h"
#include "pose/blazepose/search.h"
#include "pose/options.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const fv_frame frame = {.width = 1000, .height = 1000};

static bool holds(const fv_affine *tile, double x, double y, double reach)
{
    const double side = tile->xx * FV_BLAZE_TILE_SIDE + 1e-6;
    return x >= tile->x0 - 1e-6 && x + reach <= tile->x0 + side && y >= tile->y0 - 1e-6 &&
           y + reach <= tile->y0 + side;
}

static void anything_under_a_third_of_a_tile_lies_whole_in_one(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    fv_affine *tiles = fv_test_buffer(FV_BLAZE_MAX_TILES * sizeof *tiles);
    for (int round = 0; round < 2000; round++) {
        const int32_t width = fv_random_int(&random, 1, 2 << round % 15);
        const int32_t height = round % 7 ? fv_random_int(&random, 1, 2 << round % 13) : width;
        const int levels = fv_random_int(&random, 0, FV_POSE_MAX_TILE_LEVELS);
        const size_t count = fv_blaze_lay_tiles(width, height, levels, tiles);
        assert_true(holds(tiles, 0, 0, 0) && holds(tiles, width, height, 0));

        const double scale = tiles[count - 1].xx;
        const double reach = fmin(scale * FV_BLAZE_TILE_SIDE * 0.33, (double)fv_min(width, height));
        const double x = fv_random_float(&random, 0, 1) * (width - reach);
        const double y = fv_random_float(&random, 0, 1) * (height - reach);
        bool held = false;
        for (size_t i = 0; i < count; i++)
            held |= tiles[i].xx == scale && holds(&tiles[i], x, y, reach);
        if (!held) FV_TEST_FAIL("%dx%d, %d levels: none holds %g, %g", width, height, levels, x, y);
    }
    fv_test_buffer_free(tiles, FV_BLAZE_MAX_TILES * sizeof *tiles);
}

static void a_crop_is_upright_and_two_and_a_half_radii_wide(void **state)
{
    (void)state;
    /* Lying with the head to the right, so the crop's left is the frame's top. */
    const fv_blaze_person person = {.lead = {.hips = {300, 200}, .top = {400, 200}}};
    const fv_affine map = fv_blaze_next_crop(&person);
    const fv_point crop[] = {{128, 128}, {128, 0}, {0, 128}};
    const fv_point want[] = {{300, 200}, {425, 200}, {300, 75}};
    for (size_t i = 0; i < FV_COUNT_OF(crop); i++)
        assert_true(fv_point_distance(fv_point_map(&map, crop[i]), want[i]) < 1e-3f);
}

static void snapping_moves_a_crop_little_and_mostly_hides_a_tiny_difference(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    int same = 0;
    for (int round = 0; round < 1000; round++) {
        const float radius = exp2f(fv_random_float(&random, 3, 12));
        const fv_point hips = {fv_random_float(&random, -99, 999),
                               fv_random_float(&random, -99, 999)};
        fv_blaze_person one = {.lead = {hips, {hips.x, hips.y - radius}}}, other = one;
        other.lead.hips.x += radius / 1000;
        fv_blaze_snap(&one);
        fv_blaze_snap(&other);
        assert_true(fv_point_distance(one.lead.hips, hips) < radius / 22);
        same += fv_point_distance(one.lead.hips, other.lead.hips) == 0;
    }
    assert_true(same > 950);
}

/* Someone who faces the camera, and so looks the same in a mirror. */
static fv_blaze_body facing_body(float peak)
{
    const char *const *names = fv_skeleton_describe(FV_SKELETON_BLAZEPOSE33)->part_names;
    fv_blaze_body body = {.presence = 1};
    for (int part = 0; part < FV_BLAZE_PARTS; part++) {
        int twin = 0;
        while (strcmp(names[twin] + 1, names[part] + 1) != 0) twin++;
        const float side = names[part][0] == 'L' ? 1 : names[part][0] == 'R' ? -1 : 0;
        body.landmarks[part] =
            (fv_blaze_landmark){{128 + side * (float)(twin + 4), 40 + 6 * (float)twin}, 1, peak};
    }
    body.landmarks[FV_BLAZE_NEXT_HIPS].at = (fv_point){128, 128};
    body.landmarks[FV_BLAZE_NEXT_TOP].at = (fv_point){128, 25.6f};
    return body;
}

static fv_blaze_person seen_once(float x, float y, float radius, float peak)
{
    fv_blaze_person person = {.lead = {{x, y}, {x, y - radius}, .detector_score = 0.9f}};
    const fv_blaze_body body = facing_body(peak);
    fv_blaze_add_look(&person, &body, &frame);
    person.face = person.parts[0].at;
    return person;
}

static void the_look_in_the_mirror_swaps_left_and_right_back(void **state)
{
    (void)state;
    const fv_blaze_person first = seen_once(500, 500, 200, 0.7f);
    fv_blaze_person second = first;
    assert_true(fv_blaze_next_crop(&second).xx < 0);
    const fv_blaze_body body = facing_body(0.9f);
    fv_blaze_add_look(&second, &body, &frame);
    assert_true(second.movement < 1e-4f);
    assert_float_equal(second.clarity, 0.8, 1e-5);
    for (int part = 0; part < FV_BLAZE_PARTS; part++)
        assert_true(fv_point_distance(first.parts[part].at, second.parts[part].at) < 0.01f);
}

static void looks_that_agree_are_averaged_and_otherwise_the_clearer_stands(void **state)
{
    (void)state;
    const float shifts[] = {4, 60, 60}, peaks[] = {0.7f, 0.6f, 0.8f}, moves[] = {2, 0, 60};
    for (size_t i = 0; i < FV_COUNT_OF(shifts); i++) {
        fv_blaze_person person = seen_once(500, 500, 102.4f, 0.7f); /* at the crop's own scale */
        const float before = person.parts[0].at.y;
        fv_blaze_body body = facing_body(peaks[i]);
        body.landmarks[0].at.y += shifts[i];
        fv_blaze_add_look(&person, &body, &frame);
        assert_float_equal(person.parts[0].at.y - before, moves[i], 0.01);
    }
}

static void what_is_not_a_number_is_not_a_person(void **state)
{
    (void)state;
    for (int row = 0; row < FV_BLAZE_LANDMARKS; row++) {
        fv_blaze_person person = seen_once(500, 500, 200, 0.9f);
        fv_blaze_body body = facing_body(0.9f);
        body.landmarks[row].at.x = row % 2 ? NAN : INFINITY;
        fv_blaze_add_look(&person, &body, &frame);
        assert_false(fv_blaze_is_present(&person));
    }
    const fv_blaze_person point = seen_once(500, 500, 0, 0.9f);
    assert_false(fv_blaze_is_present(&point));
}

static void only_a_clear_body_in_the_frame_convinces(void **state)
{
    (void)state;
    const fv_blaze_person clear = seen_once(500, 500, 200, 0.55f);
    const fv_blaze_person vague = seen_once(500, 500, 200, 0.4f);
    const fv_blaze_person half_out = seen_once(500, 1000, 200, 0.55f);
    const fv_blaze_person outside = seen_once(500, 2000, 200, 0.9f);
    const fv_blaze_person faint = seen_once(500, 500, 200, 0.46f);
    const fv_blaze_person faint_close_up = seen_once(500, 500, 450, 0.46f);
    fv_blaze_person strayed = clear;
    strayed.face.x += 100;
    assert_true(fv_blaze_is_convincing(&clear) && fv_blaze_is_convincing(&half_out));
    assert_true(fv_blaze_is_convincing(&faint));
    assert_false(fv_blaze_is_convincing(&faint_close_up));
    assert_false(fv_blaze_is_convincing(&vague));
    assert_false(fv_blaze_is_convincing(&outside));
    assert_false(fv_blaze_is_convincing(&strayed));
}

static void repeats_and_fragments_go_but_neighbours_and_children_stay(void **state)
{
    (void)state;
    const struct {
        fv_blaze_person other;
        size_t people;
    } cases[] = {{seen_once(505, 505, 290, 0.7f), 1},  /* the same again */
                 {seen_once(620, 500, 300, 0.55f), 2}, /* shoulder to shoulder */
                 {seen_once(500, 650, 80, 0.55f), 1},  /* a knee taken for a person */
                 {seen_once(500, 650, 80, 0.75f), 2},  /* a child in front */
                 {seen_once(900, 650, 80, 0.55f), 2}}; /* someone far off */
    fv_blaze_group *group = malloc(sizeof *group);
    assert_non_null(group);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        group->count = 2;
        group->people[0] = cases[i].other;
        group->people[1] = seen_once(500, 500, 300, 0.8f);
        fv_blaze_sort(group, fv_blaze_score);
        fv_blaze_drop_repeats(group);
        fv_blaze_drop_fragments(group);
        if (group->count != cases[i].people) FV_TEST_FAIL("case %zu: %zu people", i, group->count);
        assert_float_equal(group->people[0].clarity, 0.8, 1e-5);
    }
    free(group);
}

FV_TEST_MAIN(cmocka_unit_test(anything_under_a_third_of_a_tile_lies_whole_in_one),
             cmocka_unit_test(a_crop_is_upright_and_two_and_a_half_radii_wide),
             cmocka_unit_test(snapping_moves_a_crop_little_and_mostly_hides_a_tiny_difference),
             cmocka_unit_test(the_look_in_the_mirror_swaps_left_and_right_back),
             cmocka_unit_test(looks_that_agree_are_averaged_and_otherwise_the_clearer_stands),
             cmocka_unit_test(what_is_not_a_number_is_not_a_person),
             cmocka_unit_test(only_a_clear_body_in_the_frame_convinces),
             cmocka_unit_test(repeats_and_fragments_go_but_neighbours_and_children_stay))
