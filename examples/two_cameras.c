/* Two threads, each with its own camera and CUDA stream, find ORB features with a new detector for
 * every frame. Each camera here pans across a picture. Without a GPU it runs on the CPU.
 *
 *     two_cameras a.jpg b.jpg last_frames.jpg [FRAMES [serial]]
 *
 * It prints a checksum of each camera's results, which is the same on every device and with the
 * word `serial`, and draws the matches between the last two frames. */
#include <foveal/foveal.h>
#include <foveal/media.h>

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 4096 }; /* 500 are asked for, but ties all stay */

typedef struct results {
    uint8_t descriptors[CAPACITY][FV_ORB_DESCRIPTOR_BYTES];
    fv_feature keypoints[CAPACITY];
    fv_feature_count written;
} results;

typedef struct camera {
    fv_context *context;
    fv_picture *scene;
    int number, frames;
    void *stream; /* a CUstream, which is the same as a cudaStream_t; NULL on the CPU */
    void *pixels; /* pinned, like `found`, so that neither copy makes the thread wait */
    results *found;
    fv_image frame;
    uint64_t total;
    uint32_t checksum;
    fv_error err;
} camera;

/* A CUDA program has streams already. This one asks the driver, so that it builds anywhere. */
static struct {
    int (*retain)(void **context, int device), (*push)(void *context);
    int (*create)(void **stream, unsigned flags), (*wait)(void *stream), (*destroy)(void *stream);
} cuda;

static int use_cuda(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *primary = NULL;
    *(void **)&cuda.retain = dlsym(driver, "cuDevicePrimaryCtxRetain");
    *(void **)&cuda.push = dlsym(driver, "cuCtxPushCurrent_v2");
    *(void **)&cuda.create = dlsym(driver, "cuStreamCreate");
    *(void **)&cuda.wait = dlsym(driver, "cuStreamSynchronize");
    *(void **)&cuda.destroy = dlsym(driver, "cuStreamDestroy_v2");
    return cuda.retain(&primary, 0) || cuda.push(primary);
}

static int fails(int failed, fv_error *err, const char *why)
{
    if (failed) *err = (fv_error){.status = FV_ERR_DEVICE};
    if (failed) snprintf(err->message, sizeof err->message, "%s", why);
    return failed;
}

/* The view is three quarters of the scene each way, and moves a pixel or two a frame. */
static int open_camera(camera *c, const char *path, fv_error *err)
{
    if (fv_picture_read(path, &c->scene, err)) return 1;
    const fv_image *scene = fv_picture_image(c->scene);
    c->frame = (fv_image){.width = scene->width - scene->width / 4,
                          .height = scene->height - scene->height / 4,
                          .format = scene->format, /* BGRA */
                          .memory = FV_MEMORY_PINNED};
    const size_t bytes = (size_t)c->frame.width * c->frame.height * 4;
    return fv_context_alloc(c->context, FV_MEMORY_PINNED, bytes, &c->pixels, err) ||
           fv_context_alloc(c->context, FV_MEMORY_PINNED, sizeof(results), (void **)&c->found,
                            err) ||
           fails(cuda.create && cuda.create(&c->stream, 1 /* non-blocking */), err,
                 "CUDA gives no stream.");
}

static void capture(camera *c, int64_t time)
{
    const fv_image *scene = fv_picture_image(c->scene);
    const int64_t left = time * (1 + c->number) % (scene->width / 4 + 1);
    const int64_t top = time * (2 - c->number) % (scene->height / 4 + 1);
    const size_t row = (size_t)c->frame.width * 4;
    for (int64_t y = 0; y < c->frame.height; y++)
        memcpy((uint8_t *)c->pixels + y * row,
               (const uint8_t *)scene->planes[0] + (top + y) * scene->row_strides[0] + left * 4,
               row);
    c->frame.planes[0] = c->pixels;
}

static void add_to_checksum(camera *c, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) /* FNV-1a */
        c->checksum = (c->checksum ^ ((const uint8_t *)data)[i]) * 16777619u;
}

static void *run_camera(void *argument)
{
    camera *c = argument;
    results *found = c->found;
    const fv_feature_buffers buffers = {found->keypoints, found->descriptors[0], &found->written,
                                        CAPACITY};
    for (int time = 0; time < c->frames; time++) {
        capture(c, time);
        /* One call queues the upload, the grey conversion and ORB, and does not wait for them. */
        fv_orb *orb = NULL;
        const int failed = fv_orb_create(c->context, NULL, &orb, &c->err) ||
                           fv_orb_enqueue(orb, &c->frame, NULL, 1, &buffers, c->stream, &c->err);
        fv_orb_free(orb);
        if (failed || fails(c->stream && cuda.wait(c->stream), &c->err, "The GPU has failed."))
            break;
        c->total += found->written.count;
        add_to_checksum(c, found->keypoints, found->written.count * sizeof found->keypoints[0]);
        add_to_checksum(c, found->descriptors, found->written.count * sizeof found->descriptors[0]);
    }
    return NULL;
}

static int run_cameras(camera cameras[2], int serial, fv_error *err)
{
    pthread_t threads[2];
    int started = 0;
    while (started < 2 && !pthread_create(&threads[started], NULL, run_camera, &cameras[started])) {
        if (serial) pthread_join(threads[started], NULL);
        started++;
    }
    for (int i = 0; !serial && i < started; i++) pthread_join(threads[i], NULL);
    for (const camera *c = cameras; c < cameras + started; c++) {
        if (c->err.status) {
            *err = c->err;
            return 1;
        }
        printf("camera %d: %d frames, %" PRIu64 " features, checksum %08" PRIx32 ", on %s\n",
               c->number, c->frames, c->total, c->checksum, fv_context_description(c->context));
    }
    return fails(started < 2, err, "A thread does not start.");
}

static int draw_matches(const camera cameras[2], const char *path, fv_error *err)
{
    const results *a = cameras[0].found, *b = cameras[1].found;
    const fv_descriptors query = {.rows = a->descriptors[0], .count = a->written.count};
    const fv_descriptors train = {.rows = b->descriptors[0], .count = b->written.count};
    fv_match_options options;
    fv_match_options_init(&options, sizeof options);
    options.ratio = 0.6;
    options.cross_check = 1;
    fv_matches *matches = fv_matches_create();
    int failed = fv_match_descriptors(cameras[0].context, &query, &train, &options, matches, err);

    fv_point from[CAPACITY], to[CAPACITY];
    const size_t count = fv_matches_count(matches);
    for (size_t i = 0; i < count; i++) {
        const fv_match match = fv_matches_list(matches)[i];
        from[i] = (fv_point){a->keypoints[match.query].x, a->keypoints[match.query].y};
        to[i] = (fv_point){b->keypoints[match.train].x, b->keypoints[match.train].y};
    }
    const fv_image frames[] = {cameras[0].frame, cameras[1].frame};
    fv_picture *drawing = NULL;
    failed = failed || fv_picture_of_matches(frames, from, to, NULL, count, &drawing, err) ||
             fv_picture_write(drawing, path, err);
    fv_picture_free(drawing);
    fv_matches_free(matches);
    return failed;
}

static void close_camera(camera *c)
{
    if (c->stream) cuda.destroy(c->stream);
    if (c->pixels) fv_context_release(c->context, FV_MEMORY_PINNED, c->pixels);
    if (c->found) fv_context_release(c->context, FV_MEMORY_PINNED, c->found);
    fv_picture_free(c->scene);
}

int main(int argc, char **argv)
{
    fv_error err = {.message = "Usage: two_cameras PICTURE PICTURE DRAWING [FRAMES [serial]]"};
    const int frames = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 1000;
    const int serial = argc == 6 && !strcmp(argv[5], "serial");
    fv_context *context = NULL;
    int failed = argc < 4 || argc > 5 + serial || frames < 1 ||
                 fv_context_create(NULL, &context, &err) ||
                 fails(fv_context_device(context) == FV_DEVICE_CUDA && use_cuda(), &err,
                       "CUDA does not start.");
    camera cameras[2];
    for (int i = 0; i < 2; i++) {
        cameras[i] =
            (camera){.context = context, .number = i, .frames = frames, .checksum = 2166136261u};
        failed = failed || open_camera(&cameras[i], argv[1 + i], &err);
    }
    failed = failed || run_cameras(cameras, serial, &err) || draw_matches(cameras, argv[3], &err);
    if (failed) fprintf(stderr, "%s\n", err.message);
    for (int i = 0; i < 2; i++) close_camera(&cameras[i]);
    fv_context_free(context);
    return failed;
}
