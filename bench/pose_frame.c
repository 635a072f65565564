/* From a frame in pinned memory to people, through the public calls. Prints one line of JSON.
 *
 *     pose_frame cpu|cuda MODEL [WEIGHTS] [--input FILE] [--maps MAPS.npy] [--threads N]
 *                [--batch N] [--masks] [--seconds S]
 *
 * --input    a picture, which is fitted into 1280 x 720, or a video, whose first frames are decoded
 *            beforehand and tracked round and round. The default is 720p noise.
 * --maps     OpenPose's seeded weights (caffe_nets.py) find nobody, so once the network has run,
 *            the people are grouped from these maps, which are C, H, W.
 * --threads  callers that share the model for `frames_per_second`. Times in ms are of one alone.
 * --batch    the most of their frames that share a run of OpenPose's network.
 * --masks    has BlazePose make each person's mask too.
 * --seconds  for each of the three measurements; default 1.
 *
 * Caches are warm. `stages_ms` are means on the host's clock, each stage with a wait of its own, so
 * they add up to more than a frame. The linker hands this program the library's calls of them. */
#include "core/arith.h"
#include "core/clock.h"
#include "device/cuda/state.h"
#include "graph/program.h"
#include "image/warp.h"
#include "media/kind.h"
#include "media/picture/picture.h"
#include "media/video/reader.h"
#include "pose/openpose/grouping.h"
#include "support/golden.h"
#include "support/support.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1280, HEIGHT = 720, MOST_FRAMES = 256, MOST_CALLERS = 64, MOST_TIMES = 1 << 14 };
enum { UPLOAD, RESIZE, NETWORK, SEARCH, ASSEMBLY, STAGES };

static struct {
    const char *model, *input, *maps_path;
    int threads;
    double seconds;
    fv_device device;
    fv_pose_options options;

    fv_context *context;
    fv_pose *pose;
    fv_image frames[MOST_FRAMES];
    int frame_count;
    double frame_seconds; /* 0 for a still */
    fv_maps maps;         /* those of --maps, once they are on the device */

    bool profiles;
    double stages[STAGES];
} bench = {.threads = 1, .seconds = 1};

static _Thread_local fv_error err;

static void check(fv_status status)
{
    if (status == FV_OK) return;
    fprintf(stderr, "%s\n", err.message);
    exit(1);
}

static void *reserve(fv_memory memory, size_t bytes)
{
    void *data;
    check(fv_context_alloc(bench.context, memory, bytes, &data, &err));
    return data;
}

static void load_maps(const fv_maps *like)
{
    fv_maps maps = *like;
    float *values = fv_golden_maps(bench.maps_path, &maps.width, &maps.height, &maps.channels);
    if (maps.width != like->width || maps.height != like->height || maps.channels != like->channels)
        FV_TEST_FAIL("%s holds another model's maps, or larger ones", bench.maps_path);
    void *data = reserve(FV_MEMORY_DEVICE, fv_map_bytes(&maps));
    check(fv_context_copy(bench.context, data, values, fv_map_bytes(&maps), NULL, &err));
    free(values);
    maps.data = data;
    bench.maps = maps;
}

static fv_status end_stage(int stage, fv_workspace *workspace, double start, fv_status status)
{
    if (!bench.profiles) return status;
    check(fv_workspace_wait(workspace, &err));
    bench.stages[stage] += fv_seconds() - start;
    return status;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(fv_frames_to_device) __real_fv_frames_to_device;
__typeof__(fv_warp) __real_fv_warp;
__typeof__(fv_run_execute) __real_fv_run_execute;
__typeof__(fv_grouping_start) __real_fv_grouping_start;
__typeof__(fv_grouping_finish) __real_fv_grouping_finish;

fv_status __wrap_fv_frames_to_device(fv_workspace *workspace, fv_frame *frames, size_t count,
                                     fv_error *e)
{
    const double start = fv_seconds();
    return end_stage(UPLOAD, workspace, start,
                     __real_fv_frames_to_device(workspace, frames, count, e));
}

fv_status __wrap_fv_warp(fv_workspace *workspace, const fv_frame *frame, const fv_warp_style *style,
                         const fv_affine *maps, size_t count, float *out, fv_error *e)
{
    const double start = fv_seconds();
    return end_stage(RESIZE, workspace, start,
                     __real_fv_warp(workspace, frame, style, maps, count, out, e));
}

fv_status __wrap_fv_run_execute(const fv_run *run, fv_error *e)
{
    const double start = fv_seconds();
    return end_stage(NETWORK, run->workspace, start, __real_fv_run_execute(run, e));
}

fv_status __wrap_fv_grouping_start(fv_grouping *grouping, fv_workspace *workspace, fv_error *e)
{
    fv_maps *maps = &grouping->stack.layers[0].maps;
    if (bench.maps_path && !bench.maps.data) load_maps(maps); /* the first frame comes alone */
    if (bench.maps_path) *maps = bench.maps;
    const double start = fv_seconds();
    return end_stage(SEARCH, workspace, start, __real_fv_grouping_start(grouping, workspace, e));
}

fv_status __wrap_fv_grouping_finish(const fv_grouping *grouping, fv_workspace *workspace,
                                    fv_people *people, fv_error *e)
{
    const double start = fv_seconds();
    return end_stage(ASSEMBLY, workspace, start,
                     __real_fv_grouping_finish(grouping, workspace, people, e));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void draw_still(uint8_t *pixels)
{
    fv_random random = fv_random_seeded(1);
    if (!bench.input) {
        for (int i = 0; i < WIDTH * HEIGHT * 3; i++) pixels[i] = (uint8_t)fv_random_next(&random);
        return;
    }
    fv_picture *source, *fitted;
    check(fv_picture_read(bench.input, &source, &err));
    check(fv_picture_create(WIDTH, HEIGHT, &fitted, &err));
    check(fv_picture_draw_fitted(fitted, source, &err));
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) memcpy(pixels + 3 * i, fitted->pixels + 4 * i, 3);
    fv_picture_free(source);
    fv_picture_free(fitted);
}

static void read_video(void)
{
    fv_video *video;
    fv_video_info info;
    check(fv_video_open(bench.input, &video, &err));
    check(fv_video_describe(video, &info, &err));
    bench.frame_seconds = info.rate > 0 ? 1 / info.rate : 1;
    char *pixels = reserve(FV_MEMORY_PINNED, MOST_FRAMES * info.frame_bytes);
    for (bool ended = false; !ended && bench.frame_count < MOST_FRAMES;
         pixels += info.frame_bytes) {
        fv_image *frame = &bench.frames[bench.frame_count];
        check(fv_video_read(video, pixels, frame, &ended, &err));
        frame->memory = FV_MEMORY_PINNED;
        bench.frame_count += !ended;
    }
    fv_video_close(video);
}

static void read_input(void)
{
    if (bench.input && fv_input_kind(bench.input) != FV_MEDIA_PICTURE) {
        read_video();
        return;
    }
    uint8_t *pixels = reserve(FV_MEMORY_PINNED, WIDTH * HEIGHT * 3);
    draw_still(pixels);
    bench.frames[bench.frame_count++] =
        (fv_image){WIDTH, HEIGHT, FV_PIXEL_BGR, FV_MEMORY_PINNED, .planes = {pixels}};
}

/* One thread's calls, for `seconds` and then to the end of the frames. */
typedef struct caller {
    pthread_t thread;
    double seconds, elapsed;
    size_t frames, people;
    double times[MOST_TIMES];
} caller;

static void *call(void *argument)
{
    caller *c = argument;
    fv_people *people = fv_people_create();
    fv_pose_tracker *tracker;
    check(fv_pose_tracker_create(bench.pose, &tracker, &err));
    c->frames = c->people = 0;
    const double start = fv_seconds();
    do {
        fv_image frame = bench.frames[c->frames % bench.frame_count];
        frame.time = (double)c->frames * bench.frame_seconds;
        const double before = fv_seconds();
        check(bench.frame_seconds > 0 ? fv_pose_tracker_next(tracker, &frame, people, &err)
                                      : fv_pose_detect(bench.pose, &frame, people, &err));
        c->times[c->frames++ % MOST_TIMES] = fv_seconds() - before;
        c->people += fv_people_count(people);
        c->elapsed = fv_seconds() - start;
    } while (c->elapsed < c->seconds || (c->seconds > 0 && c->frames % bench.frame_count));
    fv_pose_tracker_free(tracker);
    fv_people_free(people);
    return NULL;
}

static double frames_per_second(caller *callers, int count, double seconds)
{
    const double start = fv_seconds();
    for (caller *c = callers; c < callers + count; c++) {
        c->seconds = seconds;
        if (!fv_thread_start(&c->thread, call, c)) FV_TEST_FAIL("no more threads can be started");
    }
    size_t frames = 0;
    for (caller *c = callers; c < callers + count; c++) {
        pthread_join(c->thread, NULL);
        frames += c->frames;
    }
    return (double)frames / (fv_seconds() - start);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_times(caller *c)
{
    frames_per_second(c, 1, bench.seconds);
    const size_t kept = fv_min(c->frames, MOST_TIMES);
    qsort(c->times, kept, sizeof *c->times, compare_times);
    printf("\"people\":%.2f,\"median_ms\":%.4f,\"min_ms\":%.4f,\"mean_ms\":%.4f,\"runs\":%zu,",
           (double)c->people / (double)c->frames, c->times[kept / 2] * 1e3, c->times[0] * 1e3,
           c->elapsed / (double)c->frames * 1e3, c->frames);
}

static void print_stages(caller *c)
{
    static const char *const names[STAGES] = {"upload", "resize", "network", "search", "assembly"};
    bench.profiles = true;
    frames_per_second(c, 1, bench.seconds / 4);
    bench.profiles = false;
    double rest = c->elapsed;
    printf("\"stages_ms\":{");
    for (int i = 0; i < STAGES; rest -= bench.stages[i++])
        if (bench.stages[i] > 0)
            printf("\"%s\":%.4f,", names[i], bench.stages[i] / (double)c->frames * 1e3);
    printf("\"rest\":%.4f},", rest / (double)c->frames * 1e3);
}

/* As the driver counts it, so with our code and CUDA graphs; and with other programs' memory. */
static double gpu_megabytes(const fv_context *context)
{
    fv_cuda *cuda = context ? context->cuda : NULL;
    size_t available = 0, total = 0;
    if (!cuda) return 0;
    check(fv_cuda_enter(cuda, &err));
    check(fv_cuda_leave(cuda, cuda->driver.cuMemGetInfo_v2(&available, &total),
                        "measure GPU memory", &err));
    return (double)(total - available) / 1e6;
}

static void print_start(caller *c)
{
    double start = fv_seconds();
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    options.device = bench.device;
    check(fv_context_create(&options, &bench.context, &err));
    const double context = fv_seconds() - start, context_memory = gpu_megabytes(bench.context);
    read_input();
    start = fv_seconds();
    check(fv_pose_open(bench.context, bench.model, &bench.options, &bench.pose, &err));
    const double model = fv_seconds() - start;
    frames_per_second(c, 1, 0);
    printf("{\"device\":\"%s\",\"start_ms\":{\"context\":%.1f,\"model\":%.1f,\"frame\":%.1f},"
           "\"gpu_mb\":%.0f,",
           fv_context_description(bench.context), context * 1e3, model * 1e3, c->elapsed * 1e3,
           gpu_megabytes(bench.context) - context_memory);
}

static bool read_arguments(int argc, char **argv)
{
    static const struct option flags[] = {{"input", required_argument, NULL, 'i'},
                                          {"maps", required_argument, NULL, 'm'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"batch", required_argument, NULL, 'b'},
                                          {"masks", no_argument, NULL, 'k'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {0}};
    fv_pose_options_init(&bench.options, sizeof bench.options);
    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
        if (flag == '?') return false;
        if (flag == 'i') bench.input = optarg;
        if (flag == 'm') bench.maps_path = optarg;
        if (flag == 't') bench.threads = (int)strtol(optarg, NULL, 10);
        if (flag == 'b') bench.options.batch = (int32_t)strtol(optarg, NULL, 10);
        if (flag == 'k') bench.options.keep_masks = 1;
        if (flag == 's') bench.seconds = strtod(optarg, NULL);
    }
    if (argc - optind < 2 || argc - optind > 3) return false;
    const bool on_gpu = strcmp(argv[optind], "cuda") == 0;
    bench.device = on_gpu ? FV_DEVICE_CUDA : FV_DEVICE_CPU;
    bench.model = argv[optind + 1];
    bench.options.weights = argv[optind + 2];
    return (on_gpu || strcmp(argv[optind], "cpu") == 0) && bench.threads > 0 &&
           bench.threads <= MOST_CALLERS;
}

int main(int argc, char **argv)
{
    if (!read_arguments(argc, argv)) {
        fprintf(stderr, "usage: pose_frame cpu|cuda MODEL [WEIGHTS] [--input FILE] "
                        "[--maps MAPS.npy] [--threads N] [--batch N] [--masks] [--seconds S]\n");
        return 2;
    }
    static caller callers[MOST_CALLERS];
    print_start(callers);
    frames_per_second(callers, 1, bench.seconds / 4);
    print_times(callers);
    print_stages(callers);
    frames_per_second(callers, bench.threads, bench.seconds / 4); /* each needs a workspace */
    printf("\"threads\":%d,\"frames_per_second\":%.1f}\n", bench.threads,
           frames_per_second(callers, bench.threads, bench.seconds));

    fv_pose_free(bench.pose);
    fv_context_release(bench.context, FV_MEMORY_PINNED, (void *)bench.frames[0].planes[0]);
    fv_context_release(bench.context, FV_MEMORY_DEVICE, (void *)bench.maps.data);
    fv_context_free(bench.context);
    return 0;
}
