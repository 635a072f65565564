/* Shares a pass among threads: by asks, and where the searched set is large by its rows too. */
#include "core/arith.h"
#include "core/error.h"
#include "match/cpu/kernels.h"
#include "match/searcher.h"

enum {
    MAX_GROUP = 1024, /* asks that share the turning of a tile */
    MIN_GROUP = 64,
    MIN_SLICE = 1 << 13,
    MIN_TASK_PAIRS = 1 << 16,
    TASKS_FOR_A_THREAD = 2,
    ROWS_BETWEEN_CHECKS = 1 << 16
};

typedef struct shared_pass {
    const fv_pass *pass;
    fv_workspace *workspace;
    int64_t groups, group_size, slices, slice_rows;
    uint8_t *scratch;
    size_t scratch_bytes; /* for each worker */
    pthread_mutex_t *results;
} shared_pass;

static uint32_t nearest_room(const fv_pass *pass)
{
    return pass->goal == FV_PASS_NEAREST ? pass->asks[0].room : 0;
}

static void start_seekers(const shared_pass *work, int64_t group, fv_seek_task *task)
{
    const fv_pass *pass = work->pass;
    const uint32_t room = nearest_room(pass), first = group * work->group_size;
    fv_match_key *nearest = (fv_match_key *)(task->seekers + work->group_size);
    task->pass = pass;
    task->is_prepared = false;
    task->count = fv_min(work->group_size, pass->ask_count - first);
    for (uint32_t i = 0; i < task->count; i++) {
        fv_seeker *seeker = &task->seekers[i];
        seeker->ask = &pass->asks[first + i];
        seeker->limit = seeker->ask->limit;
        seeker->nearest = nearest + i * room;
        seeker->found = 0;
        for (uint32_t j = 0; j < room; j++) seeker->nearest[j] = seeker->limit;
    }
}

static void hand_in(const fv_pass *pass, const fv_seeker *seeker)
{
    fv_ask *ask = seeker->ask;
    if (pass->goal == FV_PASS_COUNT) ask->found += seeker->found;
    for (uint32_t i = 0; i < nearest_room(pass) && seeker->nearest[i] < ask->limit; i++)
        fv_keep_lowest(pass->keys + ask->first + i, ask->room - i, seeker->nearest[i]);
}

static void run_task(const void *argument, int64_t index, int worker)
{
    const shared_pass *work = argument;
    const fv_pass *pass = work->pass;
    fv_seek_fn *seek = FV_SIMD_PICK(work->workspace->context->cpu_level, fv_seek);
    fv_seek_task *task = (fv_seek_task *)(work->scratch + worker * work->scratch_bytes);
    start_seekers(work, index % work->groups, task);

    const int64_t first = index / work->groups * work->slice_rows;
    const int64_t end = fv_min(first + work->slice_rows, pass->searched_count);
    for (task->first_row = first; task->first_row < end; task->first_row = task->end_row) {
        if (fv_workspace_check(work->workspace, NULL)) return;
        task->end_row = pass->in_region ? end : fv_min(task->first_row + ROWS_BETWEEN_CHECKS, end);
        seek(task);
    }
    if (work->slices > 1) pthread_mutex_lock(work->results);
    for (uint32_t i = 0; i < task->count; i++) hand_in(pass, &task->seekers[i]);
    if (work->slices > 1) pthread_mutex_unlock(work->results);
}

static void divide(shared_pass *work, int threads)
{
    const int64_t asks = work->pass->ask_count, rows = work->pass->searched_count;
    const int64_t most = threads > 1 ? threads * TASKS_FOR_A_THREAD : 1;
    const int64_t tasks = fv_clamp(asks * rows / MIN_TASK_PAIRS, 1, most);
    int64_t groups = fv_ceil_div(asks, work->pass->in_region ? MIN_GROUP : MAX_GROUP), slices = 1;
    if (!work->pass->in_region) slices = fv_clamp(rows / MIN_SLICE, 1, fv_ceil_div(tasks, groups));
    groups = fv_max(groups, fv_min(fv_ceil_div(tasks, slices), asks / MIN_GROUP));
    work->group_size = fv_ceil_div(asks, groups);
    work->groups = fv_ceil_div(asks, work->group_size);
    work->slice_rows = fv_round_up(fv_ceil_div(rows, slices), FV_TILE_MAX_ROWS);
    work->slices = fv_ceil_div(rows, work->slice_rows);
}

fv_status fv_pass_on_cpu(fv_workspace *workspace, const fv_pass *pass, fv_error *err)
{
    fv_threads *threads = workspace->context->threads;
    pthread_mutex_t results = PTHREAD_MUTEX_INITIALIZER;
    shared_pass work = {.pass = pass, .workspace = workspace, .results = &results};
    divide(&work, fv_threads_count(threads));
    const size_t seeker_bytes = sizeof(fv_seeker) + nearest_room(pass) * sizeof(fv_match_key);
    work.scratch_bytes =
        fv_round_up(sizeof(fv_seek_task) + work.group_size * seeker_bytes, alignof(fv_seek_task));
    void *scratch;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_DEVICE,
                                fv_threads_count(threads) * work.scratch_bytes, &scratch, err));
    work.scratch = scratch;
    fv_parallel_for(threads, work.groups * work.slices, run_task, &work);
    pthread_mutex_destroy(&results);
    return fv_workspace_check(workspace, err);
}
