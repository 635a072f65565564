/* A session: a graph, and a program for each set of names that it has been run with. */
#include "graph/session.h"

#include "core/cache.h"
#include "core/error.h"
#include "core/options.h"
#include "device/job.h"
#include "formats/formats.h"
#include "graph/session/outputs.h"
#include "graph/session/request.h"

#include <stdlib.h>

enum { KEPT_PROGRAMS = 8 };

struct fv_session {
    fv_context *context;
    fv_graph *graph;
    fv_precision precision;
    fv_tensor *inputs, *outputs;
    const char **output_names;
    fv_cache *programs;
};

typedef struct named_program {
    fv_cached cached;
    fv_request names;
    fv_program *program;
    fv_region memory;
} named_program;

/* One call of a session: either it fills `outputs`, or `visit` takes the run. */
typedef struct session_call {
    const fv_session *session;
    fv_request request;
    fv_outputs *outputs;
    fv_run_visitor *visit;
    void *work;
} session_call;

static bool program_matches(const fv_cached *item, const void *wanted)
{
    const session_call *call = wanted;
    return fv_request_names_equal(&((const named_program *)item)->names, &call->request);
}

static void destroy_program(fv_cached *item)
{
    named_program *named = (named_program *)item;
    fv_program_free(named->program);
    fv_region_free(&named->memory);
    free(named);
}

static fv_status prepare_program(const fv_session *session, named_program *named, fv_error *err)
{
    if (!fv_request_keep(&named->names, &named->memory)) return fv_fail_memory(err);
    fv_program_options options = {.precision = session->precision};
    FV_TRY(fv_request_resolve(session->graph, &named->names, &named->memory, &options, err));
    return fv_program_create(session->context, session->graph, &options, &named->program, err);
}

static fv_status make_program(const void *wanted, fv_cached **out, fv_error *err)
{
    const session_call *call = wanted;
    named_program *named = calloc(1, sizeof *named);
    if (!named) return fv_fail_memory(err);
    named->names = call->request;
    const fv_status status = prepare_program(call->session, named, err);
    if (status == FV_OK)
        *out = &named->cached;
    else
        destroy_program(&named->cached);
    return status;
}

static fv_tensor *describe(fv_graph *graph, const fv_ports *ports)
{
    fv_tensor *tensors = fv_region_alloc(&graph->memory, ports->count, sizeof *tensors);
    for (size_t i = 0; tensors && i < ports->count; i++) {
        const fv_value *value = &graph->values[ports->items[i].value];
        tensors[i] = fv_tensor_described(ports->items[i].name, value->dtype, &value->shape);
    }
    return tensors;
}

static fv_status make_session(fv_context *context, fv_graph *graph, fv_precision precision,
                              fv_session **out, fv_error *err)
{
    static const fv_cache_kind programs = {KEPT_PROGRAMS, program_matches, make_program,
                                           destroy_program};
    FV_TRY(fv_graph_status(graph, err));
    FV_TRY(fv_context_precision(context, precision, FV_PRECISION_FLOAT32, &precision, err));
    fv_region *memory = &graph->memory;
    const fv_session made = {
        .context = context,
        .graph = graph,
        .precision = precision,
        .inputs = describe(graph, &graph->inputs),
        .outputs = describe(graph, &graph->outputs),
        .output_names = fv_region_alloc(memory, graph->outputs.count, sizeof(const char *)),
        .programs = fv_region_alloc(memory, 1, sizeof(fv_cache))};
    if (!made.inputs || !made.outputs || !made.output_names || !made.programs)
        return fv_fail_memory(err);
    *out = fv_region_copy(memory, &made, sizeof made);
    if (!*out) return fv_fail_memory(err);
    for (size_t i = 0; i < graph->outputs.count; i++) made.output_names[i] = made.outputs[i].name;
    fv_cache_init(made.programs, &programs);
    fv_context_retain(context);
    return FV_OK;
}

fv_status fv_session_from_graph(fv_context *context, fv_graph *graph, fv_precision precision,
                                fv_session **out, fv_error *err)
{
    *out = NULL;
    const fv_status status = make_session(context, graph, precision, out, err);
    if (status != FV_OK) fv_graph_free(graph);
    return status;
}

static const fv_session_options default_options = {.size = sizeof default_options};

void fv_session_options_init(fv_session_options *options, size_t size)
{
    fv_options_fill(options, size, &default_options, sizeof default_options);
}

fv_status fv_session_open(fv_context *context, const char *path, const fv_session_options *options,
                          fv_session **out, fv_error *err)
{
    if (out) *out = NULL;
    if (!context || !path || !out)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "fv_session_open needs a context, a path and a place for its result.");
    fv_session_options full = default_options;
    FV_TRY(fv_options_read(&full, sizeof full, options, "fv_session_options", err));
    fv_graph *graph;
    FV_TRY(fv_graph_load(path, full.weights, &graph, err));
    return fv_session_from_graph(context, graph, full.precision, out, err);
}

void fv_session_free(fv_session *session)
{
    if (!session) return;
    fv_context *context = session->context;
    fv_cache_free(session->programs);
    fv_graph_free(session->graph); /* and with its memory, the session */
    fv_context_free(context);
}

const fv_graph *fv_session_graph(const fv_session *session)
{
    return session->graph;
}

const fv_tensor *fv_session_input(const fv_session *session, size_t index)
{
    return session && index < session->graph->inputs.count ? &session->inputs[index] : NULL;
}

const fv_tensor *fv_session_output(const fv_session *session, size_t index)
{
    return session && index < session->graph->outputs.count ? &session->outputs[index] : NULL;
}

static fv_status use_run(const session_call *call, const named_program *named, const fv_run *run,
                         fv_error *err)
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
    FV_TRY(fv_run_execute(run, err));
    const bool asked = request->fetch_count || request->target_count;
    return fv_outputs_collect(call->outputs, run,
                              asked ? named->names.fetches : call->session->output_names,
                              asked ? request->fetch_count : call->session->graph->outputs.count,
                              request->output_memory, err);
}

static fv_status run_program(const session_call *call, const named_program *named,
                             fv_workspace *workspace, fv_error *err)
{
    void *memory;
    const size_t count = call->request.feed_count;
    FV_TRY(
        fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST, count * sizeof(fv_view), &memory, err));
    fv_view *feeds = memory;
    for (size_t i = 0; i < count; i++) feeds[i] = fv_tensor_view(&call->request.feeds[i]);
    fv_run run;
    FV_TRY(fv_run_begin(named->program, workspace, feeds, &run, err));
    const fv_status status = use_run(call, named, &run, err);
    fv_run_end(&run);
    return status;
}

static fv_status carry_out(void *work, const atomic_bool *cancelled, fv_error *err)
{
    const session_call *call = work;
    const fv_session *session = call->session;
    if (call->outputs) fv_outputs_clear(call->outputs);
    fv_cached *named;
    FV_TRY(fv_cache_acquire(session->programs, call, &named, err));
    fv_workspace *workspace = NULL;
    fv_status status = fv_workspace_borrow(session->context, cancelled, &workspace, err);
    if (status == FV_OK) status = run_program(call, (const named_program *)named, workspace, err);
    fv_workspace_give_back(workspace);
    fv_cache_release(session->programs, named);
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

fv_status fv_session_run(const fv_session *session, const fv_request *request, fv_outputs *outputs,
                         fv_error *err)
{
    session_call call;
    FV_TRY(read_call(session, request, outputs, &call, err));
    return carry_out(&call, NULL, err);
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
