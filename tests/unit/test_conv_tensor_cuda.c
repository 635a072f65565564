/* Every tensor-core kernel and tile against the reference. The stand-in driver runs all but
 * Hopper's, with the matrix instructions spelt out. */
#include "core/arith.h"
#include "ops/conv/cuda/tensor.h"
#include "support/gpu_cases.h"
#include "support/networks.h"
#include "support/product_cases.h"

#include <stdlib.h>
#include <string.h>

/* The harness takes a bare function, so the tile under test waits here. */
static fv_conv_tile forced_tile;

static fv_context *open_gpu(void)
{
    setenv("FOVEAL_STANDIN_CAPABILITY", "75", 0);
    fv_context *context = fv_test_kept_cuda();
    if (fv_cuda_describe(context->cuda)->capability >= 75) return context;
    fv_test_skip("this GPU has no mma.sync");
}

/* With two multiprocessors, blocks go round their rings and take several tiles of a small shape.
 * But a sliced block takes one. */
static fv_conv_problem small_card_problem(const fv_context *context, const fv_call *call)
{
    fv_conv_problem problem = fv_conv_problem_of(context->cuda, call);
    if (!forced_tile.extra_slices) problem.card.multiprocessors = 2;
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

static fv_layer draw_layer(fv_random *random, const fv_conv_tile *tile)
{
    static const int32_t depths[] = {5, 8, 16, 24, 26, 33, 52, 64, 65, 96, 128, 180, 206, 600};
    static const int32_t sides[] = {1, 1, 3, 3, 7};
    const bool is_stem = tile->family == FV_CONV_STEM;
    fv_layer layer =
        fv_random_layer(random, is_stem ? 70 : 26, FV_STEM_CHANNELS, 2 * tile->columns + 8, 5);
    if (!is_stem) layer.in = depths[fv_random_int(random, 0, FV_COUNT_OF(depths) - 1)];
    if (one_in(random, 2)) layer.out = tile->columns + fv_random_int(random, -1, 1);
    if (one_in(random, 3)) layer.out = fv_round_up(layer.out, 8);
    if (one_in(random, 2))
        layer.taps[0] = layer.taps[1] = sides[fv_random_int(random, 0, FV_COUNT_OF(sides) - 1)];
    if (tile->family == FV_CONV_PATCHES && !tile->tap_halos)
        layer.window.strides[0] = layer.window.strides[1] = 1;
    if (!tile->stage_chunks) return layer;
    layer.in = (int64_t)fv_random_int(random, 1, 6) * tile->stage_chunks * FV_CONV_CHUNK;
    layer.taps[0] = layer.taps[1] = 1;
    layer.window.padding = FV_PAD_SAME_UPPER;
    return layer;
}

/* With the types that a float16 plan gives a convolution. */
static fv_case draw_half_case(fv_random *random, const fv_conv_tile *tile)
{
    const fv_layer layer = draw_layer(random, tile);
    fv_case test = fv_layer_case(random, layer);
    fv_case_operand *in = test.inputs;
    test.precision = FV_PRECISION_FLOAT16;
    test.tolerance = 4e-3; /* of a result that may be clipped, while its rounding is not */
    test.attrs.conv.max_pool = layer.height % 2 == 0 && layer.width % 2 == 0 && !one_in(random, 4);
    if (!in[FV_CONV_SLOPES].dtype) test.attrs.conv.activation = fv_random_epilogue(random);
    in[FV_CONV_BIAS].constant = in[FV_CONV_SLOPES].constant = true;
    if (layer.in > FV_STEM_CHANNELS || one_in(random, 2)) in[FV_CONV_X].dtype = FV_FLOAT16;
    if (in[FV_CONV_RESIDUAL].dtype) in[FV_CONV_RESIDUAL].dtype = FV_FLOAT16;
    if (one_in(random, 4)) test.output_dtype = FV_FLOAT32;
    return test;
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
    const double most_work = fv_test_is_standin(context) ? 1e6 : 1e7;
    for (;;) {
        fv_case test = draw_half_case(random, tile);
        fv_conv_problem problem;
        if (!problem_of_case(context, &test, &problem) || !is_listed(&problem, tile)) continue;
        const fv_conv_geometry *g = &problem.geometry;
        if (padded_work(g, tile) > most_work || padded_work(g, tile) < most_work / 16) continue;
        test.plan = plan_forced;
        return test;
    }
}

/* Checks the tiles that the `roomy` case can have. */
static void check_family(fv_conv_family family, fv_case roomy, int cases_for_each_tile)
{
    fv_context *context = open_gpu();
    fv_random random = fv_random_seeded(family);
    fv_conv_problem problem;
    assert_true(problem_of_case(context, &roomy, &problem));
    problem.card = *fv_cuda_describe(context->cuda);
    fv_conv_tile tiles[FV_CONV_MAX_TILES];
    if (!fv_test_is_standin(context)) cases_for_each_tile *= 2;
    int checked = 0;
    for (int i = fv_conv_list_tiles(&problem, tiles) - 1; i >= 0; i--)
        for (int n = 0; n < cases_for_each_tile && tiles[i].family == family; n++, checked++) {
            forced_tile = tiles[i];
            const fv_case test = draw_case(context, &random, &forced_tile);
            fv_case_check(context, &test);
        }
    if (!checked && family == FV_CONV_PATCHES) fv_test_skip("these kernels need a Hopper GPU");
    assert_true(checked > 0);
}

static void the_stem_matches_the_reference(void **state)
{
    (void)state;
    check_family(FV_CONV_STEM, plain_case(FV_SHAPE(1, 8, 8, 3), 64, 1), 10);
}

static void every_gemm_tile_matches_the_reference(void **state)
{
    (void)state;
    check_family(FV_CONV_GEMM, plain_case(FV_SHAPE(1, 8, 8, 64), 64, 1), 6);
}

static void every_patch_tile_matches_the_reference(void **state)
{
    (void)state;
    fv_case dilated = plain_case(FV_SHAPE(1, 8, 8, 256), 64, 1);
    dilated.inputs[FV_CONV_FILTER].shape.dims[2] = 3;
    dilated.attrs.conv.window.dilations[0] = 2;
    check_family(FV_CONV_PATCHES, dilated, 1);
    check_family(FV_CONV_PATCHES, plain_case(FV_SHAPE(1, 8, 8, 768), 64, 1), 1);
    check_family(FV_CONV_PATCHES, plain_case(FV_SHAPE(1, 8, 8, 64), 64, 5), 1);
}

static void groups_are_joined_into_bands_in_every_tile(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    const bool is_slow = fv_test_is_standin(context);
    const int64_t widths[] = {8, 128, 2, 32, 64};
    for (size_t i = 0; i < (is_slow ? 2 : FV_COUNT_OF(widths)); i++) {
        const int64_t channels = 2 * fv_max(widths[i], FV_CONV_CHUNK);
        const int64_t side = is_slow || widths[i] > 32 ? 3 : 9;
        fv_case test =
            plain_case(FV_SHAPE(1, side, side + 1, channels), channels, widths[i] == 128 ? 1 : 3);
        test.attrs.conv.groups = (int32_t)(channels / widths[i]);
        test.attrs.conv.window.strides[0] = test.attrs.conv.window.strides[1] = 1 + (int32_t)i % 2;
        test.inputs[FV_CONV_FILTER].shape.dims[3] = widths[i];
        test.plan = plan_forced;
        fv_conv_problem problem;
        fv_conv_tile tiles[FV_CONV_MAX_TILES];
        forced_tile = (fv_conv_tile){0};
        assert_true(problem_of_case(context, &test, &problem));
        const int count = fv_conv_list_tiles(&problem, tiles);
        assert_true(count > 0);
        for (int n = count - 1; n >= 0; n -= is_slow ? count : 2) {
            forced_tile = tiles[n];
            fv_case_check(context, &test);
        }
    }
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
}

static bool takes_tensor_cores(fv_context *context, const fv_case *test)
{
    const char *name = fv_case_check(context, test);
    return strstr(name, "fv_conv_stem") || strstr(name, "fv_conv_gemm") ||
           strstr(name, "fv_conv_patches");
}

static void only_dense_or_banded_float16_takes_the_tensor_cores(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    const fv_case dense = plain_case(FV_SHAPE(1, 5, 6, 16), 16, 3);
    assert_true(takes_tensor_cores(context, &dense));

    fv_case grouped = dense;
    grouped.attrs.conv.groups = 2;
    grouped.inputs[FV_CONV_FILTER].shape.dims[3] = 8;
    assert_false(takes_tensor_cores(context, &grouped));

    fv_case banded = plain_case(FV_SHAPE(1, 2, 3, 64), 64, 3);
    banded.attrs.conv.groups = 8;
    banded.inputs[FV_CONV_FILTER].shape.dims[3] = 8;
    assert_true(takes_tensor_cores(context, &banded));

    fv_case precise = dense;
    precise.precision = FV_PRECISION_FLOAT32;
    precise.inputs[FV_CONV_X].dtype = FV_FLOAT32;
    assert_false(takes_tensor_cores(context, &precise));
}

static void check_in_float16(fv_context *context, fv_graph *graph, const fv_shape *input)
{
    const fv_tensor feed = fv_network_feed(graph, input, 1);
    const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
    fv_outputs *outputs = fv_outputs_create();
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, graph, FV_PRECISION_FLOAT16, &session, &err));
    FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
    fv_network_compare(graph, &feed, outputs, 6e-3, 0);
    fv_outputs_free(outputs);
    fv_session_free(session);
}

/* Only the first of these enlargements repeats each pixel twice, and may be fused. */
static void a_pyramid_adds_the_level_above_however_it_is_enlarged(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    const fv_interpolation ways[] = {FV_NEAREST_FLOOR, FV_NEAREST_CEIL, FV_LINEAR};
    for (size_t i = 0; i < FV_COUNT_OF(ways); i++) {
        fv_map x = {.channels = 8};
        fv_test_network network = fv_network_start(i, false, &x);
        fv_graph *graph = network.graph;
        const fv_attrs halving = {
            .pool = {.window = {{2, 2}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}}, .size = {2, 2}}};
        const fv_id above =
            FV_NODE(graph, FV_OP_POOL, &halving, fv_network_conv(&network, x, 40, 1).id);
        const fv_id enlarged =
            FV_NODE(graph, FV_OP_RESIZE, &(fv_attrs){.resize.interpolation = ways[i]}, above,
                    fv_graph_ints(graph, (int64_t[]){6, 10}, 2));
        x = fv_network_conv(&network, x, 40, 1);
        x.id = fv_graph_binary(graph, FV_ADD, x.id, enlarged);
        fv_network_output(&network, x);
        check_in_float16(context, graph, &FV_SHAPE(2, 6, 10, 8));
    }
}

/* On Hopper a layer starts on the channels that the one before it does not write. */
static void layers_that_start_early_wait_for_what_they_read(void **state)
{
    (void)state;
    fv_context *context = open_gpu();
    if (fv_test_is_standin(context)) fv_test_skip("kernels overlap on a real GPU alone");
    fv_map x = {.channels = 8}, parts[3];
    fv_test_network network = fv_network_start(1, false, &x);
    for (int32_t block = 0; block < 4; block++) {
        for (int i = 0; i < 3; i++) /* a chain, and then branches */
            parts[i] = fv_network_conv(&network, i && block < 2 ? parts[i - 1] : x,
                                       block % 2 ? 64 : 48, i ? 3 : 1 + block % 2 * 2);
        x = fv_network_join(&network, parts, 3);
    }
    fv_network_output(&network, fv_network_conv(&network, x, 8, 1));
    check_in_float16(context, network.graph, &FV_SHAPE(1, 5, 9, 8));
}

/* A misfit here costs time and no wrong answer, so no other test would notice. */
static void body25_gets_its_quickest_tiles_on_an_h100(void **state)
{
    (void)state;
    static const struct {
        int32_t height, width, inputs, outputs;
        fv_conv_tile quickest; /* as measured within the network */
    } layers[] = {
        {46, 82, 512, 512, {FV_CONV_PATCHES, 128, 128, FV_ROOM_WHOLE, .row_stages = true}},
        {46, 82, 384, 128, {FV_CONV_PATCHES, 64, 64, FV_ROOM_LARGER, .row_stages = true}},
        {46, 82, 288, 96, {FV_CONV_PATCHES, 64, 64, FV_ROOM_LARGER, .row_stages = true}},
        {46, 82, 128, 128, {FV_CONV_PATCHES, 64, 64, FV_ROOM_SMALLER, .row_stages = true}},
        {46, 82, 96, 96, {FV_CONV_PATCHES, 64, 64, FV_ROOM_SMALLER, .row_stages = true}},
    };
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++) {
        const fv_case test = plain_case(
            FV_SHAPE(1, layers[i].height, layers[i].width, layers[i].inputs), layers[i].outputs, 3);
        fv_conv_problem problem;
        assert_true(problem_of_case(open_gpu(), &test, &problem));
        problem.card =
            (fv_cuda_info){.capability = 90, .multiprocessors = 132, .max_shared_bytes = 227 << 10};
        problem.has_hopper_code = true;
        fv_conv_tile tile;
        assert_true(fv_conv_choose_tile(&problem, &tile));
        if (!fv_conv_same_tile(&tile, &layers[i].quickest))
            FV_TEST_FAIL("layer %zu gets %dx%d, room %d", i, tile.rows, tile.columns, tile.room);
    }
}

FV_TEST_MAIN(cmocka_unit_test(body25_gets_its_quickest_tiles_on_an_h100),
             cmocka_unit_test(the_stem_matches_the_reference),
             cmocka_unit_test(every_gemm_tile_matches_the_reference),
             cmocka_unit_test(every_patch_tile_matches_the_reference),
             cmocka_unit_test(groups_are_joined_into_bands_in_every_tile),
             cmocka_unit_test(an_overflow_is_reported_in_float16_alone),
             cmocka_unit_test(a_pyramid_adds_the_level_above_however_it_is_enlarged),
             cmocka_unit_test(layers_that_start_early_wait_for_what_they_read),
             cmocka_unit_test(only_dense_or_banded_float16_takes_the_tensor_cores))
