/* Times ORB on the GPU, on one packed grey or BGR frame from standard input, for orb_gpu.py.
 *
 *     orb_gpu WIDTH HEIGHT CHANNELS FEATURES SPREAD MEMORY THREADS RUNS
 *
 * Each thread has its own copy of the frame in that fv_memory, makes a detector for every run, and
 * gets the result on the host. Prints a line with the median and 99th-percentile milliseconds, the
 * frames a second and the GPU's name, then the bytes of the keypoints and of the descriptors. */
#include "core/clock.h"
#include "support/orb_scenes.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1, HEIGHT, CHANNELS, FEATURES, SPREAD, MEMORY, THREADS, RUNS, ARGUMENTS };

typedef struct camera {
    pthread_t thread;
    pthread_barrier_t *start;
    fv_context *context;
    const int32_t *given;
    fv_image image;
    fv_features *features;
    double *seconds;
} camera;

static double time_frame(const camera *c)
{
    fv_error err;
    const double start = fv_seconds();
    fv_orb_options options = fv_orb_test_defaults();
    options.features = c->given[FEATURES];
    options.spread = c->given[SPREAD];
    fv_orb *orb = fv_orb_test_create(c->context, &options);
    FV_ASSERT_OK(fv_orb_extract(orb, &c->image, NULL, c->features, &err));
    fv_orb_free(orb);
    return fv_seconds() - start;
}

static void *film(void *opaque)
{
    const camera *c = opaque;
    for (int32_t run = 0; run < c->given[RUNS] / 10; run++) time_frame(c);
    pthread_barrier_wait(c->start);
    for (int32_t run = 0; run < c->given[RUNS]; run++) c->seconds[run] = time_frame(c);
    return NULL;
}

static int by_time(const void *one, const void *other)
{
    const double *a = one, *b = other;
    return (*a > *b) - (*a < *b);
}

static void time_cameras(camera *cameras, int32_t threads, size_t runs)
{
    const size_t all = threads * runs;
    double *seconds = calloc(all, sizeof *seconds);
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, threads + 1);
    for (int32_t i = 0; i < threads; i++) {
        cameras[i].start = &start;
        cameras[i].seconds = seconds + i * runs;
        assert_int_equal(pthread_create(&cameras[i].thread, NULL, film, &cameras[i]), 0);
    }
    pthread_barrier_wait(&start);
    const double started = fv_seconds();
    for (int32_t i = 0; i < threads; i++) pthread_join(cameras[i].thread, NULL);
    const double rate = (double)all / (fv_seconds() - started);
    qsort(seconds, all, sizeof *seconds, by_time);
    printf("%.4f %.4f %.0f %s\n", 1e3 * seconds[all / 2], 1e3 * seconds[all * 99 / 100], rate,
           fv_context_description(cameras->context));
    pthread_barrier_destroy(&start);
    free(seconds);
}

static void run(const int32_t *given, const uint8_t *pixels, size_t bytes)
{
    fv_error err;
    fv_context *context;
    const fv_context_options options = {.size = sizeof options, .device = FV_DEVICE_CUDA};
    FV_ASSERT_OK(fv_context_create(&options, &context, &err));
    const fv_pixel_format format = given[CHANNELS] == 3 ? FV_PIXEL_BGR : FV_PIXEL_GREY;
    camera *cameras = calloc(given[THREADS], sizeof *cameras);
    for (int32_t i = 0; i < given[THREADS]; i++) {
        void *copy;
        FV_ASSERT_OK(fv_context_alloc(context, given[MEMORY], bytes, &copy, &err));
        FV_ASSERT_OK(fv_context_copy(context, copy, pixels, bytes, NULL, &err));
        const fv_image image = {given[WIDTH], given[HEIGHT], format, given[MEMORY],
                                .planes = {copy}};
        cameras[i] = (camera){.context = context, given, image, fv_features_create()};
    }
    time_cameras(cameras, given[THREADS], given[RUNS]);
    const fv_feature_list list = fv_list_features(cameras->features);
    fwrite(list.keypoints, sizeof *list.keypoints, list.count, stdout);
    fwrite(list.descriptors, FV_ORB_DESCRIPTOR_BYTES, list.count, stdout);
    for (int32_t i = 0; i < given[THREADS]; i++) {
        fv_context_release(context, given[MEMORY], (void *)cameras[i].image.planes[0]);
        fv_features_free(cameras[i].features);
    }
    free(cameras);
    fv_context_free(context);
}

int main(int argc, char **argv)
{
    int32_t given[ARGUMENTS] = {0};
    for (int i = 1; i < argc && i < ARGUMENTS; i++) given[i] = (int32_t)strtol(argv[i], NULL, 10);
    const size_t bytes = (size_t)given[WIDTH] * given[HEIGHT] * given[CHANNELS];
    uint8_t *pixels = malloc(bytes + 1);
    const bool ready =
        given[THREADS] > 0 && given[RUNS] > 0 && fread(pixels, 1, bytes, stdin) == bytes;
    if (ready)
        run(given, pixels, bytes);
    else
        fputs("Run bench/orb_gpu.py, which calls this program.\n", stderr);
    free(pixels);
    return ready ? 0 : 2;
}
