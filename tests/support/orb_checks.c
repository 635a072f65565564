#include "support/orb_checks.h"

#include "core/arith.h"
#include "device/workspace.h"
#include "orb/orb.h"
#include "support/image_checks.h"
#include "support/toy_blazepose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GIVEN = 24, MOST_THREADS = 16 };

typedef struct trial {
    fv_orb_options options;
    fv_image image, mask_image;
    const fv_image *mask;
    fv_feature given[GIVEN];
    size_t capacity;
    fv_features *found, *described;
    char name[256];
} trial;

/* Some lie outside the image, and some have angles that no detector gives. */
static void draw_given(fv_random *random, trial *t)
{
    fv_error err;
    fv_orb_pyramid pyramid;
    FV_ASSERT_OK(
        fv_orb_plan_pyramid(&t->options, 6, t->image.width, t->image.height, &pyramid, &err));
    for (int i = 0; i < GIVEN; i++) {
        const float beyond = i % 8 ? 1.0f : 300.0f, turns = i % 5 ? 1.0f : 50.0f;
        fv_feature *point = &t->given[i];
        *point = (fv_feature){.size = 7, .response = (float)i};
        point->x = fv_random_float(random, -beyond, (float)t->image.width + beyond);
        point->y = fv_random_float(random, -beyond, (float)t->image.height + beyond);
        point->angle = i ? fv_random_float(random, 360 * (1 - turns), 360 * turns) : -1;
        point->octave = fv_random_int(random, 0, pyramid.count - 1);
    }
}

static void check_enqueue(fv_context *context, const fv_orb *orb, const trial *t)
{
    fv_error err;
    const size_t each = FV_ORB_DESCRIPTOR_BYTES + sizeof(fv_feature);
    const size_t bytes = t->capacity * each + sizeof(fv_feature_count);
    void *memory;
    FV_ASSERT_OK(fv_context_alloc(context, FV_MEMORY_PINNED, bytes, &memory, &err));
    uint8_t *start = memset(memory, 0xff, bytes);
    const fv_feature_buffers buffers = {
        (fv_feature *)(start + t->capacity * FV_ORB_DESCRIPTOR_BYTES), start,
        (fv_feature_count *)(start + t->capacity * each), t->capacity};
    FV_ASSERT_OK(fv_orb_enqueue(orb, &t->image, &t->mask, 1, &buffers, NULL, &err));
    if (context->cuda) {
        fv_workspace *workspace;
        FV_ASSERT_OK(fv_workspace_borrow(context, NULL, &workspace, &err));
        FV_ASSERT_OK(fv_cuda_follow(workspace->queue, NULL, &err));
        FV_ASSERT_OK(fv_workspace_wait(workspace, &err));
        fv_workspace_give_back(workspace);
    }
    fv_feature_list want = fv_list_features(t->found);
    assert_int_equal(buffers.count->overflow, want.count > t->capacity);
    want.count = fv_min(want.count, t->capacity);
    fv_check_same_features(
        (fv_feature_list){buffers.count->count, buffers.keypoints, buffers.descriptors}, want,
        t->name);
    fv_context_release(context, FV_MEMORY_PINNED, memory);
}

static void check_trial(fv_context *context, const trial *t, fv_features *got)
{
    fv_error err;
    fv_orb *orb = fv_orb_test_create(context, &t->options);
    fv_feature_list want = fv_list_features(t->found);
    FV_ASSERT_OK(fv_orb_extract(orb, &t->image, t->mask, got, &err));
    fv_check_same_features(fv_list_features(got), want, t->name);
    check_enqueue(context, orb, t);

    FV_ASSERT_OK(fv_orb_detect(orb, &t->image, t->mask, got, &err));
    fv_check_same_features(fv_list_features(got),
                           (fv_feature_list){want.count, want.keypoints, NULL}, t->name);
    if (t->options.keep_order) { /* describing what was detected is extracting */
        FV_ASSERT_OK(
            fv_orb_describe(orb, &t->image, fv_features_keypoints(got), want.count, got, &err));
        fv_check_same_features(fv_list_features(got), want, t->name);
    }
    FV_ASSERT_OK(fv_orb_describe(orb, &t->image, t->given, GIVEN, got, &err));
    fv_check_same_features(fv_list_features(got), fv_list_features(t->described), t->name);
    fv_orb_free(orb);
}

static void start_trial(fv_random *random, fv_context *context, trial *t)
{
    fv_error err;
    const int32_t shape = fv_random_int(random, 0, 7);
    const int32_t width = fv_random_int(random, shape ? 60 : 1,
                                        shape == 1 ? 700
                                        : shape    ? 200
                                                   : 50);
    const int32_t height = fv_random_int(random, shape == 1 ? 1 : 50, shape == 1 ? 75 : 160);
    t->options = fv_orb_test_options(random);
    t->image = fv_orb_test_scene(random, width, height);
    t->mask_image = fv_orb_test_mask(random, width, height);
    t->mask = fv_random_int(random, 0, 2) ? NULL : &t->mask_image;
    t->capacity = fv_random_int(random, 0, 150);
    draw_given(random, t);
    fv_orb *orb = fv_orb_test_reference(context, &t->options);
    FV_ASSERT_OK(fv_orb_extract(orb, &t->image, t->mask, t->found, &err));
    FV_ASSERT_OK(fv_orb_describe(orb, &t->image, t->given, GIVEN, t->described, &err));
    fv_orb_free(orb);
}

void fv_check_orb_matches_reference(fv_context *const *contexts, size_t count, int rounds)
{
    fv_random random = fv_random_seeded(51);
    trial t = {.found = fv_features_create(), .described = fv_features_create()};
    fv_features *got = fv_features_create();
    size_t total = 0;
    for (int round = 0; round < rounds; round++) {
        start_trial(&random, contexts[0], &t);
        total += fv_features_count(t.found);
        if (t.options.hard_cap)
            assert_true(fv_features_count(t.found) <= (size_t)t.options.features);
        for (size_t i = 0; i < count; i++) {
            snprintf(t.name, sizeof t.name, "round %d, %dx%d%s on %s", round, t.image.width,
                     t.image.height, t.options.spread ? ", spread" : "",
                     fv_context_description(contexts[i]));
            check_trial(contexts[i], &t, got);
        }
        fv_orb_test_image_free(&t.image);
        fv_orb_test_image_free(&t.mask_image);
    }
    assert_true(total > 0);
    fv_features_free(t.found);
    fv_features_free(t.described);
    fv_features_free(got);
}

void fv_check_orb_formats(fv_context *context, fv_memory memory, int rounds)
{
    fv_error err;
    fv_random random = fv_random_seeded(52);
    fv_orb_options options = fv_orb_test_defaults();
    options.features = 8;
    options.levels = options.edge_threshold = 2;
    fv_orb *reference = fv_orb_test_reference(context, &options);
    fv_features *want = fv_features_create();
    size_t total = 0;
    for (int round = 0; round < rounds * FV_PIXEL_GREY16; round++) {
        fv_test_image test = fv_test_image_create(&random, round % FV_PIXEL_GREY16 + 1);
        const fv_image *mask = test.image.format == FV_PIXEL_GREY ? &test.image : NULL;
        FV_ASSERT_OK(fv_orb_extract(reference, &test.image, mask, want, &err));
        fv_image moved;
        void *block = fv_test_image_move(context, &test, memory, &moved);
        fv_features *got = fv_orb_test_extract(context, &options, &moved, mask ? &moved : NULL);
        fv_context_release(context, memory, block);
        fv_check_same_features(fv_list_features(got), fv_list_features(want), "a pixel format");
        total += fv_features_count(got);
        fv_features_free(got);
        fv_test_image_free(&test);
    }
    assert_true(total > 0);
    fv_features_free(want);
    fv_orb_free(reference);
}

void fv_check_orb_batches(fv_context *context)
{
    enum { COUNT = 6 };
    static const int32_t sizes[COUNT][2] = {{120, 90}, {120, 90}, {1, 1},
                                            {77, 130}, {150, 80}, {120, 90}};
    fv_error err;
    fv_random random = fv_random_seeded(53);
    fv_image images[COUNT], mask = fv_orb_test_mask(&random, 77, 130);
    const fv_image *masks[COUNT] = {[3] = &mask};
    fv_features *features[COUNT];
    for (int i = 0; i < COUNT; i++) {
        images[i] = fv_orb_test_scene(&random, sizes[i][0], sizes[i][1]);
        features[i] = fv_features_create();
    }
    fv_orb *orb = fv_orb_test_create(context, NULL);
    fv_job *job;
    FV_ASSERT_OK(fv_orb_submit(orb, images, masks, COUNT, features, &job, &err));
    FV_ASSERT_OK(fv_job_wait(job, &err));
    fv_job_free(job);
    assert_true(fv_features_count(features[0]) > 0);
    for (int i = 0; i < COUNT; i++) {
        fv_features *want = fv_orb_test_extract(context, NULL, &images[i], masks[i]);
        fv_check_same_features(fv_list_features(features[i]), fv_list_features(want), "a batch");
        fv_features_free(want);
        fv_features_free(features[i]);
        fv_orb_test_image_free(&images[i]);
    }
    fv_orb_test_image_free(&mask);
    fv_orb_free(orb);
}

typedef struct camera {
    pthread_t thread;
    fv_context *context;
    fv_orb_options options;
    fv_image image;
    fv_features *want;
    int frames, frames_right;
} camera;

static void *film(void *opaque)
{
    camera *c = opaque;
    fv_features *got = fv_features_create();
    for (int frame = 0; frame < c->frames; frame++) {
        fv_orb *orb;
        c->frames_right += !fv_orb_create(c->context, &c->options, &orb, NULL) &&
                           !fv_orb_extract(orb, &c->image, NULL, got, NULL) &&
                           fv_are_same_features(fv_list_features(got), fv_list_features(c->want));
        fv_orb_free(orb);
    }
    fv_features_free(got);
    return NULL;
}

void fv_check_orb_threads(fv_context *context, int threads, int frames)
{
    fv_random random = fv_random_seeded(56);
    camera cameras[MOST_THREADS];
    assert_true(threads <= MOST_THREADS);
    for (int i = 0; i < threads; i++) {
        camera *c = &cameras[i];
        *c = (camera){.context = context, .options = fv_orb_test_defaults(), .frames = 1};
        c->options.features = 100;
        c->options.patch_size = 31 + (i % 2 ? i : -i);
        c->options.spread = i % 5 == 4;
        c->image = fv_orb_test_scene(&random, 120 + 9 * i, 150 - 3 * i);
        c->want = fv_orb_test_extract(context, &c->options, &c->image, NULL);
    }
    fv_check_toy_people_are_found(fv_context_retain(context));
    const uint64_t serial_memory = atomic_load(&context->memory_used);
    for (int i = 0; i < threads; i++) film(&cameras[i]);
    assert_true(atomic_load(&context->memory_used) <= serial_memory);

    for (int i = 0; i < threads; i++) {
        cameras[i].frames = frames;
        assert_int_equal(pthread_create(&cameras[i].thread, NULL, film, &cameras[i]), 0);
    }
    fv_check_toy_people_are_found(fv_context_retain(context));
    for (int i = 0; i < threads; i++) pthread_join(cameras[i].thread, NULL);
    assert_true(atomic_load(&context->memory_used) <= (threads + 1) * serial_memory);
    for (int i = 0; i < threads; i++) {
        assert_int_equal(cameras[i].frames_right, 1 + frames);
        fv_features_free(cameras[i].want);
        fv_orb_test_image_free(&cameras[i].image);
    }
}
