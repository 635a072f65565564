/* Opening a session, and finding the schedule for a request. */
#include "graph/session/session.h"

#include "core/error.h"
#include "core/options.h"
#include "formats/formats.h"
#include "graph/session.h"
#include "graph/session/outputs.h"
#include "graph/session/request.h"

#include <stdlib.h>

enum { KEPT_SCHEDULES = 8 };

typedef struct wish {
    const fv_session *session;
    const fv_request *request;
    int epoch;
} wish;

static bool schedule_matches(const fv_cached *item, const void *wanted)
{
    const fv_named_schedule *named = (const fv_named_schedule *)item;
    const wish *w = wanted;
    return named->epoch == w->epoch && fv_request_names_equal(&named->names, w->request);
}

static void destroy_schedule(fv_cached *item)
{
    fv_named_schedule *named = (fv_named_schedule *)item;
    fv_schedule_free(&named->schedule);
    fv_region_free(&named->memory);
    free(named);
}

static fv_status fill_schedule(const fv_session *session, fv_named_schedule *named, fv_error *err)
{
    if (!fv_request_keep(&named->names, &named->memory)) return fv_fail_memory(err);
    const bool asked = named->names.fetch_count || named->names.target_count;
    named->fetch_names = asked ? named->names.fetches : session->output_names;
    fv_schedule_options options = {.precision = session->precision,
                                   .changed = session->store->changed};
    FV_TRY(fv_request_resolve(session->graph, &named->names, &named->memory, &options, err));
    return fv_schedule_make(session->graph, &options, &named->schedule, err);
}

static fv_status make_schedule(const void *wanted, fv_cached **out, fv_error *err)
{
    const wish *w = wanted;
    fv_named_schedule *named = calloc(1, sizeof *named);
    if (!named) return fv_fail_memory(err);
    named->names = *w->request;
    named->epoch = w->epoch;
    const fv_status status = fill_schedule(w->session, named, err);
    if (status == FV_OK)
        *out = &named->cached;
    else
        destroy_schedule(&named->cached);
    return status;
}

fv_status fv_session_schedule(const fv_session *session, const fv_request *request,
                              fv_named_schedule **out, fv_error *err)
{
    fv_cached *item;
    FV_TRY(fv_cache_acquire(session->schedules, &(wish){session, request, session->store->epoch},
                            &item, err));
    *out = (fv_named_schedule *)item;
    return FV_OK;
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

static bool has_loops(const fv_graph *graph)
{
    for (fv_id id = 0; id < graph->count; id++)
        if (graph->values[id].kind == FV_VALUE_COMPUTED && graph->values[id].op == FV_OP_LOOP)
            return true;
    return false;
}

static fv_status make_session(fv_context *context, fv_graph *graph, fv_precision precision,
                              fv_session **out, fv_error *err)
{
    static const fv_cache_kind schedules = {KEPT_SCHEDULES, schedule_matches, make_schedule,
                                            destroy_schedule};
    FV_TRY(fv_graph_status(graph, err));
    FV_TRY(fv_context_precision(context, precision, FV_PRECISION_FLOAT32, &precision, err));
    fv_region *memory = &graph->memory;
    const fv_session made = {
        .context = context,
        .graph = graph,
        .precision = precision,
        .has_loops = has_loops(graph),
        .inputs = describe(graph, &graph->inputs),
        .outputs = describe(graph, &graph->outputs),
        .output_names = fv_region_alloc(memory, graph->outputs.count, sizeof(const char *)),
        .schedules = fv_region_alloc(memory, 1, sizeof(fv_cache)),
        .store = fv_region_alloc(memory, 1, sizeof(fv_store))};
    if (!made.inputs || !made.outputs || !made.output_names || !made.schedules || !made.store)
        return fv_fail_memory(err);
    fv_session *session = fv_region_copy(memory, &made, sizeof made);
    if (!session) return fv_fail_memory(err);
    const fv_status status = fv_store_init(made.store, context, graph, err);
    if (status != FV_OK) {
        fv_store_free(made.store);
        return status;
    }
    for (size_t i = 0; i < graph->outputs.count; i++) made.output_names[i] = made.outputs[i].name;
    fv_cache_init(made.schedules, &schedules);
    fv_context_retain(context);
    *out = session;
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
    fv_cache_free(session->schedules);
    fv_store_free(session->store);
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

int32_t fv_session_has_loops(const fv_session *session)
{
    return session && session->has_loops;
}

static fv_status visit_variable(fv_store *store, fv_workspace *workspace, size_t index,
                                fv_variable_visitor *use, void *work, fv_error *err)
{
    fv_datum *value = fv_store_read(store, (int32_t)index);
    if (!value) return FV_OK;
    fv_status status =
        value->on_device ? fv_datum_move(store, workspace, false, &value, err) : FV_OK;
    if (status == FV_OK)
        status = use(&store->graph->variables.items[index], &value->view, work, err);
    fv_datum_drop(store, value);
    return status;
}

fv_status fv_session_visit_variables(const fv_session *session, fv_variable_visitor *use,
                                     void *work, fv_error *err)
{
    fv_workspace *workspace;
    FV_TRY(fv_workspace_borrow(session->context, NULL, &workspace, err));
    fv_status status = FV_OK;
    pthread_mutex_lock(&session->store->updating);
    for (size_t i = 0; status == FV_OK && i < session->graph->variables.count; i++)
        status = visit_variable(session->store, workspace, i, use, work, err);
    pthread_mutex_unlock(&session->store->updating);
    fv_workspace_give_back(workspace);
    return status;
}
