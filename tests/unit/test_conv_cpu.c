/* Every way to convolve on the CPU, against the reference. */
#include "ops/conv/cpu/variants.h"
#include "support/cpu_cases.h"
#include "support/product_cases.h"

#include <string.h>

static const fv_window same = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};

static void check(fv_random *random, fv_layer l, fv_plan_fn *plan)
{
    fv_case test = fv_layer_case(random, l);
    test.plan = plan;
    test.inputs[FV_CONV_FILTER].computed = !fv_random_int(random, 0, 3);
    if (!test.inputs[FV_CONV_SLOPES].dtype && fv_random_int(random, 0, 1))
        test.attrs.conv.activation = fv_random_epilogue(random);
    fv_case_check_on_cpus(&test);
}

static void pointwise_has_every_tail_of_channels_and_pixels(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int64_t out = 1; out <= 150; out += out < 70 ? 1 : 7)
        check(&random, (fv_layer){1, 1, 1 + out % 31, 1, 1 + out % 11, out, {1, 1}, same}, NULL);
}

static void direct_takes_any_window_and_groups(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < 80; i++) {
        fv_layer l = fv_random_layer(&random, 8, 9, 36, 4);
        if (i % 5 == 0) l.out = 1 + i % 2; /* single columns */
        if (i % 4 == 0) l.groups = fv_random_int(&random, 2, 3);
        check(&random, l, fv_conv_plan_direct);
    }
}

static void direct_points_at_taps_and_at_rows_of_them(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(12);
    int pointed = 0;
    for (int i = 0; i < 40; i++) {
        fv_layer l = fv_random_layer(&random, 9, 1, 30, 5);
        l.in = i % 2 ? fv_random_int(&random, 16, 70) : fv_random_int(&random, 3, 15);
        if (i % 2 == 0) l.window.dilations[1] = 1;
        if (i % 8 == 1) l.groups = 2;
        fv_case test = fv_layer_case(&random, l);
        if (i % 4) test.inputs[FV_CONV_X].gap = 0;
        test.plan = fv_conv_plan_direct;
        pointed += !strcmp(fv_case_check_on_cpus(&test), "indirect");
    }
    assert_in_range(pointed, 12, 40);
}

static void direct_joins_narrow_groups(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(8);
    for (int i = 0; i < 24; i++) {
        fv_layer l = fv_random_layer(&random, 6, 4, 5, 3);
        l.groups = fv_random_int(&random, 2, 12);
        check(&random, l, fv_conv_plan_direct);
    }
}

static void direct_skips_taps_that_are_off_the_image(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(9);
    for (int32_t i = 0; i < 12; i++) {
        const fv_window wide = {
            {1 + i % 2, 1 + i / 2 % 2}, {3 + i, 4 + i / 2}, FV_PAD_SAME_UPPER, {{0}}};
        const fv_layer l = {1 + i % 2, 4,      5,   1 + i / 8, i == 3 ? 1040 : 64 + i,
                            1 + 3 * i, {3, 3}, wide};
        check(&random, l, fv_conv_plan_direct);
    }
}

static void direct_cuts_up_long_patches_and_large_images(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(3);
    const fv_layer layers[] = {
        {1, 3, 5, 1, 601, 70, {1, 1}, same},  {1, 3, 5, 1, 70, 18, {7, 7}, same},
        {1, 2, 2, 1, 1100, 70, {1, 1}, same}, {1, 1, 9, 1, 400, 20, {1, 3}, same},
        {1, 1, 7, 1, 1030, 3, {1, 2}, same},  {2, 30, 33, 1, 3, 9, {3, 3}, same},
        {2, 31, 33, 1, 8, 20, {1, 1}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++) check(&random, layers[i], fv_conv_plan_direct);
}

static void depthwise_takes_any_window(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < 120; i++) {
        fv_layer l = fv_random_layer(&random, 12, 1, 1, 6);
        l.groups = i % 3 ? fv_random_int(&random, 1, 50) : 8 * fv_random_int(&random, 1, 4);
        if (i % 4) { /* the windows with kernels of their own */
            l.taps[0] = l.taps[1] = 3 + 2 * fv_random_int(&random, 0, 2);
            l.window.strides[0] = l.window.strides[1] = fv_random_int(&random, 1, 2);
            l.window.dilations[0] = l.window.dilations[1] = i % 4 == 1 ? 2 + i % 3 : 1;
            l.height = 1 + l.height / 2;
            l.width = fv_random_int(&random, 1, 30);
        }
        if (i % 5 == 1) l.taps[1] = i == 1 ? 47 : i == 6 ? 48 : 1 + i / 5; /* and those in pieces */
        if (i % 5 == 1) l.window.padding = FV_PAD_SAME_UPPER;
        check(&random, l, fv_conv_plan_depthwise);
    }
}

static void winograd_has_every_tail_and_padding_and_can_pool(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < 60; i++) {
        fv_layer l =
            i % 2 ? fv_random_layer(&random, 14, 20, 10, 1) : fv_random_layer(&random, 9, 5, 80, 1);
        const bool pools = i % 3 == 0;
        l.taps[0] = l.taps[1] = i % 5 ? 3 : 7;
        for (int axis = 0; axis < 2; axis++) l.window.strides[axis] = l.window.dilations[axis] = 1;
        if (pools) l.height += l.height % 2, l.width += l.width % 2;
        fv_case test = fv_layer_case(&random, l);
        test.attrs.conv.max_pool = pools;
        test.plan = fv_conv_plan_winograd;
        if (l.taps[0] == 7) test.tolerance = 3e-5;
        fv_case_check_on_cpus(&test);
    }
}

static void winograd_cuts_up_large_images_and_filters(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(6);
    const fv_layer layers[] = {{2, 50, 61, 1, 2, 3, {3, 3}, same},
                               {1, 31, 25, 1, 3, 2, {7, 7}, same},
                               {1, 4, 5, 1, 256, 130, {3, 3}, same},
                               {1, 3, 7, 1, 190, 175, {3, 3}, same},
                               {1, 21, 30, 1, 2, 140, {3, 3}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++)
        check(&random, layers[i], fv_conv_plan_winograd);
}

static void winograd_joins_groups_into_bands(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(8);
    const fv_layer layers[] = {
        {2, 9, 14, 8, 2, 2, {3, 3}, same},  {1, 19, 18, 20, 4, 4, {3, 3}, same},
        {1, 6, 7, 10, 8, 8, {3, 3}, same},  {1, 5, 4, 2, 8, 8, {7, 7}, same},
        {1, 5, 6, 3, 32, 32, {3, 3}, same}, {1, 2, 3, 2, 128, 128, {3, 3}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++)
        check(&random, layers[i], fv_conv_plan_winograd);
}

static void winograd_takes_other_groups_one_by_one(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(10);
    const fv_layer layers[] = {{2, 9, 6, 3, 9, 20, {3, 3}, same},
                               {1, 6, 7, 2, 24, 8, {3, 3}, same},
                               {1, 4, 6, 2, 10, 70, {3, 3}, same},
                               {1, 5, 4, 5, 8, 11, {7, 7}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++)
        check(&random, layers[i], fv_conv_plan_winograd);
}

/* With many threads and few tiles. One thread takes the other way, and must give the same bytes. */
static void winograd_runs_a_stage_at_a_time(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(11);
    const fv_layer layers[] = {{1, 6, 8, 1, 200, 170, {3, 3}, same},
                               {1, 10, 12, 1, 70, 100, {3, 3}, same},
                               {2, 4, 4, 1, 50, 60, {7, 7}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++) {
        fv_case test = fv_layer_case(&random, layers[i]);
        test.attrs.conv.max_pool = i == 1;
        test.plan = fv_conv_plan_winograd;
        test.seed = 5; /* which takes seven threads */
        if (layers[i].taps[0] == 7) test.tolerance = 3e-5;
        assert_string_equal(fv_case_check_on_cpus(&test), "winograd in stages");
    }
}

static void assert_chosen(fv_layer l, const char *name)
{
    fv_random random = fv_random_seeded(7);
    const fv_case test = fv_layer_case(&random, l);
    assert_int_equal(strncmp(fv_case_check_on_cpus(&test), name, strlen(name)), 0);
}

static void each_shape_gets_its_variant(void **state)
{
    (void)state;
    assert_chosen((fv_layer){1, 16, 16, 1, 16, 16, {3, 3}, same}, "winograd");
    assert_chosen((fv_layer){1, 16, 16, 4, 4, 4, {3, 3}, same}, "winograd");
    assert_chosen((fv_layer){1, 12, 12, 2, 12, 12, {3, 3}, same}, "winograd");
    assert_chosen((fv_layer){1, 6, 6, 1, 8, 8, {7, 7}, same}, "winograd");
    assert_chosen((fv_layer){1, 16, 16, 1, 3, 16, {3, 3}, same}, "direct");
    assert_chosen((fv_layer){1, 2, 2, 1, 16, 16, {3, 3}, same}, "indirect");
    assert_chosen((fv_layer){1, 2, 2, 1, 64, 16, {3, 3}, same}, "runs");
    assert_chosen((fv_layer){1, 16, 16, 1, 16, 16, {1, 1}, same}, "pointwise");
    assert_chosen((fv_layer){1, 16, 16, 16, 1, 1, {3, 3}, same}, "depthwise");
    assert_chosen((fv_layer){1, 16, 16, 4, 1, 2, {3, 3}, same}, "direct");
}

FV_TEST_MAIN(cmocka_unit_test(pointwise_has_every_tail_of_channels_and_pixels),
             cmocka_unit_test(direct_takes_any_window_and_groups),
             cmocka_unit_test(direct_points_at_taps_and_at_rows_of_them),
             cmocka_unit_test(direct_joins_narrow_groups),
             cmocka_unit_test(direct_skips_taps_that_are_off_the_image),
             cmocka_unit_test(direct_cuts_up_long_patches_and_large_images),
             cmocka_unit_test(depthwise_takes_any_window),
             cmocka_unit_test(winograd_has_every_tail_and_padding_and_can_pool),
             cmocka_unit_test(winograd_cuts_up_large_images_and_filters),
             cmocka_unit_test(winograd_joins_groups_into_bands),
             cmocka_unit_test(winograd_takes_other_groups_one_by_one),
             cmocka_unit_test(winograd_runs_a_stage_at_a_time),
             cmocka_unit_test(each_shape_gets_its_variant))
