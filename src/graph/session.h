/* The inside of a session, for tools that look into one. */
#ifndef FV_GRAPH_SESSION_H
#define FV_GRAPH_SESSION_H

#include "graph/program.h"

/* Takes over `graph`, even on failure. fv_session_open is this after fv_graph_load. */
fv_status fv_session_from_graph(fv_context *context, fv_graph *graph, fv_precision precision,
                                fv_session **out, fv_error *err);

const fv_graph *fv_session_graph(const fv_session *session);

/* Calls `use` with each variable that has a value, in host memory, as they are between two runs. */
typedef fv_status fv_variable_visitor(const fv_variable *variable, const fv_view *value, void *work,
                                      fv_error *err);
fv_status fv_session_visit_variables(const fv_session *session, fv_variable_visitor *use,
                                     void *work, fv_error *err);

/* Whether the request comes to one plan, with no branch, loop, variable or shape that data decides.
 */
fv_status fv_session_is_straight(const fv_session *session, const fv_request *request,
                                 bool *straight, fv_error *err);

/* Plans a straight request and hands the begun run to `visit`, with those feeds that have data
 * copied in. */
typedef fv_status fv_run_visitor(const fv_run *run, void *work, fv_error *err);
fv_status fv_session_visit(const fv_session *session, const fv_request *request,
                           fv_run_visitor *visit, void *work, fv_error *err);

typedef struct fv_watcher {
    fv_run_visitor *execute; /* is called for each plan in place of fv_run_execute */
    void *work;
    int64_t most_passes; /* of all loops together; 0 for no limit */
} fv_watcher;

/* fv_session_run, watched. */
fv_status fv_session_watch(const fv_session *session, const fv_request *request,
                           const fv_watcher *watcher, fv_outputs *outputs, fv_error *err);

static inline fv_status fv_run_watched(const fv_run *run, const fv_watcher *watcher, fv_error *err)
{
    return watcher ? watcher->execute(run, watcher->work, err) : fv_run_execute(run, err);
}

#endif
