/* Every tensor-core kernel and tile against the reference. The stand-in driver runs all but
 * Hopper's, with the matrix instructions spelt out. */
#include "core/arith.h"
#include "ops/conv/cuda/tensor.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

/* The harness takes a bare function, so the tile under test waits here. */
static fv_conv_tile forced_tile;

static fv_context *open_gpu(void)
{
    setenv("FOVEAL_STANDIN_CAPABILITY", "75", 0);
    fv_context *context = fv_test_cuda();
    if (fv_cuda_describe(context->cuda)->capability >= 75) return context;
    fv_context_free(context);
    fv_test_skip("this GPU has no mma.sync");
}

static bool is_standin(const fv_context *context)
{
    return strstr(fv_cuda_describe(context->cuda)->name, "tand-in");
}

/* With two multiprocessors, blocks go round their rings and take several tiles of a small shape. */
static fv_conv_problem small_card_problem(const fv_context *context, const fv_call *call)
{
    fv_conv_problem problem = fv_conv_problem_of(context->cuda, call);
    problem.card.multiprocessors = 2;
    return problem;
}

static fv_status plan_forced(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                             fv_error *err)
{
    const fv_conv_problem problem = small_card_problem(planner->context, call);
    return fv_conv_plan_tile(planner, call, &problem, &forced_tile, kernel, err);
}

static fv_case plain_case(fv_shape x, int64_t outputs, int32_t taps)
{
    const int32_t pad = taps / 2;
    return (fv_case){
        .op = FV_OP_CONV,
        .precision = FV_PRECISION_FLOAT16,
        .attrs.conv = {.window = {{1, 1}, {1, 1}, FV_PAD_EXPLICIT, {{pad, pad}, {pad, pad}}},
                       .groups = 1},
        .inputs = {{FV_FLOAT16, x}, {FV_FLOAT32, FV_SHAPE(outputs, taps, taps, x.dims[3])}},
    };
}

/* False if the window does not fit the picture. */
static bool problem_of_case(const fv_context *context, const fv_case *test,
                            fv_conv_problem *problem)
{
    fv_view inputs[FV_CONV_OPERANDS] = {0}, output = {0};
    for (int i = FV_CONV_X; i <= FV_CONV_FILTER; i++)
        inputs[i] = fv_view_dense(test->inputs[i].dtype, &test->inputs[i].shape, NULL);
    const fv_call call = {FV_OP_CONV, &test->attrs, inputs, FV_CONV_OPERANDS, &output};
    if (fv_call_infer(&call, NULL) != FV_OK || !fv_shape_elements(&output.shape)) return false;
    *problem = small_card_problem(context, &call);
    return true;
}

static bool is_listed(const fv_conv_problem *problem, const fv_conv_tile *tile)
{
    fv_conv_tile tiles[FV_CONV_MAX_TILES];
    for (int i = fv_conv_list_tiles(problem, tiles) - 1; i >= 0; i--)
        if (fv_conv_same_tile(&tiles[i], tile)) return true;
    return false;
}

static bool one_in(fv_random *random, int32_t n)
{
    return fv_random_int(random, 1, n) == 1;
}

static void draw_filter(fv_random *random, fv_case *test, int64_t outputs, int64_t depth)
{
    static const int32_t sides[] = {1, 1, 1, 2, 3, 3, 3, 3, 5, 7};
    fv_conv_attrs *attrs = &test->attrs.conv;
    int32_t taps[2];
    for (int axis = 0; axis < 2; axis++) {
        taps[axis] = axis && !one_in(random, 4)
                         ? taps[0]
                         : sides[fv_random_int(random, 0, FV_COUNT_OF(sides) - 1)];
        attrs->window.strides[axis] = one_in(random, 3) ? fv_random_int(random, 2, 3) : 1;
        attrs->window.dilations[axis] = one_in(random, 6) ? 2 : 1;
        for (int side = 0; side < 2; side++)
            attrs->window.pads[axis][side] =
                one_in(random, 6) ? fv_random_int(random, 0, 3) : taps[axis] / 2;
    }
    const fv_shape shapes[] = {[FV_FILTER_OHWI] = FV_SHAPE(outputs, taps[0], taps[1], depth),
                               [FV_FILTER_OIHW] = FV_SHAPE(outputs, depth, taps[0], taps[1]),
                               [FV_FILTER_HWIO] = FV_SHAPE(taps[0], taps[1], depth, outputs)};
    attrs->layout = (fv_filter_layout)fv_random_int(random, 0, 2);
    test->inputs[FV_CONV_FILTER].shape = shapes[attrs->layout];
    /* Sums of about 1, so that a lost bias or residual shows. */
    test->inputs[FV_CONV_FILTER].spread = 3.0f / sqrtf((float)(taps[0] * taps[1] * depth));
}

static fv_case draw_shapes(fv_random *random, const fv_conv_tile *tile)
{
    static const int32_t depths[] = {5, 8, 16, 24, 26, 33, 52, 64, 65, 96, 128, 180, 206, 600};
    const bool is_stem = tile->family == FV_CONV_STEM;
    const int64_t depth = is_stem ? fv_random_int(random, 1, FV_STEM_CHANNELS)
                                  : depths[fv_random_int(random, 0, FV_COUNT_OF(depths) - 1)];
    const int64_t outputs = one_in(random, 2) ? tile->columns + fv_random_int(random, -1, 1)
                                              : fv_random_int(random, 1, 2 * tile->columns + 8);
    const int32_t batch = fv_random_int(random, 1, 3), height = fv_random_int(random, 1, 26);
    const int32_t width = fv_random_int(random, 1, is_stem ? 70 : 26);
    fv_case test = plain_case(FV_SHAPE(batch, height, width, depth), outputs, 1);
    draw_filter(random, &test, outputs, depth);
    if (is_stem && one_in(random, 2)) test.inputs[FV_CONV_X].dtype = FV_FLOAT32;
    test.inputs[FV_CONV_X].gap = fv_random_int(random, 0, 9);
    test.attrs.conv.max_pool = one_in(random, 2);
    return test;
}

static void draw_ending(fv_random *random, const fv_conv_geometry *g, fv_case *test)
{
    const fv_activation ramps[] = {
        {FV_ACT_NONE, 0, 0}, FV_RELU, {FV_ACT_CLIP, -0.5f, 1.5f}, {FV_ACT_LEAKY_RELU, 0.2f, 0}};
    const fv_case_operand vector = {FV_FLOAT32, FV_SHAPE(g->out_channels), .constant = true};
    test->attrs.conv.activation = ramps[fv_random_int(random, 0, 3)];
    if (!one_in(random, 4)) test->inputs[FV_CONV_BIAS] = vector;
    if (one_in(random, 3)) {
        test->attrs.conv.activation.kind = FV_ACT_LEAKY_RELU;
        test->inputs[FV_CONV_SLOPES] = vector;
    }
    const int64_t added =
        one_in(random, 2) ? g->out_channels : fv_random_int(random, 1, g->out_channels);
    if (one_in(random, 3))
        test->inputs[FV_CONV_RESIDUAL] =
            (fv_case_operand){FV_FLOAT16, FV_SHAPE(g->batch, g->y.out, g->x.out, added),
                              .gap = fv_random_int(random, 0, 9)};
    if (one_in(random, 4)) test->output_dtype = FV_FLOAT32;
    test->output_gap = fv_random_int(random, 0, 9);
    test->tolerance = 4e-3; /* of a result that may be clipped, while its rounding is not */
}

/* The work of a case with its channels padded, as the stand-in pays for those too. */
static double padded_work(const fv_conv_geometry *g, const fv_conv_tile *tile)
{
    fv_conv_geometry padded = *g;
    padded.out_channels = (int32_t)fv_round_up(g->out_channels, tile->columns);
    return fv_conv_work(&padded);
}

static fv_case draw_case(const fv_context *context, fv_random *random, const fv_conv_tile *tile)
{
    const double most_work = is_standin(context) ? 2e6 : 1e7;
    for (;;) {
        fv_case test = draw_shapes(random, tile);
        fv_conv_problem problem;
        if (!problem_of_case(context, &test, &problem) || !is_listed(&problem, tile)) continue;
        const fv_conv_geometry *g = &problem.geometry;
        if (problem.pools && (g->y.out % 2 || g->x.out % 2)) continue;
        if (padded_work(g, tile) > most_work || padded_work(g, tile) < most_work / 16) continue;
        draw_ending(random, g, &test);
        test.seed = fv_random_next(random);
        test.plan = plan_forced;
        return test;
    }
}

static void check_family(fv_conv_family family, int cases_for_each_tile)
{
    fv_context *context = open_gpu();
    fv_random random = fv_random_seeded(family);
    fv_case roomy = plain_case(FV_SHAPE(1, 8, 8, family == FV_CONV_STEM ? 3 : 64), 64, 1);
    roomy.inputs[FV_CONV_FILTER].shape.dims[2] = family == FV_CONV_PATCHES ? 3 : 1;
    fv_conv_problem problem;
    assert_true(problem_of_case(context, &roomy, &problem));
    fv_conv_tile tiles[FV_CONV_MAX_TILES];
    int checked = 0;
    for (int i = fv_conv_list_tiles(&problem, tiles) - 1; i >= 0; i--)
        for (int n = 0; n < cases_for_each_tile && tiles[i].family == family; n++, checked++) {
            forced_tile = tiles[i];
            const fv_case test = draw_case(context, &random, &forced_tile);
            fv_case_check(context, &test);
        }
    fv_context_free(context);
    if (!checked && family == FV_CONV_PATCHES) fv_test_skip("these kernels need a Hopper GPU");
    assert_true(checked > 0);
}

static void the_stem_matches_the_reference(void **state)
{
    (void)state;
    check_family(FV_CONV_STEM, 16);
}

static void every_gemm_tile_matches_the_reference(void **state)
{
    (void)state;
    check_family(FV_CONV_GEMM, 10);
}

static void every_patch_tile_matches_the_reference(void **state)
{
    (void)state;
    check_family(FV_CONV_PATCHES, 2);
}

static void an_overflow_is_reported_in_float16_alone(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    const int32_t depths[] = {3, 16, 16}, strides[] = {1, 1, 2};
    for (size_t i = 0; i < FV_COUNT_OF(depths); i++)
        for (int32_t outputs = 3; outputs <= 8; outputs += 5) {
            fv_case test = plain_case(FV_SHAPE(1, 6, 6, depths[i]), outputs, 1);
            test.attrs.conv.window.strides[0] = strides[i];
            test.inputs[FV_CONV_X].spread = test.inputs[FV_CONV_FILTER].spread = 1000;
            test.overflows = true;
            fv_case_check(context, &test);
            test.overflows = false;
            test.output_dtype = FV_FLOAT32;
            fv_case_check(context, &test);
        }
    fv_context_free(context);
}

static bool takes_tensor_cores(fv_context *context, const fv_case *test)
{
    const char *name = fv_case_check(context, test);
    return strstr(name, "fv_conv_stem") || strstr(name, "fv_conv_gemm") ||
           strstr(name, "fv_conv_patches");
}

static void only_dense_float16_takes_the_tensor_cores(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    const fv_case dense = plain_case(FV_SHAPE(1, 5, 6, 16), 16, 3);
    assert_true(takes_tensor_cores(context, &dense));

    fv_case grouped = dense;
    grouped.attrs.conv.groups = 2;
    grouped.inputs[FV_CONV_FILTER].shape.dims[3] = 8;
    assert_false(takes_tensor_cores(context, &grouped));

    fv_case precise = dense;
    precise.precision = FV_PRECISION_FLOAT32;
    precise.inputs[FV_CONV_X].dtype = FV_FLOAT32;
    assert_false(takes_tensor_cores(context, &precise));
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(the_stem_matches_the_reference),
             cmocka_unit_test(every_gemm_tile_matches_the_reference),
             cmocka_unit_test(every_patch_tile_matches_the_reference),
             cmocka_unit_test(an_overflow_is_reported_in_float16_alone),
             cmocka_unit_test(only_dense_float16_takes_the_tensor_cores))
