/* Optical flow: checks the call, builds both pyramids, and shares the points among threads. */
#include "core/arith.h"
#include "core/error.h"
#include "core/options.h"
#include "device/workspace.h"
#include "flow/kernels.h"
#include "image/grey.h"

#include <string.h>

enum { MAX_WINDOW = 127, MAX_ITERATIONS = 100, POINTS_IN_TASK = 32, LINE = 64 };

static const fv_flow_options defaults = {.size = sizeof defaults,
                                         .window = 21,
                                         .max_level = 3,
                                         .iterations = 30,
                                         .epsilon = 0.01f,
                                         .min_eigenvalue = 1e-4f};

void fv_flow_options_init(fv_flow_options *options, size_t size)
{
    fv_options_fill(options, size, &defaults, sizeof defaults);
}

typedef struct tracking {
    fv_flow_job job;
    fv_cpu_level cpu;
    fv_frame frames[2];
    uint16_t *sums[2];
    float *inside, *patches;
    const fv_point *from;
    fv_point *to;
    uint8_t *found;
    float *errors;
    int64_t count;
} tracking;

static fv_status read_options(fv_flow_options *options, const fv_flow_options *given, fv_error *err)
{
    *options = defaults;
    FV_TRY(fv_options_read(options, sizeof *options, given, "fv_flow_options", err));
    if (options->window < 3 || options->window > MAX_WINDOW)
        return fv_fail(err, FV_ERR_ARGUMENT, "The window is %d. Give 3 to %d.", options->window,
                       MAX_WINDOW);
    if (options->max_level < 0 || options->iterations < 0 || options->iterations > MAX_ITERATIONS)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "max_level is %d, with %d iterations. Give 0 or more, with 0 to %d.",
                       options->max_level, options->iterations, MAX_ITERATIONS);
    if (!(options->epsilon >= 0 && options->min_eigenvalue >= 0))
        return fv_fail(err, FV_ERR_ARGUMENT, "epsilon is %g and min_eigenvalue %g. Give 0 or more.",
                       options->epsilon, options->min_eigenvalue);
    return FV_OK;
}

static fv_status read_frames(const fv_image *previous, const fv_image *next, fv_frame frames[2],
                             fv_error *err)
{
    FV_TRY(fv_frame_from_image(previous, &frames[0], err));
    FV_TRY(fv_frame_from_image(next, &frames[1], err));
    if (previous->width != next->width || previous->height != next->height)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "The images are %dx%d and %dx%d. Give two of one size.", previous->width,
                       previous->height, next->width, next->height);
    if (previous->memory == FV_MEMORY_DEVICE || next->memory == FV_MEMORY_DEVICE)
        return fv_fail(
            err, FV_ERR_ARGUMENT,
            "Optical flow runs on the CPU, and an image is in GPU memory. Copy it to the "
            "host.");
    return FV_OK;
}

static void *carve(char *memory, int64_t *used, int64_t bytes)
{
    void *start = memory ? memory + *used : NULL;
    *used += fv_round_up(bytes, LINE);
    return start;
}

/* Gives the bytes that it takes, which is all that it does without `memory`. */
static size_t lay_out(tracking *work, int threads, char *memory)
{
    fv_flow_job *job = &work->job;
    const int32_t side = job->options.window;
    job->stride = (int32_t)fv_round_up(side + 3, 8);
    job->patch_floats = fv_round_up((side + 3) * job->stride + FV_FLOW_SLACK, LINE);
    int64_t used = 0;
    const int64_t patch_bytes = job->patch_floats * (int64_t)sizeof(float);
    job->inside = work->inside = carve(memory, &used, patch_bytes);
    work->patches = carve(memory, &used, threads * FV_FLOW_PATCHES * patch_bytes);
    if (memory) memset(memory, 0, (size_t)used);
    int32_t width = work->frames[0].width, height = work->frames[0].height;
    for (int i = 0; i < 2; i++) work->sums[i] = carve(memory, &used, 2 * (width + 8));
    for (job->top = 0;; job->top++) {
        const int64_t pixels = (int64_t)width * height;
        job->previous[job->top] = (fv_flow_level){carve(memory, &used, pixels), width, height};
        job->next[job->top] = (fv_flow_level){carve(memory, &used, pixels), width, height};
        width = (width + 1) / 2;
        height = (height + 1) / 2;
        if (job->top == job->options.max_level || width <= side || height <= side) break;
    }
    return (size_t)used;
}

static void build_pyramid(const void *opaque, int64_t image, int worker)
{
    (void)worker;
    const tracking *work = opaque;
    const fv_flow_level *level = image ? work->job.next : work->job.previous;
    for (int32_t y = 0; y < level->height; y++) FV_SIMD_PICK(work->cpu, fv_grey_row)
    (&work->frames[image], y, level->pixels + (int64_t)y * level->width);
    fv_flow_halve_fn *halve = FV_SIMD_PICK(work->cpu, fv_flow_halve);
    for (int32_t made = 0; made < work->job.top; made++, level++)
        for (int32_t y = 0; y < level[1].height; y++)
            halve(level, y, work->sums[image], level[1].pixels + (int64_t)y * level[1].width);
}

static void follow_points(const void *opaque, int64_t task, int worker)
{
    const tracking *work = opaque;
    fv_flow_follow_fn *follow = FV_SIMD_PICK(work->cpu, fv_flow_follow);
    float *patches = work->patches + worker * FV_FLOW_PATCHES * work->job.patch_floats;
    for (int64_t i = task * POINTS_IN_TASK; i < fv_min((task + 1) * POINTS_IN_TASK, work->count);
         i++) {
        if (!work->job.options.use_guess) work->to[i] = work->from[i];
        work->found[i] = follow(&work->job, patches, work->from[i], &work->to[i],
                                work->errors ? &work->errors[i] : NULL);
    }
}

static fv_status track(tracking *work, fv_workspace *workspace, fv_error *err)
{
    fv_threads *threads = workspace->context->threads;
    const int thread_count = fv_threads_count(threads);
    void *memory;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, lay_out(work, thread_count, NULL),
                                &memory, err));
    lay_out(work, thread_count, memory);
    for (int32_t y = 0; y < work->job.options.window; y++)
        for (int32_t x = 0; x < work->job.options.window; x++)
            work->inside[y * work->job.stride + x] = 1;
    fv_parallel_for(threads, 2, build_pyramid, work);
    fv_parallel_for(threads, fv_ceil_div(work->count, POINTS_IN_TASK), follow_points, work);
    return FV_OK;
}

fv_status fv_flow_track(fv_context *context, const fv_image *previous, const fv_image *next,
                        const fv_point *from, size_t count, const fv_flow_options *options,
                        fv_point *to, uint8_t *found, float *errors, fv_error *err)
{
    if (!context || (count && (!from || !to || !found)))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "fv_flow_track needs a context, points, and room for `to` and `found`.");
    tracking work = {.cpu = context->cpu_level,
                     .from = from,
                     .to = to,
                     .found = found,
                     .errors = errors,
                     .count = (int64_t)count};
    FV_TRY(read_options(&work.job.options, options, err));
    FV_TRY(read_frames(previous, next, work.frames, err));
    if (!count) return FV_OK;
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(context, NULL, &workspace, err));
    const fv_status status = track(&work, workspace, err);
    fv_workspace_give_back(workspace);
    return status;
}
