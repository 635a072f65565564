#include "core/arith.h"
#include "core/clock.h"
#include "core/error.h"
#include "image/stills.h"
#include "support/dot_network.h"

#include <sched.h>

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

static void frames_that_share_a_batch_get_their_own_people(void **state)
{
    (void)state;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 2);
    fv_check_batches_keep_frames_apart(context);
    fv_context_free(context);
}

enum { AT_ONCE = 4, STILLS = 11 };
static atomic_int stills_begun;

static void clear_width(const void *model, void *width)
{
    (void)model;
    *(int32_t *)width = 0;
}

/* No call ends before there is a batch of them. */
static fv_status note_width(const void *bad_width, const fv_image *image,
                            const atomic_bool *cancelled, void *width, fv_error *err)
{
    (void)cancelled;
    stills_begun++;
    for (const double start = fv_seconds(); stills_begun < AT_ONCE; sched_yield())
        if (fv_seconds() - start > 60) return fv_fail(err, FV_ERR_LIMIT, "It came alone.");
    if (image->width == *(const int32_t *)bad_width) return fv_fail(err, FV_ERR_IO, "A bad one.");
    *(int32_t *)width += image->width;
    return FV_OK;
}

static void a_job_brings_its_stills_at_once(void **state)
{
    (void)state;
    static const uint8_t pixels[STILLS];
    fv_image images[STILLS];
    int32_t widths[STILLS], bad_width = 0;
    void *results[STILLS];
    for (int i = 0; i < STILLS; i++) {
        images[i] = (fv_image){i + 1, 1, FV_PIXEL_GREY, .planes = {pixels}};
        results[i] = &widths[i];
    }
    const fv_stills stills = {&bad_width, clear_width, note_width, images,
                              results,    STILLS,      AT_ONCE};
    fv_error err;
    fv_job *job;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    FV_ASSERT_OK(fv_stills_submit(context, &stills, &job, &err));
    FV_ASSERT_OK(fv_job_wait(job, &err));
    fv_job_free(job);
    for (int i = 0; i < STILLS; i++) assert_int_equal(widths[i], i + 1);
    bad_width = 6;
    FV_ASSERT_OK(fv_stills_submit(context, &stills, &job, &err));
    FV_ASSERT_FAILS(fv_job_wait(job, &err), FV_ERR_IO, "A bad one");
    fv_job_free(job);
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
        {{.width = 432, .height = 256}, FV_ERR_ARGUMENT, "does not take a batch of 2"},
        {{.width = 8000, .height = 368}, FV_ERR_LIMIT, "at most 4096"},
    };
    fv_error err;
    fv_context *context = fv_test_cpu(FV_CPU_BEST, 1);
    for (size_t i = 0; i < FV_COUNT_OF(cases); i++) {
        fv_pose_setup setup = fv_dot_setup(context, cases[i].design);
        setup.options.net_height = 256;
        setup.options.batch = 2;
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
             cmocka_unit_test(frames_that_share_a_batch_get_their_own_people),
             cmocka_unit_test(a_job_brings_its_stills_at_once),
             cmocka_unit_test(the_count_of_maps_tells_the_model),
             cmocka_unit_test(other_networks_are_refused_with_the_cause))
