/* Branches, loops, variables and lists whose values lie on the GPU. */
#include "support/control_checks.h"

enum { STAYS_ON_THE_GPU = 1 << 14 };

static void random_programs_do_what_c_does(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_random_programs(context, 40, 100);
    fv_check_random_programs(context, fv_test_is_standin(context) ? 4 : 100, STAYS_ON_THE_GPU);
    fv_context_free(context);
}

static void lists_are_filled_and_data_decides_a_shape(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_lists_and_computed_shapes(context, 4, STAYS_ON_THE_GPU);
    fv_context_free(context);
}

static fv_status count_steps_off_the_gpu(const fv_run *run, void *count, fv_error *err)
{
    for (size_t i = 0; i < fv_run_step_count(run); i++)
        *(int *)count += fv_run_step(run, i).place == FV_STEP_LEAVES_GPU;
    return fv_run_execute(run, err);
}

/* Its result lies between the channels of another's, which must survive. */
static void a_step_without_a_kernel_runs_on_the_cpu(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_graph *graph = fv_graph_create("doubles");
    const fv_id x = fv_graph_input(graph, "x", 1, FV_FLOAT64, &FV_SHAPE(1, 2, 1, 1));
    const fv_attrs one_pixel = {.conv.window = {.strides = {1, 1}, .dilations = {1, 1}}};
    const fv_id filter = fv_graph_constant(graph, FV_FLOAT64, &FV_SHAPE(1, 1, 1, 1), &(double){3});
    const fv_id sum = fv_graph_binary(graph, FV_ADD, x, x);
    const fv_id product = FV_NODE(graph, FV_OP_CONV, &one_pixel, sum, filter);
    fv_graph_output(
        graph, FV_NODE(graph, FV_OP_CONCAT, &(fv_attrs){.concat_axis = 3}, sum, product), "y", 1);
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, graph, FV_PRECISION_FLOAT32, &session, &err));
    const fv_tensor feed = {
        .dtype = FV_FLOAT64, .rank = 4, .dims = {1, 2, 1, 1}, .data = (double[]){1, 10}};
    const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
    fv_outputs *outputs = fv_outputs_create();
    int off = 0;
    FV_ASSERT_OK(fv_session_watch(session, &request,
                                  &(fv_watcher){count_steps_off_the_gpu, &off, 0}, outputs, &err));
    assert_true(off > 0);
    const double *y = fv_outputs_get(outputs, 0)->data;
    assert_true(y[0] == 2 && y[1] == 6 && y[2] == 20 && y[3] == 60);
    fv_outputs_free(outputs);
    fv_session_free(session);
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(a_step_without_a_kernel_runs_on_the_cpu),
             cmocka_unit_test(random_programs_do_what_c_does),
             cmocka_unit_test(lists_are_filled_and_data_decides_a_shape))
