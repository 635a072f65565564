#include "pipeline/pipeline.h"

#include "core/error.h"
#include "device/threads.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

enum { READ, COMPUTE, WRITE, REPORT };
enum { STOP_POLL_NS = 20000000 }; /* a signal handler can set a flag, but not wake a condition */

typedef struct lane lane;

typedef struct run {
    const fv_pipeline *pipeline;
    pthread_mutex_t lock; /* guards what the threads of every lane share */
    pthread_cond_t reportable;
    sem_t computing[FV_PIPELINE_MAX_DEVICES];
    bool stopping;

    /* For the caller's thread alone. */
    lane *line; /* the open sources, in the order of their turns */
    size_t next_source;
    int open_count;
    fv_error failure;
} run;

typedef struct worker {
    lane *owner;
    int stage;
    pthread_t thread;
} worker;

/* An open source. */
struct lane {
    run *all;
    lane *next;
    void *source;
    bool live;
    int width, look_ahead, read_ahead;
    worker *workers;
    int worker_count;

    pthread_cond_t changed;
    int64_t begun[REPORT], passed[REPORT + 1]; /* frames that have entered and left each stage */
    int working[REPORT];                       /* threads; a stage without any has ended */
    int first_working;                         /* stages before this one begin nothing more */
    int64_t last_frame;
    int64_t failed_frame;
    fv_error outcome;
};

/* The earliest frame's failure is the one that ended the source. */
static void note_outcome(lane *l, int64_t frame, const fv_error *outcome)
{
    if (frame >= l->failed_frame) return;
    l->failed_frame = frame;
    l->outcome = *outcome;
}

static void halt_before(lane *l, int stage)
{
    if (stage > l->first_working) l->first_working = stage;
    pthread_cond_broadcast(&l->changed);
}

static int slot_count(const lane *l)
{
    return fv_pipeline_slots(l->width, l->look_ahead + l->read_ahead);
}

/* False when the stage has nothing more to do. */
static bool wait_for_work(lane *l, int stage)
{
    const int most_uncomputed = l->width + l->read_ahead + !l->live; /* a live frame would age */
    for (; stage >= l->first_working; pthread_cond_wait(&l->changed, &l->all->lock)) {
        const int64_t frame = l->begun[stage];
        if (frame > l->last_frame) return false;
        if (stage == READ) {
            if (frame - l->passed[REPORT] < slot_count(l) &&
                frame - l->passed[COMPUTE] < most_uncomputed)
                return true;
        } else if (frame + (stage == WRITE ? l->look_ahead : 0) < l->passed[stage - 1] ||
                   !l->working[stage - 1]) {
            return frame < l->passed[stage - 1];
        }
    }
    return false;
}

static bool is_wanted(lane *l, int64_t frame)
{
    pthread_mutex_lock(&l->all->lock);
    const bool wanted = !l->all->stopping && frame < l->failed_frame;
    pthread_mutex_unlock(&l->all->lock);
    return wanted;
}

/* False if one of them has failed. */
static bool wait_for_earlier_frames(lane *l, int64_t frame)
{
    pthread_mutex_lock(&l->all->lock);
    while (l->passed[COMPUTE] < frame && frame < l->failed_frame)
        pthread_cond_wait(&l->changed, &l->all->lock);
    const bool is_next = l->passed[COMPUTE] == frame;
    pthread_mutex_unlock(&l->all->lock);
    return is_next;
}

static fv_status compute(lane *l, int64_t frame, int slot, fv_error *err)
{
    const fv_pipeline *p = l->all->pipeline;
    sem_t *device = &l->all->computing[p->device_of ? p->device_of(l->source, slot) : 0];
    while (sem_wait(device) != 0) continue;
    const fv_status status =
        is_wanted(l, frame) ? p->compute(l->source, slot, err) : FV_ERR_CANCELLED;
    sem_post(device);
    FV_TRY(status);
    if (p->digest) FV_TRY(p->digest(l->source, slot, err));
    if (!wait_for_earlier_frames(l, frame)) return FV_ERR_CANCELLED;
    return p->follow ? p->follow(l->source, slot, err) : FV_OK;
}

static fv_status call_stage(lane *l, int stage, int64_t frame, fv_reading *reading, fv_error *err)
{
    const fv_pipeline *pipeline = l->all->pipeline;
    const int slot = (int)(frame % slot_count(l));
    if (stage == READ) return pipeline->read(l->source, slot, reading, err);
    return stage == COMPUTE ? compute(l, frame, slot, err) : pipeline->write(l->source, slot, err);
}

static void *work(void *argument)
{
    const worker *self = argument;
    lane *l = self->owner;
    const int stage = self->stage;
    pthread_mutex_lock(&l->all->lock);
    while (wait_for_work(l, stage)) {
        const int64_t frame = l->begun[stage]++;
        pthread_mutex_unlock(&l->all->lock);
        fv_error err = {0};
        fv_reading reading = FV_READ_FRAME;
        err.status = call_stage(l, stage, frame, &reading, &err);
        pthread_mutex_lock(&l->all->lock);
        if (err.status != FV_OK) {
            note_outcome(l, frame, &err);
            halt_before(l, stage + 1);
            break;
        }
        if (reading == FV_READ_NOTHING) break;
        if (reading == FV_READ_LAST_FRAME) l->last_frame = frame;
        l->passed[stage]++;
        pthread_cond_broadcast(&l->changed);
        if (stage == WRITE) pthread_cond_signal(&l->all->reportable);
    }
    l->working[stage]--;
    pthread_cond_broadcast(&l->changed);
    if (stage == WRITE) pthread_cond_signal(&l->all->reportable);
    pthread_mutex_unlock(&l->all->lock);
    return NULL;
}

static void note_failure(run *r, fv_status status, const fv_error *err)
{
    if (status == FV_OK || r->failure.status != FV_OK) return;
    r->failure = *err;
    r->failure.status = status;
}

static void join_line(run *r, lane *l)
{
    lane **end = &r->line;
    while (*end) end = &(*end)->next;
    *end = l;
    l->next = NULL;
}

static bool start_workers(lane *l)
{
    const int wanted = l->width + 2;
    l->workers = calloc((size_t)wanted, sizeof *l->workers);
    pthread_mutex_lock(&l->all->lock);
    for (; l->workers && l->worker_count < wanted; l->worker_count++) {
        worker *w = &l->workers[l->worker_count];
        *w = (worker){.owner = l, .stage = l->worker_count <= WRITE ? l->worker_count : COMPUTE};
        if (!fv_thread_start(&w->thread, work, w)) break;
        l->working[w->stage]++;
    }
    pthread_mutex_unlock(&l->all->lock);
    return l->worker_count == wanted;
}

static fv_status open_lane(run *r, size_t index, bool live, fv_error *err)
{
    lane *l = malloc(sizeof *l);
    if (!l) return fv_fail_memory(err);
    *l = (lane){.all = r,
                .live = live,
                .look_ahead = live ? 0 : r->pipeline->look_ahead,
                .read_ahead = live ? 0 : r->pipeline->read_ahead,
                .changed = PTHREAD_COND_INITIALIZER,
                .last_frame = INT64_MAX,
                .failed_frame = INT64_MAX};
    const fv_status status = r->pipeline->open(r->pipeline->user, index, &l->source, err);
    if (status != FV_OK) {
        free(l);
        return status;
    }
    join_line(r, l);
    r->open_count += !live;
    l->width = r->pipeline->width_of ? r->pipeline->width_of(l->source) : 1;
    if (start_workers(l)) return FV_OK;
    return fv_fail(err, FV_ERR_MEMORY, "No more threads can be started. Give fewer live inputs.");
}

static void close_lane(run *r, lane *l)
{
    r->pipeline->interrupt(l->source);
    for (int i = 0; i < l->worker_count; i++) pthread_join(l->workers[i].thread, NULL);
    fv_error err = {0};
    const bool abandoned = r->failure.status != FV_OK;
    note_failure(r, r->pipeline->close(l->source, &l->outcome, abandoned, &err), &err);
    r->open_count -= !l->live;
    pthread_cond_destroy(&l->changed);
    free(l->workers);
    free(l);
}

static bool should_stop(const run *r)
{
    return r->failure.status != FV_OK || (r->pipeline->stop && *r->pipeline->stop);
}

static void open_if(run *r, size_t index, bool live)
{
    fv_error err = {0};
    if (should_stop(r) || r->pipeline->is_live(r->pipeline->user, index) != live) return;
    note_failure(r, open_lane(r, index, live, &err), &err);
}

static void fill_line(run *r)
{
    while (r->next_source < r->pipeline->source_count && r->open_count < r->pipeline->most_open)
        open_if(r, r->next_source++, false);
}

static void stop_lanes(run *r)
{
    const fv_error cancelled = {.status = FV_ERR_CANCELLED};
    pthread_mutex_lock(&r->lock);
    r->stopping = true;
    for (lane *l = r->line; l; l = l->next) {
        if (l->working[READ] || l->passed[COMPUTE] < l->passed[READ])
            note_outcome(l, INT64_MAX - 1, &cancelled);
        halt_before(l, WRITE);
    }
    pthread_mutex_unlock(&r->lock);
    for (lane *l = r->line; l; l = l->next) r->pipeline->interrupt(l->source);
}

/* Takes out of the line the first lane whose turn it is and that has a frame or its end to give. */
static lane *take_ready(run *r)
{
    bool file_is_waiting = false;
    for (lane **at = &r->line; *at; at = &(*at)->next) {
        lane *l = *at;
        const bool ready = l->passed[REPORT] < l->passed[WRITE] || !l->working[WRITE];
        if (ready && (l->live || !file_is_waiting)) {
            *at = l->next;
            return l;
        }
        file_is_waiting |= !l->live;
    }
    return NULL;
}

static void wait_a_moment(run *r)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += STOP_POLL_NS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(&r->reportable, &r->lock, &until);
}

static void take_turn(run *r)
{
    pthread_mutex_lock(&r->lock);
    lane *l = take_ready(r);
    if (!l) wait_a_moment(r);
    const bool has_frame = l && l->passed[REPORT] < l->passed[WRITE];
    pthread_mutex_unlock(&r->lock);
    if (!l) return;

    if (has_frame && r->failure.status == FV_OK) {
        fv_error err = {0};
        const int slot = (int)(l->passed[REPORT] % slot_count(l));
        note_failure(r, r->pipeline->report(l->source, slot, &err), &err);
    }
    pthread_mutex_lock(&r->lock);
    l->passed[REPORT] += has_frame;
    const bool has_more = has_frame && l->passed[REPORT] <= l->last_frame;
    pthread_cond_broadcast(&l->changed);
    pthread_mutex_unlock(&r->lock);
    if (has_more)
        join_line(r, l);
    else
        close_lane(r, l);
}

fv_status fv_pipeline_run(const fv_pipeline *pipeline, fv_error *err)
{
    run r = {.pipeline = pipeline, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&r.reportable, &monotonic);
    pthread_condattr_destroy(&monotonic);
    const int devices = pipeline->device_count ? pipeline->device_count : 1;
    for (int i = 0; i < devices; i++)
        sem_init(&r.computing[i], 0, (unsigned)pipeline->most_computing);

    for (size_t i = 0; i < pipeline->source_count; i++) open_if(&r, i, true);
    for (fill_line(&r); r.line; fill_line(&r)) {
        if (!r.stopping && should_stop(&r)) stop_lanes(&r);
        take_turn(&r);
    }

    for (int i = 0; i < devices; i++) sem_destroy(&r.computing[i]);
    pthread_cond_destroy(&r.reportable);
    pthread_mutex_destroy(&r.lock);
    if (err && r.failure.status != FV_OK) *err = r.failure;
    return r.failure.status;
}
