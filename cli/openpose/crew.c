#include "openpose/crew.h"

#include "core/arith.h"

#include <stdlib.h>
#include <time.h>

enum {
    MOST_WRITERS = 12,
    MOST_WITH_MAPS = 3,     /* each holds all the maps of a frame */
    STOP_POLL_NS = 20000000 /* a signal handler can set a flag, but not wake a condition */
};

typedef struct crew {
    op_source *source;
    const op_models *models;
    op_outputs *outputs;
    int size;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    int64_t read, begun, found[OP_MAX_LANES], appended; /* frames that are past each turn */
    int64_t linked, settled;
    int64_t searches; /* for whoever has the turn to begin */
    int64_t end;      /* the first frame that is given up */
    fv_error outcome; /* why */
    bool source_failed;
} crew;

typedef struct member {
    crew *all;
    int64_t ticket; /* which of the run's frames it carries */
    pthread_t thread;
    op_instant instant;
} member;

/* Waits until `*counter` is `count`, or all frames that there will be. False if the member's frame
 * is given up. */
static bool await(const member *m, const int64_t *counter, int64_t count)
{
    crew *c = m->all;
    pthread_mutex_lock(&c->lock);
    while (*counter < fv_min(count, c->end) && m->ticket < c->end)
        pthread_cond_wait(&c->changed, &c->lock);
    const bool goes_on = m->ticket < c->end;
    pthread_mutex_unlock(&c->lock);
    return goes_on;
}

static void advance(crew *c, int64_t *counter)
{
    pthread_mutex_lock(&c->lock);
    ++*counter;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
}

/* The earliest frame's reason is the run's. */
static void end_at(crew *c, const int64_t *ticket, const fv_error *why, bool source_failed)
{
    pthread_mutex_lock(&c->lock);
    if (*ticket < c->end) {
        c->end = *ticket;
        c->outcome = *why;
        c->source_failed = source_failed;
    }
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
}

static bool read_frame(member *m)
{
    crew *c = m->all;
    /* Frames that waited in line would only be late. */
    const op_settings *s = c->source->settings;
    const bool is_urgent = !s->image_dir && !s->caller.gives && (s->process_real_time || !s->video);
    if (!await(m, is_urgent ? &c->begun : &c->read, m->ticket)) return false;
    bool ended = false;
    fv_error err = {0};
    err.status = op_instant_read(&m->instant, c->source, &ended, &err);
    if (err.status != FV_OK || ended) {
        end_at(c, &m->ticket, &err, true);
        return false;
    }
    advance(c, &c->read);
    return true;
}

/* What is wrong with one frame of a caller's spoils only that frame. */
static fv_status confine(member *m, fv_status status, const fv_error *err)
{
    const crew *c = m->all;
    if (!c->source->settings->caller.gives || (status != FV_ERR_ARGUMENT && status != FV_ERR_LIMIT))
        return status;
    m->instant.unread = *err;
    return FV_OK;
}

/* `lane` gets -1 for a frame that is not searched. False if the frame is given up. */
static bool begin_frame(member *m, int *lane)
{
    crew *c = m->all;
    cli_follower *follower = c->models->followers[0];
    const op_still *still = m->instant.views->frame.still;
    if (!await(m, &c->begun, m->ticket)) return false;
    if (follower && still && still->starts_folder) {
        if (!await(m, &c->linked, m->ticket)) return false;
        for (int view = 0; view < m->instant.count; view++)
            cli_follower_cut(c->models->followers[view]);
    }
    *lane = -1;
    if (m->instant.unread.status == FV_OK && (!follower || cli_follower_searches_next(follower))) {
        *lane = (int)(c->searches % c->models->lane_count);
        if (!await(m, &c->found[*lane], c->searches++ / c->models->lane_count)) return false;
    }
    advance(c, &c->begun);
    return true;
}

static fv_status search_frame(member *m, int lane, fv_error *err)
{
    crew *c = m->all;
    for (int view = 0; view < m->instant.count; view++) {
        op_work *work = &m->instant.views[view];
        const fv_pose_given *given =
            c->source->settings->caller.gives ? &work->frame.request.given : NULL;
        const fv_status status = op_models_search(c->models, lane, view, &work->frame.read.image,
                                                  given, work->findings.people, err);
        FV_TRY(confine(m, status, err));
    }
    advance(c, &c->found[lane]);
    return FV_OK;
}

static fv_status link_view(member *m, int view, bool was_searched, fv_error *err)
{
    const op_work *work = &m->instant.views[view];
    cli_follower *follower = m->all->models->followers[view];
    fv_people *people = work->findings.people;
    if (m->instant.unread.status == FV_OK) {
        const fv_image *image = &work->frame.read.image;
        FV_TRY(confine(m, cli_follower_link(follower, image, was_searched, people, err), err));
    }
    if (m->instant.unread.status == FV_OK) return FV_OK;
    return cli_follower_link(follower, NULL, false, people, err);
}

/* A frame that is given up on the way is no failure. */
static fv_status carry_frame(member *m, fv_error *err)
{
    crew *c = m->all;
    op_instant *instant = &m->instant;
    FV_TRY(op_instant_prepare(instant, c->source, err));

    int lane;
    if (!begin_frame(m, &lane)) return FV_OK;
    if (lane >= 0) FV_TRY(search_frame(m, lane, err));
    if (c->models->followers[0]) {
        if (!await(m, &c->linked, m->ticket)) return FV_OK;
        for (int view = 0; view < instant->count; view++)
            FV_TRY(link_view(m, view, lane >= 0, err));
        advance(c, &c->linked);
    }

    const cli_following *following = &c->source->settings->following;
    if (following->smooth) {
        if (!await(m, &c->linked, m->ticket + following->delay + 1) ||
            !await(m, &c->settled, m->ticket))
            return FV_OK;
        for (int view = 0; view < instant->count; view++)
            FV_TRY(cli_follower_settle(c->models->followers[view],
                                       instant->views[view].findings.people, err));
        advance(c, &c->settled);
    }

    if (instant->unread.status == FV_OK) FV_TRY(op_outputs_write(c->outputs, instant, err));
    if (!await(m, &c->appended, m->ticket)) return FV_OK;
    FV_TRY(op_outputs_append(c->outputs, instant, err));
    advance(c, &c->appended);
    return FV_OK;
}

static void *serve(void *argument)
{
    member *m = argument;
    fv_error err = {0};
    err.status = op_instant_init(&m->instant, m->all->source->settings, &err);
    while (err.status == FV_OK && read_frame(m) && (err.status = carry_frame(m, &err)) == FV_OK)
        m->ticket += m->all->size;
    if (err.status != FV_OK) end_at(m->all, &m->ticket, &err, false);
    return NULL;
}

static int crew_size(const op_settings *s, const op_models *models)
{
    if (s->disable_multi_thread) return 1;
    const int cores = fv_threads_count(models->contexts[0]->threads);
    const bool handles_pictures = s->image_dir || op_draws(s) || s->write_heatmaps;
    const int most = s->pose.keep_maps ? MOST_WITH_MAPS : handles_pictures ? MOST_WRITERS : 2;
    return models->lane_count + 1 + (int)fv_min(cores, fv_ceil_div(most, s->views));
}

static bool has_ended(crew *c)
{
    pthread_mutex_lock(&c->lock);
    const bool ended = c->end < INT64_MAX;
    pthread_mutex_unlock(&c->lock);
    return ended;
}

static bool join_soon(pthread_t thread)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += STOP_POLL_NS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

/* All frames before the end have been read, so the source can go as soon as there is an end. */
static void see_out(crew *c, const member *m, const atomic_bool *stop)
{
    do {
        if (*stop) end_at(c, &c->begun, &(fv_error){0}, false);
        if (has_ended(c)) op_source_interrupt(c->source);
    } while (!join_soon(m->thread));
}

fv_status op_crew_run(op_source *source, const op_models *models, op_outputs *outputs,
                      const atomic_bool *stop, fv_error *source_failure, fv_error *err)
{
    crew c = {.source = source,
              .models = models,
              .outputs = outputs,
              .size = crew_size(source->settings, models) + source->settings->following.delay,
              .lock = PTHREAD_MUTEX_INITIALIZER,
              .changed = PTHREAD_COND_INITIALIZER,
              .end = INT64_MAX};
    member *members = calloc((size_t)c.size, sizeof *members);
    if (!members) return fv_fail_memory(err);
    int started = 0;
    for (; started < c.size; started++) {
        member *m = &members[started];
        m->all = &c;
        m->ticket = started;
        if (fv_thread_start(&m->thread, serve, m)) continue;
        fv_error_set(err, FV_ERR_MEMORY, "No more threads can be started. Give --threads 1.");
        end_at(&c, &(int64_t){0}, err, false);
        break;
    }
    for (int i = 0; i < started; i++) see_out(&c, &members[i], stop);
    for (int i = 0; i < started; i++) op_instant_free(&members[i].instant, source);
    free(members);
    *(c.source_failed ? source_failure : err) = c.outcome;
    return c.source_failed ? FV_OK : c.outcome.status;
}
