/* Sessions as a caller sees them: names, shapes, jobs and what goes wrong. */
#include "support/networks.h"

#include <string.h>

typedef struct fixture {
    fv_context *context;
    fv_session *session;
    fv_outputs *outputs;
} fixture;

static const float six[] = {-1, 2, -3, 4, -5, 6};
static const fv_tensor x_feed = {"x", FV_FLOAT32, 2, {2, 3}, .data = six};

static fv_id named(fv_graph *graph, const char *name, fv_id id)
{
    fv_graph_name(graph, id, name, strlen(name));
    return id;
}

static fv_graph *small_graph(void)
{
    fv_graph *graph = fv_graph_create("small.net");
    const fv_id x = fv_graph_input(graph, "x", 1, FV_FLOAT32, &FV_SHAPE(-1, 3));
    const fv_id dims = fv_graph_input(graph, "dims", 4, FV_INT64, &FV_SHAPE(2));
    const fv_id relu = named(graph, "relu", fv_graph_unary(graph, FV_RELU, x));
    const fv_id two = named(graph, "two", fv_graph_scalar(graph, 2));
    fv_graph_output(graph, fv_graph_binary(graph, FV_MULTIPLY, relu, two), "y", 1);
    named(graph, "reshaped", FV_NODE(graph, FV_OP_RESHAPE, NULL, relu, dims));
    named(graph, "half", FV_NODE(graph, FV_OP_CAST, &(fv_attrs){.cast = FV_FLOAT16}, relu));
    fv_id odd = x;
    for (int i = 0; i < 3; i++)
        odd = FV_NODE(graph, FV_OP_UNSUPPORTED, &(fv_attrs){.unsupported = i % 2 ? "Foo" : "Bar"},
                      odd);
    named(graph, "odd", odd);
    return graph;
}

static void open_with_limit(fixture *with, uint64_t memory_limit)
{
    const fv_context_options options = {
        .size = sizeof options, .device = FV_DEVICE_CPU, .memory_limit = memory_limit};
    fv_error err;
    FV_ASSERT_OK(fv_context_create(&options, &with->context, &err));
    FV_ASSERT_OK(fv_session_from_graph(with->context, small_graph(), FV_PRECISION_AUTO,
                                       &with->session, &err));
    with->outputs = fv_outputs_create();
}

static void close_all(const fixture *with)
{
    fv_context_free(with->context); /* first, as the others keep it alive */
    fv_session_free(with->session);
    fv_outputs_free(with->outputs);
}

static fv_status run(const fixture *with, const fv_tensor *feeds, size_t count, const char *fetch,
                     fv_error *err)
{
    const fv_request request = {.size = sizeof request,
                                .feeds = feeds,
                                .feed_count = count,
                                .fetches = &fetch,
                                .fetch_count = fetch != NULL};
    return fv_session_run(with->session, &request, with->outputs, err);
}

static void assert_result(const fixture *with, const char *name, const void *want, size_t bytes)
{
    assert_int_equal(fv_outputs_count(with->outputs), 1);
    assert_string_equal(fv_outputs_get(with->outputs, 0)->name, name);
    assert_memory_equal(fv_outputs_get(with->outputs, 0)->data, want, bytes);
}

static void any_tensor_can_be_fed_or_fetched(void **state)
{
    (void)state;
    fixture with;
    fv_error err;
    open_with_limit(&with, 0);
    FV_ASSERT_OK(run(&with, &x_feed, 1, NULL, &err));
    assert_result(&with, "y", ((float[]){0, 4, 0, 8, 0, 12}), sizeof six);
    FV_ASSERT_OK(run(&with, &x_feed, 1, "x:0", &err));
    assert_result(&with, "x:0", six, sizeof six);
    FV_ASSERT_OK(run(&with, NULL, 0, "two", &err));
    assert_result(&with, "two", &(float){2}, sizeof(float));
    FV_ASSERT_OK(run(&with, &x_feed, 1, "half", &err));
    assert_result(&with, "half", ((uint16_t[]){0, 0x4000, 0, 0x4400, 0, 0x4600}), sizeof six / 2);
    fv_tensor inner = x_feed;
    inner.name = "relu";
    FV_ASSERT_OK(run(&with, &inner, 1, "y", &err));
    assert_result(&with, "y", ((float[]){-2, 4, -6, 8, -10, 12}), sizeof six);
    const fv_tensor empty = {"x", FV_FLOAT32, 2, {0, 3}, .data = NULL};
    FV_ASSERT_OK(run(&with, &empty, 1, "y", &err));
    assert_int_equal(fv_outputs_get(with.outputs, 0)->dims[0], 0);
    close_all(&with);
}

static void a_feed_that_decides_a_shape_gets_a_plan_for_each_value(void **state)
{
    (void)state;
    fixture with;
    fv_error err;
    open_with_limit(&with, 0);
    int64_t dims[2] = {0, -1};
    const fv_tensor feeds[] = {x_feed, {"dims", FV_INT64, 1, {2}, .data = dims}};
    for (dims[0] = 1; dims[0] <= 3; dims[0]++) {
        FV_ASSERT_OK(run(&with, feeds, 2, "reshaped", &err));
        assert_int_equal(fv_outputs_get(with.outputs, 0)->dims[1], 6 / dims[0]);
    }
    FV_ASSERT_FAILS(run(&with, feeds, 2, "reshaped", &err), FV_ERR_ARGUMENT,
                    "small.net: node 'reshaped' (reshape): 2x3 cannot become 4x?");
    assert_int_equal(fv_outputs_count(with.outputs), 0);
    close_all(&with);
}

static void wrong_requests_name_the_cause(void **state)
{
    (void)state;
    fixture with;
    fv_error err;
    open_with_limit(&with, 0);
    FV_ASSERT_FAILS(run(&with, &x_feed, 1, "odd", &err), FV_ERR_UNSUPPORTED, "have: Bar, Foo. ");
    FV_ASSERT_FAILS(run(&with, &x_feed, 1, "z", &err), FV_ERR_ARGUMENT, "'z'. Its outputs: 'y'");
    FV_ASSERT_FAILS(run(&with, NULL, 0, "y", &err), FV_ERR_ARGUMENT,
                    "its input 'x' (float32, ?x3)");
    FV_ASSERT_FAILS(run(&with, NULL, 1, "y", &err), FV_ERR_ARGUMENT, "more feeds");
    FV_ASSERT_FAILS(run(&with, (fv_tensor[]){x_feed, x_feed}, 2, "y", &err), FV_ERR_ARGUMENT,
                    "fed twice");
    const struct {
        fv_tensor feed;
        const char *words;
    } cases[] = {
        {{"x", FV_FLOAT32, 2, {3, 2}, .data = six},
         "shape ?x3, and was given float32 of shape 3x2"},
        {{"x", FV_INT32, 2, {2, 3}, .data = six}, "given int32"},
        {{"x", FV_FLOAT32, 2, {-1, 3}, .data = six}, "all of them known"},
        {{"x", FV_FLOAT32, 99, {2, 3}, .data = six}, "at most 8 dimensions"},
        {{"x", FV_FLOAT32, 2, {2, 3}, .data = NULL}, "no data"},
        {{"x", FV_FLOAT32, 2, {2, 3}, .data = six, .memory = FV_MEMORY_DEVICE}, "CUDA context"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        FV_ASSERT_FAILS(run(&with, &cases[i].feed, 1, "y", &err), FV_ERR_ARGUMENT, cases[i].words);
    close_all(&with);
}

static void a_run_past_the_budget_fails_and_a_smaller_one_then_works(void **state)
{
    (void)state;
    static const float zeros[3000];
    fixture with;
    fv_error err;
    open_with_limit(&with, 4096);
    const fv_tensor large = {"x", FV_FLOAT32, 2, {1000, 3}, .data = zeros};
    FV_ASSERT_FAILS(run(&with, &large, 1, "y", &err), FV_ERR_MEMORY, "memory_limit");
    FV_ASSERT_OK(run(&with, &x_feed, 1, "y", &err));
    close_all(&with);
}

static void a_job_keeps_its_own_copy_of_the_request(void **state)
{
    (void)state;
    fixture with;
    fv_error err;
    open_with_limit(&with, 0);
    char name[] = "relu";
    fv_tensor feed = x_feed;
    const fv_request request = {.size = sizeof request,
                                .feeds = &feed,
                                .feed_count = 1,
                                .fetches = (const char *[]){name},
                                .fetch_count = 1,
                                .targets = (const char *[]){"y"},
                                .target_count = 1};
    fv_job *job;
    FV_ASSERT_OK(fv_session_submit(with.session, &request, with.outputs, &job, &err));
    name[0] = '?';
    feed.rank = 0;
    FV_ASSERT_OK(fv_job_wait(job, &err));
    assert_int_equal(fv_job_poll(job), 1);
    assert_result(&with, "relu", ((float[]){0, 2, 0, 4, 0, 6}), sizeof six);
    fv_job_free(job);
    close_all(&with);
}

FV_TEST_MAIN(cmocka_unit_test(any_tensor_can_be_fed_or_fetched),
             cmocka_unit_test(a_feed_that_decides_a_shape_gets_a_plan_for_each_value),
             cmocka_unit_test(wrong_requests_name_the_cause),
             cmocka_unit_test(a_run_past_the_budget_fails_and_a_smaller_one_then_works),
             cmocka_unit_test(a_job_keeps_its_own_copy_of_the_request))
