/* A session: a graph, its variables, and a schedule for each set of names that it is run with. */
#ifndef FV_GRAPH_SESSION_SESSION_H
#define FV_GRAPH_SESSION_SESSION_H

#include "graph/execute/datum.h"
#include "graph/schedule/schedule.h"

struct fv_session {
    fv_context *context;
    fv_graph *graph;
    fv_precision precision;
    bool has_loops;
    fv_tensor *inputs, *outputs;
    const char **output_names;
    fv_cache *schedules;
    fv_store *store;
};

typedef struct fv_named_schedule {
    fv_cached cached;
    fv_request names;
    const char *const *fetch_names;
    int epoch; /* of the store */
    fv_schedule schedule;
    fv_region memory;
} fv_named_schedule;

/* Give it back with fv_cache_release. */
fv_status fv_session_schedule(const fv_session *session, const fv_request *request,
                              fv_named_schedule **out, fv_error *err);

#endif
