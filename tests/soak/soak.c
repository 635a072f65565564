/* Takes frames of mixed sizes through ORB and pose from eight threads, and checks that nothing
 * leaks. Exits with 1 if something does.
 *
 *     soak auto|cpu|cuda PHOTO [FRAMES [VIDEO...]]
 *
 * PHOTO shows a person; FRAMES is 100000 by default. A quarter of them are stills, in more sizes
 * than a workspace remembers, and each must give the same bytes every time. The others come from
 * videos, through ffmpeg and a tracker; some videos are read to their ends and some are dropped.
 * With no VIDEO, four are made from the photo.
 *
 * The work is cut into rounds, after each of which all threads have ended and a census is taken.
 * Workspaces and caches fill at first, so memory is judged from the middle of the run to its end.
 * The GPU's figure is the whole card's: run nothing else on it. */
#include "core/arith.h"
#include "core/clock.h"
#include "device/context.h"
#include "device/cuda/state.h"
#include "media/picture/picture.h"
#include "media/video/reader.h"
#include "media/video/writer.h"

#include <foveal/foveal.h>

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

enum { THREADS = 8, ROUNDS = 10, STILLS = 40, CLIP_FRAMES = 300, FRAMES_A_STILL = 4 };
#define MIB (1024.0 * 1024.0)
#define GROWTH_SHARE 0.02 /* fragments come and go */
#define GROWTH_MIB 4.0

static const int32_t clip_sizes[][2] = {{320, 240}, {640, 480}, {404, 720}, {1280, 720}};
enum { CLIPS = FV_COUNT_OF(clip_sizes) };

static struct {
    fv_context *context;
    fv_orb *orb;
    fv_pose *pose;
    fv_picture *stills[STILLS];
    uLong checksums[STILLS];
    bool took_memory[STILLS]; /* beyond what those before it needed */
    pthread_barrier_t together;
    char folder[32], clips[CLIPS][48], *clip_names[CLIPS];
    char *const *videos;
    int video_count;
    int64_t share; /* of frames, for a thread in a round */
    atomic_llong features, people, opened;
} soak;

static _Thread_local fv_error err;

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static void check(fv_status status)
{
    if (status != FV_OK) give_up(err.message);
}

typedef struct caller {
    pthread_t thread;
    unsigned seed;
    fv_features *features;
    fv_people *people;
    fv_video *video;
    fv_pose_tracker *tracker;
    void *pixels;
} caller;

static void search(caller *c, const fv_image *image, fv_pose_tracker *tracker)
{
    check(fv_orb_extract(soak.orb, image, NULL, c->features, &err));
    check(tracker ? fv_pose_tracker_next(tracker, image, c->people, &err)
                  : fv_pose_detect(soak.pose, image, c->people, &err));
    soak.features += (long long)fv_features_count(c->features);
    soak.people += (long long)fv_people_count(c->people);
}

static uLong search_still(caller *c, int index)
{
    search(c, fv_picture_image(soak.stills[index]), NULL);
    uLong sum = crc32_z(0, fv_features_descriptors(c->features),
                        fv_features_count(c->features) * FV_ORB_DESCRIPTOR_BYTES);
    const size_t parts = (size_t)fv_skeleton_describe(fv_pose_skeleton(soak.pose))->part_count;
    for (size_t i = 0; i < fv_people_count(c->people); i++)
        sum = crc32_z(sum, (const Bytef *)fv_people_parts(c->people, i, FV_SET_BODY),
                      parts * sizeof(fv_keypoint));
    return sum;
}

static void close_video(caller *c)
{
    if (!c->video) return;
    fv_video_close(c->video);
    fv_pose_tracker_free(c->tracker);
    fv_context_release(soak.context, FV_MEMORY_PINNED, c->pixels);
    c->video = NULL;
}

static void open_video(caller *c)
{
    fv_video_info info;
    check(fv_video_open(soak.videos[rand_r(&c->seed) % soak.video_count], &c->video, &err));
    check(fv_video_describe(c->video, &info, &err));
    check(fv_context_alloc(soak.context, FV_MEMORY_PINNED, info.frame_bytes, &c->pixels, &err));
    check(fv_pose_tracker_create(soak.pose, &c->tracker, &err));
    soak.opened++;
}

static void search_video(caller *c)
{
    fv_image image;
    for (bool ended = true; ended;) {
        if (!c->video) open_video(c);
        check(fv_video_read(c->video, c->pixels, &image, &ended, &err));
        if (ended) close_video(c);
    }
    if (soak.context->cuda) image.memory = FV_MEMORY_PINNED;
    search(c, &image, c->tracker);
}

static caller start_caller(unsigned seed)
{
    const caller c = {.seed = seed, .features = fv_features_create(), .people = fv_people_create()};
    if (!c.features || !c.people) give_up("Out of memory.");
    return c;
}

static void end_caller(caller *c)
{
    close_video(c);
    fv_features_free(c->features);
    fv_people_free(c->people);
}

static void *work(void *argument)
{
    caller *c = argument;
    for (int64_t i = 0; i < soak.share; i++) {
        const int still = rand_r(&c->seed) % STILLS;
        if (i % FRAMES_A_STILL)
            search_video(c);
        else if (search_still(c, still) != soak.checksums[still])
            give_up("A still gave other results than at first.");
    }
    end_caller(c);
    return NULL;
}

/* Each workspace grows to fit the most demanding frame, which a short run would take for a leak. */
static void *warm_up(void *argument)
{
    for (int i = 0; i < STILLS; i++) {
        pthread_barrier_wait(&soak.together);
        if (soak.took_memory[i]) search_still(argument, i);
    }
    end_caller(argument);
    return NULL;
}

static void run_round(int round, void *(*job)(void *))
{
    caller callers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        callers[i] = start_caller((unsigned)(round * THREADS + i));
        if (pthread_create(&callers[i].thread, NULL, job, &callers[i]))
            give_up("A thread cannot be started.");
    }
    for (int i = 0; i < THREADS; i++) pthread_join(callers[i].thread, NULL);
}

static fv_picture *fitted(const fv_picture *photo, int32_t width, int32_t height)
{
    fv_picture *picture;
    check(fv_picture_create(width, height, &picture, &err));
    check(fv_picture_draw_fitted(picture, photo, &err));
    return picture;
}

static void make_stills(const fv_picture *photo)
{
    caller c = start_caller(1);
    for (int i = 0; i < STILLS; i++) {
        const int32_t width = i ? 96 + rand_r(&c.seed) % 1200 : 1920;
        soak.stills[i] = fitted(photo, width, i ? 96 + rand_r(&c.seed) % 900 : 1080);
        const uint64_t before = soak.context->memory_used;
        soak.checksums[i] = search_still(&c, i);
        soak.took_memory[i] = soak.context->memory_used > before;
    }
    end_caller(&c);
}

static void remove_clips(void)
{
    for (int i = 0; i < CLIPS; i++) unlink(soak.clips[i]);
    rmdir(soak.folder);
}

static void make_clips(const fv_picture *photo)
{
    strcpy(soak.folder, "/tmp/foveal-soak-XXXXXX");
    if (!mkdtemp(soak.folder) || atexit(remove_clips)) give_up("No folder can be made in /tmp.");
    for (int i = 0; i < CLIPS; i++) {
        snprintf(soak.clips[i], sizeof soak.clips[i], "%s/%d.avi", soak.folder, i);
        fv_picture *frame = fitted(photo, clip_sizes[i][0], clip_sizes[i][1]);
        fv_video_writer *writer;
        check(fv_video_writer_open(soak.clips[i], 30, &writer, &err));
        for (int k = 0; k < fv_min(CLIP_FRAMES, soak.share / 2 + 1); k++)
            check(fv_video_writer_add(writer, frame, k / 30.0, &err));
        check(fv_video_writer_finish(writer, &err));
        fv_video_writer_free(writer);
        fv_picture_free(frame);
        soak.clip_names[i] = soak.clips[i];
    }
    soak.videos = soak.clip_names;
    soak.video_count = CLIPS;
}

enum { RESIDENT, HEAP, GPU, DESCRIPTORS, TASKS, CHILDREN, MEASURES };
static const char *const measures[MEASURES] = {"resident MiB", "heap MiB", "GPU MiB",
                                               "descriptors",  "threads",  "children"};

static double count_entries(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) give_up("/proc cannot be read.");
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

static double resident_bytes(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file || !fgets(line, sizeof line, file)) give_up("/proc cannot be read.");
    fclose(file);
    return strtod(line + strcspn(line, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static double gpu_bytes(fv_cuda *cuda)
{
    size_t available = 0, total = 0;
    if (!cuda) return 0;
    check(fv_cuda_enter(cuda, &err));
    check(fv_cuda_leave(cuda, cuda->driver.cuMemGetInfo_v2(&available, &total), "Measuring memory",
                        &err));
    return (double)(total - available);
}

static void take_census(double census[MEASURES])
{
    usleep(20000); /* a thread that was joined is still listed for a moment */
    const struct mallinfo2 heap = mallinfo2();
    siginfo_t child;
    census[RESIDENT] = resident_bytes() / MIB;
    census[HEAP] = (double)(heap.uordblks + heap.hblkhd) / MIB;
    census[GPU] = gpu_bytes(soak.context->cuda) / MIB;
    census[DESCRIPTORS] = count_entries("/proc/self/fd");
    census[TASKS] = count_entries("/proc/self/task");
    census[CHILDREN] = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_flat(double census[ROUNDS][MEASURES], int measure)
{
    const bool is_memory = measure <= GPU;
    const double before = measure == CHILDREN ? 0 : census[is_memory ? ROUNDS / 2 - 1 : 0][measure];
    const double after = census[ROUNDS - 1][measure];
    if (after <= before + (is_memory ? before * GROWTH_SHARE + GROWTH_MIB : 0)) return true;
    printf("The count of %s grew from %.0f to %.0f.\n", measures[measure], before, after);
    return false;
}

static void open_models(const char *device)
{
    fv_context_options options;
    fv_context_options_init(&options, sizeof options);
    if (!strcmp(device, "cpu")) options.device = FV_DEVICE_CPU;
    if (!strcmp(device, "cuda")) options.device = FV_DEVICE_CUDA;
    char path[FV_MAX_PATH];
    check(fv_context_create(&options, &soak.context, &err));
    check(fv_orb_create(soak.context, NULL, &soak.orb, &err));
    check(fv_model_find("blazepose", path, sizeof path, &err));
    check(fv_pose_open(soak.context, path, NULL, &soak.pose, &err));
}

int main(int argc, char **argv)
{
    const int64_t frames = argc > 3 ? strtoll(argv[3], NULL, 10) : 100000;
    if (argc < 3 || frames < 1) give_up("Usage: soak auto|cpu|cuda PHOTO [FRAMES [VIDEO...]]");
    soak.share =
        fv_max(fv_ceil_div(frames, (int64_t)ROUNDS * THREADS), 2); /* a still and a video */
    open_models(argv[1]);
    fv_picture *photo;
    check(fv_picture_read(argv[2], &photo, &err));
    soak.videos = argv + 4;
    soak.video_count = argc - 4;
    if (soak.video_count < 1) make_clips(photo);
    make_stills(photo);
    fv_picture_free(photo);
    pthread_barrier_init(&soak.together, NULL, THREADS);
    run_round(0, warm_up);

    printf("%s\n%8s%9s", fv_context_description(soak.context), "frames", "seconds");
    for (int m = 0; m < MEASURES; m++) printf("%14s", measures[m]);
    double census[ROUNDS][MEASURES];
    const double start = fv_seconds();
    for (int round = 0; round < ROUNDS; round++) {
        run_round(round, work);
        take_census(census[round]);
        printf("\n%8lld%9.1f", (long long)soak.share * THREADS * (round + 1), fv_seconds() - start);
        for (int m = 0; m < MEASURES; m++) printf("%14.*f", m <= GPU, census[round][m]);
        fflush(stdout);
    }
    printf("\n%lld videos were opened, and %lld features and %lld people found.\n", soak.opened,
           soak.features, soak.people);
    bool passes = soak.features && soak.people;
    for (int m = 0; m < MEASURES; m++) passes &= is_flat(census, m);
    puts(passes ? "Nothing leaks." : "The soak has failed.");

    for (int i = 0; i < STILLS; i++) fv_picture_free(soak.stills[i]);
    fv_pose_free(soak.pose);
    fv_orb_free(soak.orb);
    fv_context_free(soak.context);
    return !passes;
}
