/* Branches, loops, variables and lists. */
#include "support/control_checks.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 8, ADDITIONS = 200 };

typedef struct fixture {
    fv_context *context;
    fv_graph *graph;
    fv_session *session;
    fv_outputs *outputs;
    fv_id x;
} fixture;

static int set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    f->context = fv_test_cpu(FV_CPU_BEST, 2);
    f->graph = fv_graph_create("control");
    f->outputs = fv_outputs_create();
    f->x = fv_graph_input(f->graph, "x", 1, FV_FLOAT32, &(fv_shape){0});
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    if (!f->session) fv_graph_free(f->graph);
    fv_session_free(f->session);
    fv_outputs_free(f->outputs);
    fv_context_free(f->context);
    test_free(f);
    return 0;
}

static fv_id named(const fixture *f, const char *name, fv_id value)
{
    fv_graph_name(f->graph, value, name, strlen(name));
    return value;
}

static const fv_session *session_of(fixture *f)
{
    fv_error err;
    if (!f->session)
        FV_ASSERT_OK(
            fv_session_from_graph(f->context, f->graph, FV_PRECISION_AUTO, &f->session, &err));
    return f->session;
}

/* Either name may be NULL. */
static fv_status run(fixture *f, float x, const char *fetch, const char *target, fv_error *err)
{
    const fv_request request = {sizeof request,
                                FV_MEMORY_HOST,
                                &(fv_tensor){.dtype = FV_FLOAT32, .data = &x},
                                1,
                                &fetch,
                                fetch != NULL,
                                &target,
                                target != NULL};
    return fv_session_run(session_of(f), &request, f->outputs, err);
}

static int fetched(fixture *f, float x, const char *name)
{
    fv_error err;
    FV_ASSERT_OK(run(f, x, name, NULL, &err));
    return (int)*(const float *)fv_outputs_get(f->outputs, 0)->data;
}

static bool is_straight(fixture *f, const char *fetch)
{
    const fv_request request = {
        sizeof request, FV_MEMORY_HOST, &(fv_tensor){.dtype = FV_FLOAT32}, 1, &fetch, 1, NULL, 0};
    bool straight = false;
    fv_error err;
    FV_ASSERT_OK(fv_session_is_straight(session_of(f), &request, &straight, &err));
    return straight;
}

static fv_id add_to(const fixture *f, fv_id variable, fv_id amount)
{
    const fv_id old = FV_NODE(f->graph, FV_OP_READ, &(fv_attrs){.read_for_update = true}, variable);
    return FV_NODE(f->graph, FV_OP_ASSIGN, &(fv_attrs){.assign_keeps_shape = true}, variable,
                   fv_graph_binary(f->graph, FV_ADD, old, amount));
}

static fv_id counter(const fixture *f)
{
    const fv_id variable = fv_graph_variable(f->graph, "count", 5, FV_FLOAT32, &(fv_shape){0});
    named(f, "read", FV_NODE(f->graph, FV_OP_READ, NULL, variable));
    return variable;
}

static void random_programs_do_what_c_does(void **state)
{
    fv_check_random_programs(((fixture *)*state)->context, 400, 3);
}

static void lists_are_filled_and_data_decides_a_shape(void **state)
{
    fv_check_lists_and_computed_shapes(((fixture *)*state)->context, 5000, 3);
}

static void a_variable_must_be_assigned_and_then_lasts(void **state)
{
    fixture *f = *state;
    const fv_id variable = counter(f);
    named(f, "set", FV_NODE(f->graph, FV_OP_ASSIGN, NULL, variable, f->x));
    named(
        f, "twice",
        FV_NODE(f->graph, FV_OP_GROUP, NULL, add_to(f, variable, f->x), add_to(f, variable, f->x)));
    fv_id pair;
    fv_graph_new_constant(f->graph, FV_FLOAT32, &FV_SHAPE(2), &pair);
    named(f, "grow", add_to(f, variable, pair));
    fv_error err;
    FV_ASSERT_FAILS(run(f, 0, "read", NULL, &err), FV_ERR_ARGUMENT, "'count' has no value yet");
    FV_ASSERT_OK(run(f, 3, NULL, "set", &err));
    FV_ASSERT_OK(run(f, 10, NULL, "twice", &err));
    FV_ASSERT_FAILS(run(f, 0, NULL, "grow", &err), FV_ERR_ARGUMENT, "given float32 of shape 2");
    FV_ASSERT_FAILS(run(f, 0, "twice", NULL, &err), FV_ERR_ARGUMENT, "Name it as a target");
    assert_int_equal(fetched(f, 0, "read"), 23);
}

static void a_variable_is_a_constant_until_it_is_assigned(void **state)
{
    fixture *f = *state;
    named(f, "add", add_to(f, counter(f), f->x));
    f->graph->variables.items[0].initial = fv_graph_scalar(f->graph, 7);
    assert_true(is_straight(f, "read"));
    assert_int_equal(fetched(f, 0, "read"), 7);
    assert_int_equal(fetched(f, 2, "add"), 9);
    assert_int_equal(fetched(f, 0, "read"), 9);
}

static void *keep_adding(void *shared)
{
    fixture own = *(fixture *)shared;
    own.outputs = fv_outputs_create();
    for (int i = 0; i < ADDITIONS; i++) run(&own, 1, NULL, "add", NULL);
    for (int i = 0; i < ADDITIONS; i++) run(&own, 1, "read", NULL, NULL);
    fv_outputs_free(own.outputs);
    return NULL;
}

static void concurrent_runs_lose_no_update(void **state)
{
    fixture *f = *state;
    named(f, "add", add_to(f, counter(f), f->x));
    f->graph->variables.items[0].initial = fv_graph_scalar(f->graph, 0);
    session_of(f);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, keep_adding, f);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(fetched(f, 0, "read"), THREADS * ADDITIONS);
}

static void a_branch_that_is_never_taken_may_hold_anything(void **state)
{
    fixture *f = *state;
    fv_graph *graph = f->graph;
    const fv_id never = fv_graph_scalar(graph, 0);
    const fv_id yes = fv_graph_when(graph, never, true), no = fv_graph_when(graph, never, false);
    graph->after = yes;
    const fv_id unknown =
        FV_NODE(graph, FV_OP_UNSUPPORTED, &(fv_attrs){.unsupported = "Magic"}, f->x);
    graph->after = no;
    const fv_id sum = fv_graph_binary(graph, FV_ADD, f->x, f->x);
    graph->after = FV_NO_VALUE;
    named(f, "y", FV_NODE(graph, FV_OP_MERGE, NULL, named(f, "unknown", unknown), sum));
    assert_true(is_straight(f, "y"));
    assert_int_equal(fetched(f, 4, "y"), 8);
    fv_error err;
    FV_ASSERT_FAILS(run(f, 0, "unknown", NULL, &err), FV_ERR_ARGUMENT, "never taken");
}

static void failures_at_run_time_name_the_node(void **state)
{
    fixture *f = *state;
    fv_graph *graph = f->graph;
    named(f, "check", FV_NODE(graph, FV_OP_ASSERT, NULL, f->x));
    const fv_id list =
        named(f, "list", FV_NODE(graph, FV_OP_LIST, NULL, fv_graph_scalar(graph, 2)));
    named(f, "item", FV_NODE(graph, FV_OP_LIST_TAKE, NULL, list, f->x));
    named(f, "huge", FV_NODE(graph, FV_OP_LIST_SIZE, NULL, FV_NODE(graph, FV_OP_LIST, NULL, f->x)));
    graph->after = fv_graph_when(graph, f->x, true);
    named(f, "inside", FV_NODE(graph, FV_OP_IDENTITY, NULL, f->x));
    fv_error err;
    FV_ASSERT_OK(run(f, 1, "inside", "check", &err));
    FV_ASSERT_FAILS(run(f, 0, NULL, "check", &err), FV_ERR_ARGUMENT,
                    "'check' (assert): the model's");
    FV_ASSERT_FAILS(run(f, 0, "inside", NULL, &err), FV_ERR_ARGUMENT, "was not taken");
    FV_ASSERT_FAILS(run(f, 2, "item", NULL, &err), FV_ERR_ARGUMENT, "index 2 is out of range");
    FV_ASSERT_FAILS(run(f, 1, "item", NULL, &err), FV_ERR_ARGUMENT, "never written");
    FV_ASSERT_FAILS(run(f, 1, "list", NULL, &err), FV_ERR_FORMAT, "there is a list");
    FV_ASSERT_FAILS(run(f, 1e9f, "huge", NULL, &err), FV_ERR_LIMIT, "past the limit");
}

static void an_endless_loop_can_be_cancelled(void **state)
{
    fixture *f = *state;
    fv_graph *graph = f->graph;
    const fv_id loop = fv_graph_loop(graph),
                i = named(f, "i", fv_graph_loop_state(graph, loop, f->x));
    fv_graph_loop_next(graph, i, fv_graph_binary(graph, FV_ADD, i, f->x));
    const fv_id end = fv_graph_loop_end(graph, loop, fv_graph_scalar(graph, 1), FV_NO_VALUE);
    fv_graph_output(graph, fv_graph_loop_result(graph, end, i), "y", 1);
    const fv_request request = {.size = sizeof request,
                                .feeds = &(fv_tensor){.dtype = FV_FLOAT32, .data = &(float){1}},
                                .feed_count = 1};
    fv_job *job;
    fv_error err;
    FV_ASSERT_OK(fv_session_submit(session_of(f), &request, f->outputs, &job, &err));
    usleep(50000);
    assert_false(fv_job_poll(job));
    fv_job_cancel(job);
    FV_ASSERT_FAILS(fv_job_wait(job, &err), FV_ERR_CANCELLED, "");
    fv_job_free(job);
    FV_ASSERT_FAILS(run(f, 1, "i", NULL, &err), FV_ERR_ARGUMENT, "inside a loop");
}

static void loops_nested_too_deeply_are_refused(void **state)
{
    fixture *f = *state;
    fv_graph *graph = f->graph;
    enum { DEPTH = 10000 };
    static fv_id loops[DEPTH];
    for (int i = 0; i < DEPTH; i++) graph->after = loops[i] = fv_graph_loop(graph);
    fv_id end = FV_NO_VALUE;
    for (int i = DEPTH - 1; i >= 0; i--) {
        graph->after = i ? loops[i - 1] : FV_NO_VALUE;
        end = fv_graph_loop_end(graph, loops[i], f->x, end);
    }
    named(f, "end", end);
    fv_error err;
    FV_ASSERT_FAILS(run(f, 0, NULL, "end", &err), FV_ERR_LIMIT, "more than 64 loops");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
FV_TEST_MAIN(TEST(random_programs_do_what_c_does), TEST(lists_are_filled_and_data_decides_a_shape),
             TEST(a_variable_must_be_assigned_and_then_lasts),
             TEST(a_variable_is_a_constant_until_it_is_assigned),
             TEST(concurrent_runs_lose_no_update),
             TEST(a_branch_that_is_never_taken_may_hold_anything),
             TEST(failures_at_run_time_name_the_node), TEST(an_endless_loop_can_be_cancelled),
             TEST(loops_nested_too_deeply_are_refused))
