#include "image/stills.h"

#include "core/arith.h"
#include "core/error.h"
#include "image/frame.h"

typedef struct progress {
    const fv_stills *job;
    const atomic_bool *cancelled;
    atomic_size_t next;
    atomic_bool has_failed;
    fv_error failure; /* the first */
} progress;

static void *take_stills(void *argument)
{
    progress *p = argument;
    const fv_stills *job = p->job;
    for (size_t i; !p->has_failed && (i = p->next++) < job->count;) {
        fv_error err = {0};
        err.status = job->find(job->model, &job->images[i], p->cancelled, job->results[i], &err);
        if (err.status && !atomic_exchange(&p->has_failed, true)) p->failure = err;
    }
    return NULL;
}

static fv_status find_in_each(void *work, const atomic_bool *cancelled, fv_error *err)
{
    progress p = {.job = work, .cancelled = cancelled};
    pthread_t others[FV_STILLS_AT_ONCE];
    const int64_t wanted = fv_min(p.job->at_once, (int64_t)p.job->count) - 1;
    int started = 0;
    while (started < wanted && fv_thread_start(&others[started], take_stills, &p)) started++;
    take_stills(&p);
    while (started) pthread_join(others[--started], NULL);
    if (p.has_failed) *err = p.failure;
    return p.failure.status;
}

static fv_status check(const fv_stills *stills, fv_error *err)
{
    for (size_t i = 0; i < stills->count; i++) {
        if (!stills->results[i])
            return fv_fail(err, FV_ERR_ARGUMENT, "Image %zu was given NULL for its result.", i);
        stills->empty(stills->model, stills->results[i]);
    }
    for (size_t i = 0; i < stills->count; i++) {
        fv_frame frame;
        const fv_status status = fv_frame_from_image(&stills->images[i], &frame, err);
        if (!status) continue;
        fv_error_prefix(err, "Image %zu", i);
        return status;
    }
    return FV_OK;
}

fv_status fv_stills_submit(fv_context *context, const fv_stills *stills, fv_job **job,
                           fv_error *err)
{
    FV_TRY(check(stills, err));
    fv_region memory = {0};
    fv_stills kept = *stills;
    if (kept.count) {
        kept.images = fv_region_copy(&memory, kept.images, kept.count * sizeof *kept.images);
        kept.results = fv_region_copy(&memory, kept.results, kept.count * sizeof *kept.results);
    }
    fv_stills *work = fv_region_copy(&memory, &kept, sizeof kept);
    if (work && (!kept.count || (kept.images && kept.results)))
        return fv_job_start(context, find_in_each, work, &memory, job, err);
    fv_region_free(&memory);
    return fv_fail_memory(err);
}
