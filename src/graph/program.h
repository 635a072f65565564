/* Running a graph of kernels. A program is the graph prepared for one set of feeds and fetches:
 * pruned, folded and turned channels-last. It makes a plan for each set of feed shapes (fusion,
 * layouts, kernels, one arena) and keeps the latest. Any number of threads may run one program at
 * once.
 *
 *     fv_run_begin(program, workspace, feeds, &run, err);
 *     ... write fv_run_feed(&run, 0).data, or queue kernels that do ...
 *     fv_run_execute(&run, err);
 *     ... queue kernels or copies that read fv_run_fetch(&run, 0).data ...
 *     fv_run_wait(&run, err);
 *     fv_run_end(&run);
 */
#ifndef FV_GRAPH_PROGRAM_H
#define FV_GRAPH_PROGRAM_H

#include "device/workspace.h"
#include "graph/graph.h"

typedef struct fv_program fv_program;

typedef struct fv_program_options {
    fv_precision precision; /* float32 or float16: see fv_context_precision */
    const fv_id *feeds, *fetches;
    size_t feed_count, fetch_count;
    /* Feeds and fetches are images, given and wanted as N, H, W, C whatever the graph's habit. */
    bool channels_last;
    bool normalize_per_image; /* even where the file takes statistics over the batch */
    /* On the CPU, read feeds where they lie and write fetches where they are wanted. The `feeds` of
     * fv_run_begin are then followed by a zeroed view for each fetch. Give each its data before the
     * run is executed; a fetch that then lies elsewhere must be copied. */
    bool works_in_place;
    const fv_graph *whole; /* what the graph was cut from, which has its files; or NULL */
} fv_program_options;

/* `context` and `graph` must outlive the program. */
fv_status fv_program_create(fv_context *context, const fv_graph *graph,
                            const fv_program_options *options, fv_program **out, fv_error *err);
void fv_program_free(fv_program *program);

/* Whether a feed's values decide a shape, so that each plan is for one set of them. */
bool fv_program_plans_by(const fv_program *program, size_t feed);

/* The types and shapes of the fetches for such feeds, without packing or allocating for a run. */
fv_status fv_program_infer(const fv_program *program, const fv_view *feeds, fv_view *fetches,
                           fv_error *err);

typedef struct fv_run {
    fv_program *program;
    struct fv_plan *plan;
    fv_workspace *workspace;
    const fv_view *feeds;
    char *arena;
    uint32_t *overflow;
} fv_run;

/* `feeds` gives types and shapes. Their data is read only where it decides a shape, and must then
 * be in host memory. A workspace has one arena, so it serves one run at a time. On failure there is
 * no run to end. */
fv_status fv_run_begin(fv_program *program, fv_workspace *workspace, const fv_view *feeds,
                       fv_run *run, fv_error *err);

/* Dense, of the graph's own types in any precision, and in the memory of the context's device. A
 * run may overwrite its feeds. One that is borrowed, or whose values the plan was made for, has no
 * data. The fetches stay valid until the workspace's next run begins. */
fv_view fv_run_feed(const fv_run *run, size_t index);
fv_view fv_run_fetch(const fv_run *run, size_t index);

/* On the CPU, computes. On CUDA, queues the whole plan as one graph launch. */
fv_status fv_run_execute(const fv_run *run, fv_error *err);

/* Waits for the workspace's queue. Errors: FV_ERR_OVERFLOW, FV_ERR_DEVICE. */
fv_status fv_run_wait(const fv_run *run, fv_error *err);
void fv_run_end(fv_run *run);

typedef enum fv_step_place { FV_STEP_ON_CPU, FV_STEP_ON_GPU, FV_STEP_LEAVES_GPU } fv_step_place;

/* What a plan does, step by step. The strings last until the run ends. */
typedef struct fv_step_report {
    const char *name; /* of the value that it makes; may be empty */
    const char *op, *kernel;
    fv_shape shape;
    double multiply_adds;
    fv_step_place place;
} fv_step_report;

size_t fv_run_step_count(const fv_run *run);
fv_step_report fv_run_step(const fv_run *run, size_t index);
size_t fv_run_arena_bytes(const fv_run *run);

/* Executes the steps one at a time, waiting for each, and gives the seconds that each took. */
fv_status fv_run_profile(const fv_run *run, double *seconds, fv_error *err);

#endif
