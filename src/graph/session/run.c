/* Carrying out a request: as one plan where that will do, and otherwise unit by unit. */
#include "core/error.h"
#include "device/job.h"
#include "graph/execute/execution.h"
#include "graph/session/outputs.h"
#include "graph/session/request.h"
#include "graph/session/session.h"

/* One call of a session: either it fills `outputs`, or `visit` takes the run. */
typedef struct session_call {
    const fv_session *session;
    fv_request request;
    fv_outputs *outputs;
    const fv_watcher *watcher;
    fv_run_visitor *visit;
    void *work;
} session_call;

static fv_status use_run(const session_call *call, const fv_named_schedule *named,
                         const fv_run *run, fv_view *fetches, fv_error *err)
{
    const fv_request *request = &call->request;
    for (size_t i = 0; i < request->feed_count; i++) {
        const fv_tensor *feed = &request->feeds[i];
        const fv_view to = fv_run_feed(run, i);
        if (!to.data || !feed->data) continue;
        if (feed->memory == FV_MEMORY_DEVICE)
            FV_TRY(fv_cuda_follow(run->workspace->queue, feed->stream, err));
        FV_TRY(fv_workspace_copy(run->workspace, to.data, feed->data, fv_view_bytes(&to), err));
    }
    if (call->visit) return call->visit(run, call->work, err);
    FV_TRY(fv_run_watched(run, call->watcher, err));
    const size_t count = named->schedule.fetch_count;
    for (size_t i = 0; i < count; i++) fetches[i] = fv_run_fetch(run, i);
    FV_TRY(fv_outputs_collect(call->outputs, run->workspace, fetches, named->fetch_names, count,
                              request->output_memory, err));
    return fv_run_wait(run, err);
}

/* A plan is made for the values of some feeds, which the host must then see. */
static fv_status bring_to_host(const fv_tensor *feed, fv_context *context, fv_view *view,
                               fv_region *memory, fv_error *err)
{
    view->data = fv_region_alloc(memory, fv_view_bytes(view), 1);
    if (!view->data) return fv_fail_memory(err);
    return fv_context_copy(context, view->data, feed->data, fv_view_bytes(view), feed->stream, err);
}

static fv_status run_straight(const session_call *call, const fv_named_schedule *named,
                              fv_workspace *workspace, fv_region *memory, fv_error *err)
{
    fv_program *program;
    FV_TRY(fv_stretch_program(named->schedule.straight, workspace->context, &program, err));
    const size_t count = call->request.feed_count;
    void *room;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST,
                                (count + named->schedule.fetch_count) * sizeof(fv_view), &room,
                                err));
    fv_view *views = room;
    for (size_t i = 0; i < count; i++) {
        const fv_tensor *feed = &call->request.feeds[i];
        views[i] = fv_tensor_view(feed);
        if (feed->memory == FV_MEMORY_DEVICE && fv_program_plans_by(program, i))
            FV_TRY(bring_to_host(feed, workspace->context, &views[i], memory, err));
    }
    fv_run run;
    FV_TRY(fv_run_begin(program, workspace, views, &run, err));
    const fv_status status = use_run(call, named, &run, views + count, err);
    fv_run_end(&run);
    return status;
}

static fv_status run_units(const session_call *call, const fv_named_schedule *named,
                           fv_workspace *workspace, fv_region *memory, fv_error *err)
{
    if (call->visit)
        return fv_fail(err, FV_ERR_UNSUPPORTED, "%s does not come to a single plan.",
                       call->session->graph->path);
    const size_t count = named->schedule.fetch_count;
    fv_view *fetches = fv_region_alloc(memory, count, sizeof *fetches);
    if (!fetches) return fv_fail_memory(err);
    fv_execution execution = {.schedule = &named->schedule,
                              .store = call->session->store,
                              .workspace = workspace,
                              .watcher = call->watcher};
    fv_status status = fv_execute(&execution, call->request.feeds, fetches, err);
    if (status == FV_OK)
        status = fv_outputs_collect(call->outputs, workspace, fetches, named->fetch_names, count,
                                    call->request.output_memory, err);
    if (status == FV_OK) status = fv_workspace_wait(workspace, err);
    fv_execution_end(&execution);
    return status;
}

static fv_status carry_out(void *work, const atomic_bool *cancelled, fv_error *err)
{
    const session_call *call = work;
    const fv_session *session = call->session;
    if (call->outputs) fv_outputs_clear(call->outputs);
    fv_named_schedule *named;
    FV_TRY(fv_session_schedule(session, &call->request, &named, err));
    fv_workspace *workspace = NULL;
    fv_region memory = {0};
    fv_status status = fv_workspace_borrow(session->context, cancelled, &workspace, err);
    if (status == FV_OK)
        status = (named->schedule.straight ? run_straight : run_units)(call, named, workspace,
                                                                       &memory, err);
    fv_workspace_give_back(workspace);
    fv_region_free(&memory);
    fv_cache_release(session->schedules, &named->cached);
    if (status != FV_OK && call->outputs) fv_outputs_clear(call->outputs);
    return status;
}

static fv_status read_call(const fv_session *session, const fv_request *request,
                           fv_outputs *outputs, session_call *call, fv_error *err)
{
    if (!session || !request || !outputs)
        return fv_fail(err, FV_ERR_ARGUMENT, "A run needs a session, a request and outputs.");
    *call = (session_call){.session = session, .outputs = outputs};
    return fv_request_read(session->context, request, true, &call->request, err);
}

fv_status fv_session_watch(const fv_session *session, const fv_request *request,
                           const fv_watcher *watcher, fv_outputs *outputs, fv_error *err)
{
    session_call call;
    FV_TRY(read_call(session, request, outputs, &call, err));
    call.watcher = watcher;
    return carry_out(&call, NULL, err);
}

fv_status fv_session_run(const fv_session *session, const fv_request *request, fv_outputs *outputs,
                         fv_error *err)
{
    return fv_session_watch(session, request, NULL, outputs, err);
}

fv_status fv_session_submit(const fv_session *session, const fv_request *request,
                            fv_outputs *outputs, fv_job **job, fv_error *err)
{
    if (!job) return fv_fail(err, FV_ERR_ARGUMENT, "fv_session_submit needs a place for its job.");
    *job = NULL;
    session_call call;
    FV_TRY(read_call(session, request, outputs, &call, err));
    fv_region memory = {0};
    session_call *kept = fv_region_copy(&memory, &call, sizeof call);
    if (kept && fv_request_keep(&kept->request, &memory))
        return fv_job_start(session->context, carry_out, kept, &memory, job, err);
    fv_region_free(&memory);
    return fv_fail_memory(err);
}

fv_status fv_session_visit(const fv_session *session, const fv_request *request,
                           fv_run_visitor *visit, void *work, fv_error *err)
{
    session_call call = {.session = session, .visit = visit, .work = work};
    FV_TRY(fv_request_read(session->context, request, false, &call.request, err));
    return carry_out(&call, NULL, err);
}

fv_status fv_session_is_straight(const fv_session *session, const fv_request *request,
                                 bool *straight, fv_error *err)
{
    fv_request whole;
    FV_TRY(fv_request_read(session->context, request, false, &whole, err));
    fv_named_schedule *named;
    FV_TRY(fv_session_schedule(session, &whole, &named, err));
    *straight = named->schedule.straight;
    fv_cache_release(session->schedules, &named->cached);
    return FV_OK;
}
