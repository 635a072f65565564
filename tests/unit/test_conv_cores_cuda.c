/* Every way to convolve on CUDA cores, against the reference. */
#include "core/arith.h"
#include "ops/conv/cuda/cores.h"
#include "ops/conv/cuda/winograd.h"
#include "support/gpu_cases.h"
#include "support/product_cases.h"

#include <string.h>

static const fv_window same = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};

static const char *check(fv_random *random, fv_layer layer, const char *variant)
{
    fv_case test = fv_layer_case(random, layer);
    if (!test.inputs[FV_CONV_SLOPES].dtype) test.attrs.conv.activation = fv_random_epilogue(random);
    test.inputs[FV_CONV_FILTER].computed = !fv_random_int(random, 0, 2);
    test.plan = variant ? fv_force_cores_variant(variant) : fv_conv_plan_cuda_cores;
    return fv_case_check_on_gpu(&test);
}

static void check_on_every_tile(fv_random *random, fv_layer layer)
{
    for (int i = 0; i < fv_cores_variant_count(); i++)
        if (strstr(fv_cores_variant_name(i), "product"))
            check(random, layer, fv_cores_variant_name(i));
}

static void products_take_any_window_and_groups(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < 12; i++) {
        fv_layer layer = fv_random_layer(&random, 6, 9, 20, 3);
        if (i % 3 == 0) layer.groups = fv_random_int(&random, 2, 3);
        if (i % 2 == 0) layer.in = fv_round_up(layer.in, 4);
        if (i % 4 < 2) layer.out = fv_round_up(layer.out, 4);
        check_on_every_tile(&random, layer);
    }
}

static void products_span_several_tiles_and_steps(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(2);
    check_on_every_tile(&random, (fv_layer){3, 5, 9, 1, 4, 132, {1, 1}, same});
    check_on_every_tile(&random, (fv_layer){1, 3, 4, 1, 44, 9, {3, 3}, same});
    check_on_every_tile(&random, (fv_layer){1, 1, 2, 2, 257, 37, {1, 1}, same});
}

static void depthwise_squares_have_every_tail_and_padding(void **state)
{
    (void)state;
    const struct {
        const char *name;
        int32_t taps;
    } variants[] = {
        {"depthwise_3x3", 3},        {"depthwise_5x5", 5},        {"depthwise_7x7", 7},
        {"depthwise_3x3_strips", 3}, {"depthwise_5x5_strips", 5}, {"depthwise_7x7_strips", 7},
    };
    fv_random random = fv_random_seeded(3);
    for (size_t v = 0; v < FV_COUNT_OF(variants); v++)
        for (int64_t width = 1; width <= 10; width++) {
            fv_layer layer = fv_random_layer(&random, 4, 1, 1, 1);
            layer.width = width;
            layer.groups = 4 * fv_random_int(&random, 1, width % 3 ? 6 : 40);
            layer.taps[0] = layer.taps[1] = variants[v].taps;
            if (strstr(variants[v].name, "strips"))
                layer.window.strides[1] = layer.window.dilations[1] = 1;
            check(&random, layer, variants[v].name);
        }
}

static void depthwise_takes_any_window_and_multiplier(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < 40; i++) {
        fv_layer layer = fv_random_layer(&random, 6, 1, i % 2 ? 3 : 1, 6);
        layer.groups = i % 2 ? fv_random_int(&random, 1, 21) : 4 * fv_random_int(&random, 1, 6);
        assert_non_null(strstr(check(&random, layer, NULL), "depthwise"));
    }
}

/* With room for a few tiles, so that most cases take several passes. */
static fv_status plan_winograd(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                               fv_error *err)
{
    return fv_winograd_plan_cuda(planner, call, 24 << 10, kernel, err);
}

static void winograd_has_every_tail_and_padding_and_can_pool(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(6);
    for (int i = 0; i < 12; i++) {
        fv_layer layer = fv_random_layer(&random, 9, 9, 20, 3);
        layer.taps[0] = layer.taps[1] = i % 3 ? 3 : 7;
        layer.window = same;
        if (i % 2) {
            layer.height = fv_round_up(layer.height, 2);
            layer.width = fv_round_up(layer.width, 2);
            layer.in = fv_round_up(layer.in, 4);
        } else if (i % 4) {
            layer.window.padding = FV_PAD_EXPLICIT;
            layer.window.pads[0][1] = layer.window.pads[1][0] = (int32_t)layer.taps[0];
        }
        fv_case test = fv_layer_case(&random, layer);
        if (!test.inputs[FV_CONV_SLOPES].dtype)
            test.attrs.conv.activation = fv_random_epilogue(&random);
        test.attrs.conv.max_pool = i % 2;
        test.tolerance = 1e-4; /* of a result that may be clipped, while its rounding is not */
        test.plan = plan_winograd;
        fv_case_check(fv_test_kept_cuda(), &test);
    }
}

static void both_families_report_an_overflow(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(5);
    for (int64_t groups = 1; groups <= 8; groups += 7) {
        fv_case test =
            fv_layer_case(&random, (fv_layer){1, 4, 4, groups, 8 / groups, 1, {3, 3}, same});
        test.attrs.conv.activation.kind = FV_ACT_NONE;
        test.inputs[FV_CONV_SLOPES].dtype = FV_DTYPE_NONE;
        test.inputs[FV_CONV_FILTER].spread = 1e6f;
        test.precision = FV_PRECISION_FLOAT16;
        test.overflows = true;
        test.plan = fv_conv_plan_cuda_cores;
        fv_case_check(fv_test_kept_cuda(), &test);
    }
}

FV_TEST_MAIN(cmocka_unit_test(products_take_any_window_and_groups),
             cmocka_unit_test(products_span_several_tiles_and_steps),
             cmocka_unit_test(depthwise_squares_have_every_tail_and_padding),
             cmocka_unit_test(depthwise_takes_any_window_and_multiplier),
             cmocka_unit_test(winograd_has_every_tail_and_padding_and_can_pool),
             cmocka_unit_test(both_families_report_an_overflow))
