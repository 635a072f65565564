#include "core/arith.h"
#include "graph/session/request.h"
#include "ops/op.h"
#include "support/networks.h"

#include <inttypes.h>
#include <string.h>

/* Every value of the graph, one reference after another, with no pass in between. */
static fv_view *interpret(const fv_graph *graph, const fv_tensor *feed, fv_region *memory)
{
    fv_error err;
    fv_view *views = fv_region_alloc(memory, (size_t)graph->count, sizeof *views);
    for (fv_id id = 0; id < graph->count; id++) {
        const fv_value *value = &graph->values[id];
        if (value->kind != FV_VALUE_COMPUTED) {
            views[id] = value->kind == FV_VALUE_INPUT
                            ? fv_tensor_view(feed)
                            : fv_view_dense(value->dtype, &value->shape, value->data);
            continue;
        }
        const int32_t count = (int32_t)fv_max(value->input_count, fv_op_of(value->op)->operands);
        fv_view *inputs = fv_region_alloc(memory, (size_t)count, sizeof *inputs);
        for (int32_t i = 0; i < value->input_count; i++)
            if (value->inputs[i] != FV_NO_VALUE) inputs[i] = views[value->inputs[i]];
        const fv_call call = {value->op, &value->attrs, inputs, count, &views[id]};
        FV_ASSERT_OK(fv_call_infer(&call, &err));
        views[id].data = fv_region_alloc(memory, fv_view_bytes(&views[id]), 1);
        fv_op_of(value->op)->reference(&call);
    }
    return views;
}

void fv_network_compare(const fv_graph *graph, const fv_tensor *feed, const fv_outputs *outputs,
                        double tolerance, uint64_t seed)
{
    fv_region memory = {0};
    const fv_view *views = interpret(graph, feed, &memory);
    assert_int_equal(fv_outputs_count(outputs), graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const fv_view got = fv_tensor_view(fv_outputs_get(outputs, i));
        const fv_view *want = &views[graph->outputs.items[i].value];
        assert_string_equal(fv_outputs_get(outputs, i)->name, graph->outputs.items[i].name);
        assert_int_equal(got.dtype, want->dtype);
        assert_string_equal(fv_shape_text(&got.shape).text, fv_shape_text(&want->shape).text);
        double largest = 1;
        for (int64_t at = 0; at < fv_shape_elements(&got.shape); at++)
            largest = fmax(largest, fabs(fv_view_get(want, at)));
        for (int64_t at = 0; at < fv_shape_elements(&got.shape); at++)
            if (!(fabs(fv_view_get(&got, at) - fv_view_get(want, at)) <= tolerance * largest))
                FV_TEST_FAIL("network %" PRIu64 ", output %zu, element %" PRId64 ": %g, not %g",
                             seed, i, at, fv_view_get(&got, at), fv_view_get(want, at));
    }
    fv_region_free(&memory);
}

void fv_check_random_networks(fv_context *context, fv_precision precision, int count)
{
    static const double tolerances[] = {
        [FV_PRECISION_FLOAT32] = 1e-4, [FV_PRECISION_FLOAT16] = 6e-3, [FV_PRECISION_BF16] = 3e-2};
    fv_error err;
    fv_outputs *outputs = fv_outputs_create();
    for (uint64_t seed = 0; seed < (uint64_t)count; seed++) {
        fv_shape shape;
        fv_graph *graph = fv_network_random(seed, &shape);
        const fv_tensor feed = fv_network_feed(graph, &shape, seed);
        const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
        fv_session *session;
        FV_ASSERT_OK(fv_session_from_graph(context, graph, precision, &session, &err));
        FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
        fv_network_compare(graph, &feed, outputs, tolerances[precision], seed);
        fv_session_free(session);
    }
    fv_outputs_free(outputs);
}

/* More sizes than a program keeps plans for, so that plans are dropped while others run. */
enum { THREADS = 8, SIZES = 40 };

typedef struct caller {
    const fv_session *session;
    const fv_tensor *feeds;
    fv_outputs *const *alone;
    int first, agreed;
    pthread_t thread;
} caller;

static fv_status run_feed(const fv_session *session, const fv_tensor *feed, fv_outputs *outputs,
                          fv_error *err)
{
    const fv_request request = {.size = sizeof request, .feeds = feed, .feed_count = 1};
    return fv_session_run(session, &request, outputs, err);
}

static void *call_every_size(void *argument)
{
    caller *self = argument;
    fv_outputs *outputs = fv_outputs_create();
    for (int i = 0; i < SIZES; i++) {
        const int size = (self->first + i) % SIZES;
        if (run_feed(self->session, &self->feeds[size], outputs, NULL) != FV_OK) continue;
        const fv_view want = fv_tensor_view(fv_outputs_get(self->alone[size], 0));
        self->agreed += !memcmp(fv_outputs_get(outputs, 0)->data, want.data, fv_view_bytes(&want));
    }
    fv_outputs_free(outputs);
    return NULL;
}

void fv_check_threads_agree(fv_context *context, fv_precision precision)
{
    fv_map parts[2] = {{.channels = 3}};
    fv_test_network network = fv_network_start(1, true, &parts[0]);
    parts[0] = fv_network_conv(&network, parts[0], 16, 3);
    parts[1] =
        fv_network_per_channel(&network, FV_PRELU, fv_network_conv(&network, parts[0], 8, 3));
    fv_network_output(&network,
                      fv_network_conv(&network, fv_network_join(&network, parts, 2), 5, 1));
    fv_tensor feeds[SIZES];
    for (int i = 0; i < SIZES; i++)
        feeds[i] =
            fv_network_feed(network.graph, &FV_SHAPE(1, 3, 1 + i / 8, 1 + i % 8), (uint64_t)i);
    fv_error err;
    fv_session *session;
    FV_ASSERT_OK(fv_session_from_graph(context, network.graph, precision, &session, &err));
    fv_outputs *alone[SIZES];
    for (int i = 0; i < SIZES; i++) {
        alone[i] = fv_outputs_create();
        FV_ASSERT_OK(run_feed(session, &feeds[i], alone[i], &err));
    }
    caller callers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        callers[i] = (caller){.session = session, .feeds = feeds, .alone = alone, .first = 3 * i};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_every_size, &callers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(callers[i].thread, NULL);
    for (int i = 0; i < THREADS; i++) assert_int_equal(callers[i].agreed, SIZES);
    for (int i = 0; i < SIZES; i++) fv_outputs_free(alone[i]);
    fv_session_free(session);
}
