/* Products in bfloat16 against the reference: on the stand-in's instructions everywhere, and on the
 * real ones where the processor has them. */
#include "device/bf16.h"
#include "device/cpu.h"
#include "graph/session/request.h"
#include "ops/conv/amx/amx.h"
#include "ops/conv/amx/kernels.h"
#include "support/networks.h"
#include "support/product_cases.h"

#include <string.h>

extern const fv_dot_kernels fv_dot_kernels_portable;
extern const fv_amx_kernels fv_amx_kernels_portable;
static const fv_window same = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};
static const fv_window strided = {{2, 2}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}};

/* What the library is told that the processor has. */
typedef struct processor {
    fv_bf16_unit unit;
    bool is_real;
} processor;

static processor told;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
fv_bf16_unit __real_fv_cpu_claim_bf16(fv_cpu_level level);
const fv_dot_kernels *__real_fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                         int64_t depth);
const fv_amx_kernels *__real_fv_amx_kernels_for(const fv_planner *planner);

fv_bf16_unit __wrap_fv_cpu_claim_bf16(fv_cpu_level level)
{
    return told.unit ? told.unit : __real_fv_cpu_claim_bf16(level);
}

const fv_dot_kernels *__wrap_fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                         int64_t depth)
{
    if (told.is_real || told.unit != FV_BF16_DOTS || planner->precision != FV_PRECISION_BF16)
        return __real_fv_dots_for(planner, kernels, depth);
    return &fv_dot_kernels_portable;
}

const fv_amx_kernels *__wrap_fv_amx_kernels_for(const fv_planner *planner)
{
    if (told.is_real || told.unit != FV_BF16_TILES || planner->precision != FV_PRECISION_BF16)
        return __real_fv_amx_kernels_for(planner);
    return &fv_amx_kernels_portable;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static fv_context *cpu(int threads)
{
    return fv_test_cpu(told.is_real ? FV_CPU_AVX512 : FV_CPU_PORTABLE, threads);
}

static const char *run_case(fv_case test, int threads, uint64_t *digest)
{
    fv_context *context = cpu(threads);
    test.precision = FV_PRECISION_BF16;
    test.digest = digest;
    const char *name = fv_case_check(context, &test);
    fv_context_free(context);
    return name;
}

/* Threads change how the work is cut up, and must not change a byte. */
static void check(fv_case test, const char *kernel)
{
    uint64_t alone, together;
    assert_int_equal(strncmp(run_case(test, 1, &alone), kernel, strlen(kernel)), 0);
    run_case(test, 2 + (int)(test.seed % 6), &together);
    assert_int_equal(alone, together);
}

static fv_case layer_case(fv_random *random, fv_layer l, fv_plan_fn *plan)
{
    fv_case test = fv_layer_case(random, l);
    test.plan = plan;
    if (!test.inputs[FV_CONV_SLOPES].dtype && fv_random_int(random, 0, 1))
        test.attrs.conv.activation = fv_random_epilogue(random);
    return test;
}

static void check_direct_dots(void)
{
    fv_random random = fv_random_seeded(1);
    for (int64_t i = 9; i <= 70; i++) {
        const fv_layer l = {1, 1, 1 + i * 7 % 23, 1, 40 + i * 37 % 131, i, {1, 1}, same};
        check(layer_case(&random, l, fv_conv_plan_direct), "bf16 pointwise");
    }
    const struct {
        fv_layer layer;
        const char *kernel;
    } cases[] = {{{2, 5, 7, 1, 3, 20, {7, 7}, strided}, "bf16 direct"},
                 {{1, 4, 5, 2, 10, 17, {3, 2}, strided}, "bf16 direct"},
                 {{1, 1, 9, 1, 2101, 9, {1, 1}, same}, "pointwise"}, /* odd, in several passes */
                 {{1, 1, 9, 1, 2102, 9, {1, 1}, same}, "bf16 pointwise"},
                 {{1, 3, 3, 1, 66, 21, {3, 3}, same}, "bf16 runs"}};
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++)
        check(layer_case(&random, cases[i].layer, fv_conv_plan_direct), cases[i].kernel);
}

static void check_winograd_dots(void)
{
    fv_random random = fv_random_seeded(2);
    for (int64_t i = 0; i < 8; i++) {
        const fv_layer grouped = {1, 6, 5, 2, 64, 64, {3, 3}, same};
        const fv_layer l = {1 + i % 2, 2 + i, 9, 1, 40 + 3 * i, 9 + 10 * i, {3, 3}, same};
        fv_case test = layer_case(&random, i ? l : grouped, fv_conv_plan_winograd);
        test.tolerance = 6e-2;
        check(test, "bf16 winograd");
    }
}

static void check_on_tiles(fv_random *random, fv_layer l)
{
    check(layer_case(random, l, fv_conv_plan_amx), "bf16 tiles");
}

static void check_gathered_tiles(void)
{
    fv_random random = fv_random_seeded(3);
    for (int64_t i = 1; i <= 67; i += 2)
        check_on_tiles(
            &random, (fv_layer){1, 1, 1 + i * 7 % 50, 1, 1 + i * 5 % 67, i - i / 40, {1, 1}, same});
    for (int i = 0; i < 40; i++) {
        fv_layer l = fv_random_layer(&random, 7, 12, 36, 4);
        if (i % 4 == 0) l.groups = fv_random_int(&random, 2, 3);
        check_on_tiles(&random, l);
    }
}

static void check_shifted_tiles(void)
{
    fv_random random = fv_random_seeded(4);
    for (int i = 0; i < 12; i++) {
        fv_layer l = fv_random_layer(&random, 9, 8, 8, 3);
        l.in += i % 4 ? 24 : 56;
        l.width += 8;
        l.groups += i % 7 == 0;
        l.window.strides[0] = l.window.strides[1] = 1;
        l.window.dilations[0] = l.window.dilations[1] = 1 + (i % 3 == 0);
        check_on_tiles(&random, l);
    }
}

static void check_pooled_tiles(void)
{
    fv_random random = fv_random_seeded(5);
    for (int i = 0; i < 12; i++) {
        fv_layer l = fv_random_layer(&random, 3, 6, 40, 3);
        l.height *= 2;
        l.width = i ? 2 * fv_random_int(&random, 1, 12) : 140;
        l.taps[1] += l.taps[1] == 1;
        l.window.strides[0] = l.window.strides[1] = 1;
        fv_case test = fv_layer_case(&random, l);
        test.inputs[FV_CONV_RESIDUAL].dtype = FV_DTYPE_NONE;
        test.attrs.conv.max_pool = true;
        test.plan = fv_conv_plan_amx;
        check(test, "bf16 tiles");
    }
}

/* In several passes, pieces or sweeps. */
static void check_large_tiles(void)
{
    fv_random random = fv_random_seeded(6);
    const fv_layer layers[] = {
        {1, 1, 35, 1, 2700, 34, {1, 1}, same}, {1, 2, 3, 1, 301, 33, {3, 3}, strided},
        {1, 4, 14, 1, 320, 3, {3, 3}, same},   {1, 3, 140, 1, 32, 2, {3, 3}, same},
        {7, 6, 6, 1, 32, 3, {3, 3}, same},     {2, 21, 23, 1, 3, 9, {3, 3}, same},
        {1, 1, 40, 1, 70, 200, {1, 1}, same}};
    for (size_t i = 0; i < FV_COUNT_OF(layers); i++) check_on_tiles(&random, layers[i]);
}

/* The middle of a mobile network. With its inner tensors exposed, the layers stay apart. */
static fv_outputs *run_block(uint64_t seed, bool exposed, int threads)
{
    fv_map x = {.channels = 56};
    fv_test_network network = fv_network_start(seed, false, &x);
    fv_graph *graph = network.graph;
    const fv_map wide = fv_network_conv(&network, x, 48, seed % 2 ? 1 : 2);
    const fv_shape shape = FV_SHAPE(48, 3, 3, 1);
    const fv_id filter =
        fv_graph_constant(graph, FV_FLOAT32, &shape, fv_network_feed(graph, &shape, seed).data);
    fv_map mixed = wide;
    mixed.id = FV_NODE(graph, FV_OP_CONV, &(fv_attrs){.conv.window = same}, wide.id, filter);
    fv_network_output(&network, fv_network_conv(&network, mixed, 20, 1));
    for (int i = 0; exposed && i < 2; i++) fv_network_output(&network, i ? mixed : wide);
    const fv_tensor feed = fv_network_feed(graph, &FV_SHAPE(2, 19, 30, 56), seed);
    const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
    fv_context *context = cpu(threads);
    fv_outputs *outputs = fv_outputs_create();
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, graph, FV_PRECISION_BF16, &session, &err));
    FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
    fv_session_free(session);
    fv_context_free(context);
    return outputs;
}

static void check_networks(void)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        fv_outputs *apart = run_block(seed, true, 1), *joined = run_block(seed, false, 3);
        const fv_view want = fv_tensor_view(fv_outputs_get(apart, 0));
        assert_memory_equal(fv_outputs_get(joined, 0)->data, want.data, fv_view_bytes(&want));
        fv_outputs_free(apart);
        fv_outputs_free(joined);
    }
    fv_context *context = cpu(3);
    fv_check_random_networks(context, FV_PRECISION_BF16, 25);
    fv_context_free(context);
}

static void check_dots(bool is_real)
{
    told = (processor){FV_BF16_DOTS, is_real};
    check_direct_dots();
    check_winograd_dots();
    check_networks();
}

static void dots_on_the_stand_in(void **state)
{
    (void)state;
    check_dots(false);
}

static void dots_on_the_processor(void **state)
{
    (void)state;
    if (!__real_fv_cpu_claim_bf16(fv_cpu_best_level()))
        fv_test_skip("the processor has no AVX-512 BF16");
    check_dots(true);
}

static void check_tiles(bool is_real)
{
    told = (processor){FV_BF16_TILES, is_real};
    check_gathered_tiles();
    check_shifted_tiles();
    check_pooled_tiles();
    check_large_tiles();
    check_networks();
}

static void tiles_on_the_stand_in(void **state)
{
    (void)state;
    check_tiles(false);
}

static void tiles_on_the_processor(void **state)
{
    (void)state;
    if (__real_fv_cpu_claim_bf16(fv_cpu_best_level()) != FV_BF16_TILES)
        fv_test_skip("the processor has no AMX");
    check_tiles(true);
}

static void is_refused_without_the_instructions(void **state)
{
    (void)state;
    told = (processor){0};
    fv_context *context = cpu(1);
    fv_precision chosen;
    fv_error err;
    assert_int_equal(
        fv_context_precision(context, FV_PRECISION_BF16, FV_PRECISION_FLOAT32, &chosen, &err),
        FV_ERR_UNSUPPORTED);
    assert_non_null(strstr(err.message, "Use float32"));
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(dots_on_the_stand_in), cmocka_unit_test(dots_on_the_processor),
             cmocka_unit_test(tiles_on_the_stand_in), cmocka_unit_test(tiles_on_the_processor),
             cmocka_unit_test(is_refused_without_the_instructions))
