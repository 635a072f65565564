/* fv_orb_enqueue on the caller's own streams, against the CPU. */
#include "device/context.h"
#include "device/cuda/state.h"
#include "support/orb_checks.h"

#include <string.h>

enum { CAPACITY = 600, MOST_FRAMES = 24 };

typedef struct result {
    _Alignas(16) uint8_t descriptors[CAPACITY * FV_ORB_DESCRIPTOR_BYTES];
    fv_feature keypoints[CAPACITY];
    fv_feature_count count;
} result;

/* A caller with its pictures, a stream, and memory for them on either side of the bus. */
typedef struct camera {
    fv_context *context;
    fv_orb_options options;
    fv_cuda_queue *queue;
    int count, frames, frames_right;
    size_t image_bytes;
    fv_image images[MOST_FRAMES];
    fv_features *want[MOST_FRAMES];
    struct memory {
        result results[MOST_FRAMES];
        uint8_t pixels[];
    } * pinned, *device;
} camera;

static camera open_camera(fv_context *context, int count, int32_t width, int32_t height)
{
    fv_error err;
    fv_context *cpu = fv_test_cpu(FV_CPU_BEST, 1);
    fv_random random = fv_random_seeded(width);
    camera c = {context, fv_orb_test_defaults(), .count = count, .image_bytes = width * height};
    c.options.features = width / 2;
    c.options.levels = width / 80 + 1;
    c.options.edge_threshold = 5;
    c.options.patch_size = 15 + width % 17;
    FV_ASSERT_OK(fv_cuda_queue_create(context->cuda, &c.queue, &err));
    const size_t bytes = sizeof *c.pinned + count * c.image_bytes;
    FV_ASSERT_OK(fv_context_alloc(context, FV_MEMORY_PINNED, bytes, (void **)&c.pinned, &err));
    FV_ASSERT_OK(fv_context_alloc(context, FV_MEMORY_DEVICE, bytes, (void **)&c.device, &err));
    memset(c.pinned, 0, bytes);
    for (int i = 0; i < count; i++) {
        c.images[i] = fv_orb_test_scene(&random, width, height);
        c.want[i] = fv_orb_test_extract(cpu, &c.options, &c.images[i], NULL);
        memcpy(c.pinned->pixels + i * c.image_bytes, c.images[i].planes[0], c.image_bytes);
    }
    assert_true(fv_features_count(c.want[0]) > 0);
    fv_context_free(cpu);
    return c;
}

static void close_camera(camera *c)
{
    for (int i = 0; i < c->count; i++) {
        fv_orb_test_image_free(&c->images[i]);
        fv_features_free(c->want[i]);
    }
    fv_context_release(c->context, FV_MEMORY_PINNED, c->pinned);
    fv_context_release(c->context, FV_MEMORY_DEVICE, c->device);
    fv_cuda_queue_free(c->queue);
}

/* By a detector that is gone before the work starts. The stream itself takes the pixels up, for
 * device memory, and brings the results down. */
static fv_status enqueue(const camera *c, fv_memory memory, int first, int count, fv_error *err)
{
    fv_image images[MOST_FRAMES];
    fv_feature_buffers buffers[MOST_FRAMES];
    for (int i = 0; i < count; i++) {
        const size_t at = (first + i) * c->image_bytes;
        result *out = &c->device->results[first + i];
        buffers[i] = (fv_feature_buffers){out->keypoints, out->descriptors, &out->count, CAPACITY};
        images[i] = c->images[first + i];
        images[i].memory = memory;
        if (memory == FV_MEMORY_PINNED) images[i].planes[0] = c->pinned->pixels + at;
        if (memory != FV_MEMORY_DEVICE) continue;
        images[i].planes[0] = c->device->pixels;
        images[i].stream = c->queue->stream;
        FV_TRY(
            fv_cuda_copy(c->queue, c->device->pixels, c->pinned->pixels + at, c->image_bytes, err));
    }
    fv_orb *orb;
    FV_TRY(fv_orb_create(c->context, &c->options, &orb, err));
    const fv_status status =
        fv_orb_enqueue(orb, images, NULL, count, buffers, c->queue->stream, err);
    fv_orb_free(orb);
    FV_TRY(status);
    FV_TRY(fv_cuda_copy(c->queue, &c->pinned->results[first], &c->device->results[first],
                        count * sizeof(result), err));
    return fv_cuda_clear(c->queue, &c->device->results[first], count * sizeof(result), err);
}

static fv_feature_list list_result(const camera *c, int index)
{
    const result *r = &c->pinned->results[index];
    return (fv_feature_list){r->count.count, r->keypoints, r->descriptors};
}

static void check_results(const camera *c)
{
    fv_error err;
    FV_ASSERT_OK(fv_cuda_wait(c->queue, &err));
    for (int i = 0; i < c->count; i++)
        fv_check_same_features(list_result(c, i), fv_list_features(c->want[i]), "a stream");
    memset(c->pinned->results, 0, sizeof c->pinned->results);
}

/* The stand-in runs nothing until it is waited for, so there a wait would show. */
static void frames_queue_up_with_no_wait_and_no_more_memory(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cuda();
    camera c = open_camera(context, 6, 90, 50);
    for (fv_memory memory = FV_MEMORY_PINNED; memory <= FV_MEMORY_DEVICE; memory++) {
        FV_ASSERT_OK(enqueue(&c, memory, 0, 1, &err));
        const uint64_t used = atomic_load(&context->memory_used);
        for (int i = 1; i < c.count; i++) FV_ASSERT_OK(enqueue(&c, memory, i, 1, &err));
        assert_int_equal(atomic_load(&context->memory_used), used);
        if (fv_test_is_standin(context)) assert_int_equal(list_result(&c, 0).count, 0);
        check_results(&c);
    }
    close_camera(&c);
    fv_context_free(context);
}

static void host_frames_do_not_overwrite_those_still_on_their_way(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cuda();
    camera c = open_camera(context, 10, 70, 40);
    FV_ASSERT_OK(enqueue(&c, FV_MEMORY_HOST, 0, 1, &err));
    const uint64_t for_one = atomic_load(&context->memory_used);
    for (int i = 1; i < c.count; i++) FV_ASSERT_OK(enqueue(&c, FV_MEMORY_HOST, i, 1, &err));
    assert_true(atomic_load(&context->memory_used) <= 4 * for_one);

    /* A blocking call in between takes no workspace that is still at work. */
    fv_features *got = fv_orb_test_extract(context, &c.options, &c.images[0], NULL);
    fv_check_same_features(fv_list_features(got), fv_list_features(c.want[0]), "a blocking call");
    fv_features_free(got);
    check_results(&c);
    close_camera(&c);
    fv_context_free(context);
}

static void a_batch_may_be_longer_than_one_launch_takes(void **state)
{
    (void)state;
    fv_error err;
    fv_context *context = fv_test_cuda();
    camera c = open_camera(context, MOST_FRAMES, 60, 40);
    FV_ASSERT_OK(enqueue(&c, FV_MEMORY_HOST, 0, c.count, &err));
    check_results(&c);
    close_camera(&c);
    fv_context_free(context);
}

static void *film(void *opaque)
{
    camera *c = opaque;
    for (int frame = 0; frame < c->frames; frame++) {
        const int i = frame % c->count;
        c->frames_right += !enqueue(c, FV_MEMORY_DEVICE, i, 1, NULL) &&
                           !fv_cuda_wait(c->queue, NULL) &&
                           fv_are_same_features(list_result(c, i), fv_list_features(c->want[i]));
    }
    return NULL;
}

static void two_cameras_with_their_own_streams_give_the_cpus_bytes(void **state)
{
    (void)state;
    fv_context *context = fv_test_cuda();
    const int shrink = fv_test_is_standin(context) ? 8 : 1, frames = shrink > 1 ? 4 : 1000;
    camera cameras[2] = {open_camera(context, 3, 752 / shrink, 480 / shrink),
                         open_camera(context, 3, 640 / shrink, 480 / shrink)};
    cameras[0].frames = 1;
    film(&cameras[0]);
    const uint64_t for_one = atomic_load(&context->memory_used);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        cameras[i].frames = frames;
        cameras[i].frames_right = 0;
        assert_int_equal(pthread_create(&threads[i], NULL, film, &cameras[i]), 0);
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    assert_true(atomic_load(&context->memory_used) <= 2 * for_one);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(cameras[i].frames_right, frames);
        close_camera(&cameras[i]);
    }
    fv_context_free(context);
}

FV_TEST_MAIN(cmocka_unit_test(frames_queue_up_with_no_wait_and_no_more_memory),
             cmocka_unit_test(host_frames_do_not_overwrite_those_still_on_their_way),
             cmocka_unit_test(a_batch_may_be_longer_than_one_launch_takes),
             cmocka_unit_test(two_cameras_with_their_own_streams_give_the_cpus_bytes))
