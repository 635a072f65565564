/* The passes for the CPU alone: chains of convolutions, and a convolution before an enlargement. */
#include "device/cpu.h"
#include "graph/session/request.h"
#include "support/cpu_cases.h"
#include "support/networks.h"
#include "support/product_cases.h"

#include <string.h>

static int32_t pick(fv_test_network *network, int32_t low, int32_t high)
{
    return fv_random_int(&network->random, low, high);
}

static fv_map depthwise(fv_test_network *network, fv_map x)
{
    const int64_t taps = pick(network, 2, 5);
    const fv_attrs attrs = {.conv.window = fv_random_window(&network->random, 2)};
    const fv_shape shape = FV_SHAPE(x.channels, taps, taps, 1);
    const void *filter = fv_network_feed(network->graph, &shape, 1).data;
    x.id = FV_NODE(network->graph, FV_OP_CONV, &attrs, x.id,
                   fv_graph_constant(network->graph, FV_FLOAT32, &shape, filter));
    return x;
}

static fv_map activated(fv_test_network *network, fv_map x)
{
    x.id = fv_graph_unary(network->graph, fv_random_fusable(&network->random), x.id);
    return x;
}

/* With `exposed`, the tensors inside are outputs too, which keeps the layers apart. */
static fv_graph *random_block(uint64_t seed, bool exposed, fv_shape *shape)
{
    fv_map x = {.channels = 1 + (int64_t)seed % 7}, inside[2];
    fv_test_network network = fv_network_start(seed, false, &x);
    *shape = FV_SHAPE(1 + (int64_t)seed % 3 / 2, 0, 0, x.channels);
    for (int axis = 1; axis <= 2; axis++)
        shape->dims[axis] = pick(&network, 24, seed % 5 ? 32 : 70);
    const int32_t channels = pick(&network, 2, 24), taps = seed % 4 ? 1 : 3;
    inside[0] =
        seed % 6 == 1 ? x : activated(&network, fv_network_conv(&network, x, channels, taps));
    x = inside[1] = activated(&network, depthwise(&network, inside[0]));
    if (seed % 6 != 2) x = fv_network_conv(&network, x, pick(&network, 1, 7), seed % 9 ? 1 : 3);
    fv_network_output(&network, x);
    for (int i = 0; exposed && i < 2; i++) fv_network_output(&network, inside[i]);
    return network.graph;
}

typedef struct outcome {
    fv_outputs *outputs;
    size_t chains, sliced, scaled;
    double multiply_adds;
} outcome;

static fv_status count_work(const fv_run *run, void *work, fv_error *err)
{
    (void)err;
    outcome *result = work;
    for (size_t i = 0; i < fv_run_step_count(run); i++) {
        result->chains += !strcmp(fv_run_step(run, i).kernel, "bands");
        result->sliced += !strcmp(fv_run_step(run, i).kernel, "slices");
        result->scaled += !strcmp(fv_run_step(run, i).kernel, "scaled");
        result->multiply_adds += fv_run_step(run, i).multiply_adds;
    }
    return FV_OK;
}

/* Runs the graph, checks it against the references, and frees it. */
static outcome check(fv_graph *graph, const fv_shape *shape, fv_cpu_level level, int threads,
                     uint64_t seed)
{
    const fv_tensor feed = fv_network_feed(graph, shape, seed);
    const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
    fv_context *context = fv_test_cpu(level, threads);
    outcome result = {.outputs = fv_outputs_create()};
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, graph, FV_PRECISION_AUTO, &session, &err));
    FV_ASSERT_OK(fv_session_run(session, &request, result.outputs, &err));
    FV_ASSERT_OK(fv_session_visit(session, &request, count_work, &result, &err));
    fv_network_compare(graph, &feed, result.outputs, 1e-5, seed);
    fv_session_free(session);
    fv_context_free(context);
    return result;
}

static void assert_same_bytes(outcome joined, outcome apart)
{
    const fv_view want = fv_tensor_view(fv_outputs_get(apart.outputs, 0));
    assert_memory_equal(fv_outputs_get(joined.outputs, 0)->data, want.data, fv_view_bytes(&want));
}

static void chains_give_the_bytes_of_separate_layers(void **state)
{
    (void)state;
    enum { BLOCKS = 72 };
    size_t chains = 0;
    fv_cpu_level level = FV_CPU_PORTABLE;
    for (uint64_t seed = 0; seed < BLOCKS; seed++) {
        if (seed % 7 == 0)
            level = level == FV_CPU_PORTABLE ? fv_cpu_best_level() : fv_cpu_level_below(level);
        fv_shape shape;
        const outcome apart = check(random_block(seed, true, &shape), &shape, level, 1, seed);
        const outcome joined =
            check(random_block(seed, false, &shape), &shape, level, 1 + (int)seed / 2 % 4, seed);
        assert_same_bytes(joined, apart);
        assert_int_equal(apart.chains, 0);
        assert_true(joined.multiply_adds == apart.multiply_adds);
        chains += joined.chains;
        fv_outputs_free(apart.outputs);
        fv_outputs_free(joined.outputs);
    }
    assert_in_range(chains, BLOCKS * 9 / 10, BLOCKS);
}

/* Runs so many of a 1x1, a depthwise and a 1x1 convolution, and adds the input after each. */
static outcome check_residuals(uint64_t stages, const fv_shape *shape, int threads)
{
    const int64_t n = shape->dims[3];
    fv_map x = {.channels = n};
    fv_test_network network = fv_network_start(1, false, &x);
    const fv_attrs same = {.conv.window = {{1, 1}, {1, 1}, FV_PAD_SAME_UPPER, {{0}}}};
    const fv_shape filters[] = {FV_SHAPE(n, 1, 1, n), FV_SHAPE(n, 3, 3, 1), FV_SHAPE(n, 1, 1, n)};
    fv_graph *graph = network.graph;
    fv_map y = x;
    for (uint64_t i = 0; i < stages; i++) {
        const fv_id filter = fv_graph_constant(graph, FV_FLOAT32, &filters[i],
                                               fv_network_feed(graph, &filters[i], i).data);
        y.id =
            fv_graph_binary(graph, FV_ADD, FV_NODE(graph, FV_OP_CONV, &same, y.id, filter), x.id);
    }
    fv_network_output(&network, y);
    const outcome result = check(graph, shape, FV_CPU_BEST, threads, 1);
    fv_outputs_free(result.outputs);
    return result;
}

static void every_stage_of_a_chain_can_add_a_residual(void **state)
{
    (void)state;
    assert_int_equal(check_residuals(3, &FV_SHAPE(2, 45, 100, 20), 3).chains, 1);
    assert_int_equal(check_residuals(2, &FV_SHAPE(2, 5, 6, 136), 2).sliced, 1);
}

/* Deep and small. The last slice may be narrow, or take in a few more channels. */
static fv_graph *expanding_block(uint64_t seed, bool exposed, fv_shape *shape)
{
    fv_map x = {.channels = seed == 5 ? 300 : 2 + (int64_t)seed};
    fv_test_network network = fv_network_start(seed, false, &x);
    *shape = FV_SHAPE(2, pick(&network, 9, 11), pick(&network, 9, 13), x.channels);
    fv_map wide = fv_network_conv(&network, x, 64 + 7 * (int64_t)seed, 1);
    wide.id = fv_graph_unary(network.graph, fv_random_epilogue(&network.random), wide.id);
    fv_network_output(&network, activated(&network, depthwise(&network, wide)));
    if (exposed) fv_network_output(&network, wide);
    return network.graph;
}

static void slices_give_the_bytes_of_separate_layers(void **state)
{
    (void)state;
    fv_cpu_level level = FV_CPU_PORTABLE;
    for (uint64_t seed = 0; seed < 20; seed++) {
        level = level == FV_CPU_PORTABLE ? fv_cpu_best_level() : fv_cpu_level_below(level);
        const int threads = 1 + (int)seed % (seed < 12 ? 2 : 3);
        fv_shape shape;
        const outcome apart = check(expanding_block(seed, true, &shape), &shape, level, 1, seed);
        const outcome joined =
            check(expanding_block(seed, false, &shape), &shape, level, threads, seed);
        assert_same_bytes(joined, apart);
        assert_int_equal(apart.sliced, 0);
        assert_int_equal(joined.sliced, 1);
        fv_outputs_free(apart.outputs);
        fv_outputs_free(joined.outputs);
    }
}

static fv_graph *excited_block(uint64_t seed, bool exposed, fv_shape *shape)
{
    fv_map x = {.channels = seed == 1 ? 1100 : 3 + 7 * (int64_t)seed};
    fv_test_network network = fv_network_start(seed, false, &x);
    *shape =
        FV_SHAPE(1 + (int64_t)seed % 3, pick(&network, 2, 6), pick(&network, 2, 40), x.channels);
    const fv_attrs mean = {.pool = {.window = {{1, 1}, {1, 1}}, .global = true, .average = true}};
    const fv_id scales = FV_NODE(network.graph, FV_OP_POOL, &mean, x.id);
    x.id = seed % 2 ? fv_graph_binary(network.graph, FV_MULTIPLY, scales, x.id)
                    : fv_graph_binary(network.graph, FV_MULTIPLY, x.id, scales);
    const int32_t outputs = pick(&network, 1, 70);
    fv_network_output(&network, fv_network_conv(&network, x, outputs, seed == 4 ? 3 : 1));
    if (exposed) fv_network_output(&network, x);
    return network.graph;
}

static void a_1x1_convolution_scales_its_own_input(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        const fv_cpu_level level = seed % 3 ? FV_CPU_BEST : FV_CPU_PORTABLE;
        fv_shape shape;
        const outcome apart = check(excited_block(seed, true, &shape), &shape, level, 1, seed);
        const outcome joined = check(excited_block(seed, false, &shape), &shape, level, 3, seed);
        assert_same_bytes(joined, apart);
        assert_int_equal(apart.scaled, 0);
        assert_int_equal(joined.scaled, seed != 4);
        fv_outputs_free(apart.outputs);
        fv_outputs_free(joined.outputs);
    }
}

static void only_a_1x1_convolution_moves_before_an_enlargement(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 16; seed++) {
        fv_map x = {.channels = 40};
        fv_test_network network = fv_network_start(seed, false, &x);
        const int32_t taps = seed % 4 ? 1 : 3;
        const fv_attrs attrs = {
            .resize = {(fv_sampling)(seed / 4), seed % 2 ? FV_LINEAR : FV_NEAREST_FLOOR}};
        x.id = FV_NODE(network.graph, FV_OP_RESIZE, &attrs, x.id,
                       fv_graph_ints(network.graph, (int64_t[]){7, 10}, 2));
        fv_network_output(&network, activated(&network, fv_network_conv(&network, x, 6, taps)));
        const outcome result = check(network.graph, &FV_SHAPE(1, 3, 5, 40), FV_CPU_BEST, 2, seed);
        assert_int_equal(result.multiply_adds, (taps == 1 ? 3 * 5 : 7 * 10 * 9) * 40 * 6);
        fv_outputs_free(result.outputs);
    }
}

FV_TEST_MAIN(cmocka_unit_test(chains_give_the_bytes_of_separate_layers),
             cmocka_unit_test(every_stage_of_a_chain_can_add_a_residual),
             cmocka_unit_test(slices_give_the_bytes_of_separate_layers),
             cmocka_unit_test(a_1x1_convolution_scales_its_own_input),
             cmocka_unit_test(only_a_1x1_convolution_moves_before_an_enlargement))
