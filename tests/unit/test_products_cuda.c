/* Matrix products and attention on the GPU, against their references. */
#include "core/arith.h"
#include "ops/cuda/launch.h"
#include "support/gpu_cases.h"
#include "support/product_cases.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static fv_context *open_gpu(void)
{
    setenv("FOVEAL_STANDIN_CAPABILITY", "75", 0);
    return fv_test_kept_cuda();
}

static int repeats(int on_standin)
{
    return fv_test_is_standin(open_gpu()) ? on_standin : 8 * on_standin;
}

static void need_tensor_cores(void)
{
    if (fv_cuda_describe(open_gpu()->cuda)->capability < FV_FIRST_WITH_MMA)
        fv_test_skip("this GPU has no mma.sync");
}

/* Small, or near one or two tiles. */
static int32_t side(fv_random *random, int32_t tile)
{
    const int32_t tiles = fv_random_int(random, 0, 4) / 2;
    const int32_t size =
        tiles ? tiles * tile + fv_random_int(random, -2, 3) : fv_random_int(random, 1, 9);
    return fv_random_int(random, 0, 2) ? size : (int32_t)fv_round_up(size, 4);
}

static fv_case draw_product(fv_random *random)
{
    const int32_t rows = side(random, 33), depth = side(random, 32);
    return fv_matmul_case(random, rows, depth, side(random, 33));
}

/* The first `count` operands, unless they are constants. */
static void make_halves(fv_case *test, int count)
{
    test->precision = FV_PRECISION_FLOAT16;
    for (int i = 0; i < count; i++)
        if (!test->inputs[i].constant) test->inputs[i].dtype = FV_FLOAT16;
}

static fv_case without_gaps(fv_case test)
{
    for (int i = 0; i < FV_CASE_OPERANDS; i++) test.inputs[i].gap = 0;
    return test;
}

static void products_match_in_float32(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(1);
    for (int i = 0; i < repeats(60); i++) {
        const fv_case test =
            i % 6 ? draw_product(&random) : without_gaps(fv_matmul_case(&random, 12, 36, 68));
        fv_case_check(open_gpu(), &test);
    }
}

static void either_operand_may_be_a_vector(void **state)
{
    (void)state;
    const fv_shape pairs[][2] = {{FV_SHAPE(36), FV_SHAPE(36)},
                                 {FV_SHAPE(36), FV_SHAPE(36, 68)},
                                 {FV_SHAPE(36), FV_SHAPE(2, 36, 8)},
                                 {FV_SHAPE(68, 36), FV_SHAPE(36)},
                                 {FV_SHAPE(2, 3, 8, 36), FV_SHAPE(36)}};
    for (size_t i = 0; i < 2 * FV_COUNT_OF(pairs); i++) {
        const fv_case test = {.op = FV_OP_MATMUL,
                              .inputs = {{FV_FLOAT32, pairs[i / 2][0], .gap = 4},
                                         {FV_FLOAT32, pairs[i / 2][1], .computed = i % 2}},
                              .output_gap = 4};
        fv_case_check(open_gpu(), &test);
    }
}

static void products_of_halves_take_the_tensor_cores(void **state)
{
    (void)state;
    need_tensor_cores();
    fv_random random = fv_random_seeded(2);
    for (int i = 0; i < repeats(20); i++) {
        fv_case test = draw_product(&random);
        fv_case_operand *in = test.inputs;
        in[FV_MATMUL_A].constant &= in[FV_MATMUL_B].computed;
        make_halves(&test, in[FV_MATMUL_B].computed ? 2 : 1);
        if (in[FV_MATMUL_RESIDUAL].dtype) in[FV_MATMUL_RESIDUAL].dtype = FV_FLOAT16;
        if (i % 4 == 0) test.output_dtype = FV_FLOAT32;
        test.tolerance = 4e-3;
        const char *name = fv_case_check(open_gpu(), &test);
        assert_true(strstr(name, "fv_conv_") || !strcmp(name, "fv_matmul_tensor"));
    }
}

static void a_float32_operand_is_not_rounded(void **state)
{
    (void)state;
    for (int is_layer = 0; is_layer < 2; is_layer++) {
        const fv_case test = {.op = FV_OP_MATMUL,
                              .inputs = {{FV_FLOAT32, FV_SHAPE(9, 24), .spread = 1e6f},
                                         {is_layer ? FV_FLOAT32 : FV_FLOAT16, FV_SHAPE(24, 7),
                                          .computed = !is_layer}},
                              .precision = FV_PRECISION_FLOAT16,
                              .output_dtype = FV_FLOAT32,
                              .tolerance = 1e-5};
        fv_case_check(open_gpu(), &test);
    }
}

/* With many heads, the warps of a block have no need to share out the keys. */
static fv_case draw_attention(fv_random *random, int32_t depth, int32_t value_depth, bool fills_gpu)
{
    fv_attention_attrs sizes = {.depth = depth, .value_depth = value_depth};
    sizes.queries = side(random, 33);
    sizes.keys = side(random, 64);
    sizes.batch = sizes.queries < 16 ? 2 : 1;
    sizes.heads = fv_random_int(random, 1, 2);
    if (fills_gpu) sizes.heads = fv_cuda_describe(open_gpu()->cuda)->multiprocessors / 2 + 1;
    return fv_attention_case(random, sizes);
}

static void attention_takes_any_depth_and_type(void **state)
{
    (void)state;
    fv_random random = fv_random_seeded(3);
    for (int i = 0; i < repeats(18); i++) {
        const int32_t depth = side(&random, 17);
        fv_case test = draw_attention(&random, depth, side(&random, 33), false);
        if (i % 3 == 1) test = without_gaps(draw_attention(&random, 36, 68, false));
        if (i % 3 == 0) make_halves(&test, 1 + i % 2);
        assert_string_equal(fv_case_check(open_gpu(), &test), "fv_attention_cores");
    }
}

static void attention_on_halves_takes_the_tensor_cores(void **state)
{
    (void)state;
    need_tensor_cores();
    static const int32_t depths[][2] = {{32, 32}, {8, 24},    {64, 64},
                                        {40, 16}, {128, 128}, {16, 72}};
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < repeats(12); i++) {
        const int32_t *pair = depths[i % FV_COUNT_OF(depths)];
        fv_case test = draw_attention(&random, pair[0], pair[1], i >= 6 && i < 10);
        make_halves(&test, 3);
        if (i % 5 == 0) test.output_dtype = FV_FLOAT32;
        assert_non_null(strstr(fv_case_check(open_gpu(), &test), "fv_attention_tensor"));
    }
}

static void masks_may_hide_whole_tiles_and_rows(void **state)
{
    (void)state;
    enum { KEYS = 70 };
    float mask[4][KEYS];
    for (int key = 0; key < KEYS; key++) {
        mask[0][key] = key < 66 ? -INFINITY : 0;
        mask[1][key] = key < 3 ? 0 : -FLT_MAX;
        mask[2][key] = -FLT_MAX;
        mask[3][key] = -INFINITY;
    }
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < 4; i++) {
        fv_case test = fv_attention_case(
            &random, (fv_attention_attrs){1, 2, 4, KEYS, 8, 8, .zeroes_masked_rows = i % 2});
        test.inputs[FV_ATTENTION_MASK] =
            (fv_case_operand){FV_FLOAT32, FV_SHAPE(4, KEYS), .data = mask};
        if (i / 2) make_halves(&test, 3);
        test.output_dtype = FV_FLOAT32;
        fv_case_check(open_gpu(), &test);
    }
}

FV_TEST_MAIN(cmocka_unit_test(products_match_in_float32),
             cmocka_unit_test(either_operand_may_be_a_vector),
             cmocka_unit_test(products_of_halves_take_the_tensor_cores),
             cmocka_unit_test(a_float32_operand_is_not_rounded),
             cmocka_unit_test(attention_takes_any_depth_and_type),
             cmocka_unit_test(attention_on_halves_takes_the_tensor_cores),
             cmocka_unit_test(masks_may_hide_whole_tiles_and_rows))
