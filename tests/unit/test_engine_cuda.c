/* Whole networks on the GPU. */
#include "support/networks.h"

static void random_networks_match_the_references(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_random_networks(context, FV_PRECISION_FLOAT32, 60);
    fv_context_free(context);
}

static fv_context *with_tensor_cores(void)
{
    fv_context *context = fv_test_cuda();
    if (fv_test_quickest_precision(context) == FV_PRECISION_FLOAT16) return context;
    fv_context_free(context);
    fv_test_skip("float16 needs a GPU with tensor cores");
}

static void they_do_so_in_float16(void **state)
{
    (void)state;
    fv_context *context = with_tensor_cores();
    fv_check_random_networks(context, FV_PRECISION_FLOAT16, 150);
    fv_context_free(context);
}

static void eight_threads_give_the_bytes_of_one(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_check_threads_agree(context, fv_test_quickest_precision(context));
    fv_context_free(context);
}

static fv_session *two_layers(fv_context *context, fv_precision precision, fv_tensor *feed)
{
    fv_map x = {.channels = 8};
    fv_test_network network = fv_network_start(1, false, &x);
    fv_network_output(&network,
                      fv_network_conv(&network, fv_network_conv(&network, x, 8, 1), 8, 1));
    *feed = fv_network_feed(network.graph, &FV_SHAPE(1, 3, 3, 8), 1);
    fv_session *session;
    fv_error err;
    FV_ASSERT_OK(fv_session_from_graph(context, network.graph, precision, &session, &err));
    return session;
}

static void an_overflow_is_reported_for_its_own_run_alone(void **state)
{
    (void)state;
    fv_context *context = with_tensor_cores();
    fv_tensor feed;
    fv_session *session = two_layers(context, FV_PRECISION_FLOAT16, &feed);
    const fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
    fv_outputs *outputs = fv_outputs_create();
    fv_error err;
    *(float *)feed.data = 1e9f;
    FV_ASSERT_FAILS(fv_session_run(session, &request, outputs, &err), FV_ERR_OVERFLOW, "float32");
    assert_int_equal(fv_outputs_count(outputs), 0);
    *(float *)feed.data = 1;
    FV_ASSERT_OK(fv_session_run(session, &request, outputs, &err));
    fv_outputs_free(outputs);
    fv_session_free(session);
    fv_context_free(context);
}

static void a_result_can_stay_on_the_device_and_be_fed_back(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    fv_tensor first;
    fv_session *session = two_layers(context, FV_PRECISION_FLOAT32, &first);
    fv_outputs *outputs[2] = {fv_outputs_create(), fv_outputs_create()};
    fv_error err;
    for (int i = 0; i < 2; i++) {
        fv_tensor feed = first;
        fv_request request = {.size = sizeof request, .feeds = &feed, .feed_count = 1};
        request.output_memory = i ? FV_MEMORY_DEVICE : FV_MEMORY_HOST;
        FV_ASSERT_OK(fv_session_run(session, &request, outputs[i], &err));
        feed = *fv_outputs_get(outputs[i], 0);
        assert_int_equal(feed.memory, request.output_memory);
        feed.name = "x";
        request.output_memory = FV_MEMORY_HOST;
        FV_ASSERT_OK(fv_session_run(session, &request, outputs[i], &err));
    }
    fv_session_free(session);
    fv_context_free(context);
    assert_memory_equal(fv_outputs_get(outputs[0], 0)->data, fv_outputs_get(outputs[1], 0)->data,
                        sizeof(float[3][3][8]));
    fv_outputs_free(outputs[0]);
    fv_outputs_free(outputs[1]);
}

FV_TEST_MAIN(cmocka_unit_test(random_networks_match_the_references),
             cmocka_unit_test(they_do_so_in_float16),
             cmocka_unit_test(eight_threads_give_the_bytes_of_one),
             cmocka_unit_test(an_overflow_is_reported_for_its_own_run_alone),
             cmocka_unit_test(a_result_can_stay_on_the_device_and_be_fed_back))
