#include "core/arith.h"
#include "support/dot_network.h"

static void keypoints_lie_on_the_dots_of_a_picture(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    fv_check_dots_are_found(context);
    fv_context_free(context);
}

static void any_format_view_or_size_of_image_works(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    fv_check_any_image_works(context);
    fv_context_free(context);
}

static void the_count_of_maps_tells_the_model(void **state)
{
    (void)state;
    static const int32_t channels[] = {
        [FV_SKELETON_BODY25] = 78, [FV_SKELETON_COCO18] = 57, [FV_SKELETON_MPI15] = 44};
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    for (size_t want = 0; want < FV_COUNT_OF(channels); want++) {
        if (!channels[want]) continue;
        const fv_pose_setup setup =
            fv_dot_setup(context, (fv_dot_design){.channels = channels[want]});
        void *model;
        fv_skeleton skeleton;
        FV_ASSERT_OK(fv_openpose_method()->open(&setup, &model, &skeleton, &err));
        assert_int_equal(skeleton, want);
        fv_openpose_method()->free(model);
        fv_graph_free(setup.graphs[0]);
    }
    fv_context_free(context);
}

static void other_networks_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        fv_dot_design design;
        fv_status status;
        const char *words;
    } cases[] = {
        {{.channels = 22}, FV_ERR_FORMAT, "hand network"},
        {{.channels = 71}, FV_ERR_FORMAT, "face network"},
        {{.channels = 10}, FV_ERR_FORMAT, "dots is not a body pose network: it gives 10 maps"},
        {{.stride = 4}, FV_ERR_FORMAT, "an eighth the size"},
        {{.width = 432, .height = 368}, FV_ERR_ARGUMENT, "only an input of 432x368"},
        {{.width = 8000, .height = 368}, FV_ERR_LIMIT, "at most 4096"},
    };
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        fv_pose_setup setup = fv_dot_setup(context, cases[i].design);
        setup.options.net_height = 256;
        void *model;
        fv_skeleton skeleton;
        FV_ASSERT_FAILS(fv_openpose_method()->open(&setup, &model, &skeleton, &err),
                        cases[i].status, cases[i].words);
        fv_graph_free(setup.graphs[0]);
    }
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(keypoints_lie_on_the_dots_of_a_picture),
             cmocka_unit_test(any_format_view_or_size_of_image_works),
             cmocka_unit_test(the_count_of_maps_tells_the_model),
             cmocka_unit_test(other_networks_are_refused_with_the_cause))
