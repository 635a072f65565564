/* What every device shares: the calls, jobs, and waiting for the sets. */
#include "match/match.h"

#include "core/arith.h"
#include "core/error.h"
#include "device/job.h"
#include "match/pass.h"

typedef struct call {
    fv_context *context;
    fv_match_request request;
    fv_matches *matches;
} call;

fv_descriptors fv_descriptors_of(const fv_features *features)
{
    const fv_feature *keypoints = fv_features_keypoints(features);
    return (fv_descriptors){.rows = fv_features_descriptors(features),
                            .count = fv_features_count(features),
                            .positions = keypoints ? &keypoints->x : NULL,
                            .position_stride = sizeof(fv_feature)};
}

/* Puts the workspace's queue behind the caller's streams, and turns capacities into counts. */
static fv_status receive(fv_workspace *workspace, fv_match_request *request, fv_error *err)
{
    fv_descriptors *const sets[] = {&request->query, &request->train};
    for (int i = 0; i < 2; i++)
        if (workspace->queue && sets[i]->memory != FV_MEMORY_HOST)
            FV_TRY(fv_cuda_follow(workspace->queue, sets[i]->stream, err));
    if (!request->query.written && !request->train.written) return FV_OK;

    fv_feature_count *counts;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_PINNED, 2 * sizeof *counts, (void **)&counts,
                                err));
    for (int i = 0; i < 2; i++)
        if (sets[i]->written)
            FV_TRY(fv_workspace_copy(workspace, &counts[i], sets[i]->written, sizeof *counts, err));
    FV_TRY(fv_workspace_wait(workspace, err));
    for (int i = 0; i < 2; i++)
        if (sets[i]->written) sets[i]->count = fv_min(sets[i]->count, counts[i].count);
    return FV_OK;
}

static fv_status match_in(fv_workspace *workspace, call *job, fv_error *err)
{
    FV_TRY(fv_workspace_check(workspace, err));
    FV_TRY(receive(workspace, &job->request, err));
    if (!job->request.query.count || !job->request.train.count) return FV_OK;
    const int32_t k = job->request.options.k;
    fv_match_fn *match = k && k <= FV_PASS_MAX_NEAREST ? fv_match_nearest : fv_match_lists;
    return match(workspace, &job->request, job->matches, err);
}

static fv_status run(void *work, const atomic_bool *cancelled, fv_error *err)
{
    call *job = work;
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(job->context, cancelled, &workspace, err));
    const fv_status status = match_in(workspace, job, err);
    fv_workspace_give_back(workspace);
    if (status) job->matches->count = 0;
    return status;
}

fv_status fv_match_descriptors(fv_context *context, const fv_descriptors *query,
                               const fv_descriptors *train, const fv_match_options *options,
                               fv_matches *matches, fv_error *err)
{
    if (matches) matches->count = 0;
    if (!context || !query || !train || !matches) return fv_fail_null(err);
    call job = {.context = context, .matches = matches};
    FV_TRY(fv_match_request_read(context, query, train, options, &job.request, err));
    return run(&job, NULL, err);
}

fv_status fv_match_submit(fv_context *context, const fv_descriptors *query,
                          const fv_descriptors *train, const fv_match_options *options,
                          fv_matches *matches, fv_job **job, fv_error *err)
{
    if (job) *job = NULL;
    if (matches) matches->count = 0;
    if (!context || !query || !train || !matches || !job) return fv_fail_null(err);
    call checked = {.context = context, .matches = matches};
    FV_TRY(fv_match_request_read(context, query, train, options, &checked.request, err));
    fv_region memory = {0};
    call *work = fv_region_copy(&memory, &checked, sizeof checked);
    return work ? fv_job_start(context, run, work, &memory, job, err) : fv_fail_memory(err);
}
