/* Jobs wait in one queue for the context's runner threads, which are started as they are needed. */
#include "device/job.h"

#include "core/error.h"

#include <stdlib.h>

/* Enough calls in flight to keep a GPU full; each more would only hold another workspace. */
enum { MAX_RUNNERS = 8 };

struct fv_job {
    fv_context *context;
    fv_job_fn *run;
    void *work;
    fv_region memory;
    atomic_bool cancelled, finished;
    fv_status status;
    fv_error error;
    fv_job *next;
};

struct fv_runners {
    pthread_mutex_t lock;
    pthread_cond_t queued, finished;
    fv_job *first, **last;
    int unfinished, count;
    bool stopping;
    pthread_t threads[MAX_RUNNERS];
};

struct fv_runners *fv_runners_create(void)
{
    struct fv_runners *runners = calloc(1, sizeof *runners);
    if (!runners) return NULL;
    pthread_mutex_init(&runners->lock, NULL);
    pthread_cond_init(&runners->queued, NULL);
    pthread_cond_init(&runners->finished, NULL);
    runners->last = &runners->first;
    return runners;
}

void fv_runners_free(struct fv_runners *runners)
{
    if (!runners) return;
    pthread_mutex_lock(&runners->lock);
    runners->stopping = true;
    pthread_cond_broadcast(&runners->queued);
    pthread_mutex_unlock(&runners->lock);
    for (int i = 0; i < runners->count; i++) pthread_join(runners->threads[i], NULL);
    pthread_cond_destroy(&runners->queued);
    pthread_cond_destroy(&runners->finished);
    pthread_mutex_destroy(&runners->lock);
    free(runners);
}

static void *run_jobs(void *argument)
{
    struct fv_runners *runners = argument;
    pthread_mutex_lock(&runners->lock);
    while (!runners->stopping) {
        fv_job *job = runners->first;
        if (!job) {
            pthread_cond_wait(&runners->queued, &runners->lock);
            continue;
        }
        runners->first = job->next;
        if (!runners->first) runners->last = &runners->first;
        pthread_mutex_unlock(&runners->lock);
        job->status = job->run(job->work, &job->cancelled, &job->error);
        pthread_mutex_lock(&runners->lock);
        runners->unfinished--;
        atomic_store(&job->finished, true);
        pthread_cond_broadcast(&runners->finished);
    }
    pthread_mutex_unlock(&runners->lock);
    return NULL;
}

static bool enqueue(struct fv_runners *runners, fv_job *job)
{
    pthread_mutex_lock(&runners->lock);
    if (runners->unfinished >= runners->count && runners->count < MAX_RUNNERS)
        runners->count += fv_thread_start(&runners->threads[runners->count], run_jobs, runners);
    const bool has_runner = runners->count > 0;
    if (has_runner) {
        runners->unfinished++;
        *runners->last = job;
        runners->last = &job->next;
        pthread_cond_signal(&runners->queued);
    }
    pthread_mutex_unlock(&runners->lock);
    return has_runner;
}

fv_status fv_job_start(fv_context *context, fv_job_fn *run, void *work, fv_region *memory,
                       fv_job **out, fv_error *err)
{
    fv_job *job = calloc(1, sizeof *job);
    if (job) *job = (fv_job){.context = context, .run = run, .work = work, .memory = *memory};
    if (!job || !enqueue(context->runners, job)) {
        free(job);
        fv_region_free(memory);
        *out = NULL;
        return fv_fail(err, FV_ERR_MEMORY,
                       "A job could not be started: the process is out of memory or threads.");
    }
    fv_context_retain(context);
    *memory = (fv_region){0};
    *out = job;
    return FV_OK;
}

fv_status fv_job_wait(fv_job *job, fv_error *err)
{
    if (!job) return fv_fail(err, FV_ERR_ARGUMENT, "fv_job_wait was given no job.");
    struct fv_runners *runners = job->context->runners;
    pthread_mutex_lock(&runners->lock);
    while (!atomic_load(&job->finished)) pthread_cond_wait(&runners->finished, &runners->lock);
    pthread_mutex_unlock(&runners->lock);
    if (err && job->status != FV_OK) *err = job->error;
    return job->status;
}

int32_t fv_job_poll(const fv_job *job)
{
    return atomic_load(&job->finished);
}

void fv_job_cancel(fv_job *job)
{
    if (job) atomic_store(&job->cancelled, true);
}

void fv_job_free(fv_job *job)
{
    if (!job) return;
    fv_job_cancel(job);
    fv_job_wait(job, NULL);
    fv_context_free(job->context);
    fv_region_free(&job->memory);
    free(job);
}
