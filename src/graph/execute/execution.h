/* One run of a schedule that is more than a single stretch. The host goes through the units in
 * order, and each waits for what it has queued on the GPU. */
#ifndef FV_GRAPH_EXECUTE_EXECUTION_H
#define FV_GRAPH_EXECUTE_EXECUTION_H

#include "graph/execute/datum.h"
#include "graph/schedule/schedule.h"
#include "graph/session.h"

typedef struct fv_execution {
    const fv_schedule *schedule;
    fv_store *store;
    fv_workspace *workspace;
    const fv_watcher *watcher; /* or NULL */

    /* For execute/ alone. */
    fv_workspace *host_workspace; /* of store->host, if that is another context */
    fv_datum **slots, **carried;
    int64_t passes;
} fv_execution;

/* Gives a view of each fetch, in host or device memory, that lasts until the execution ends. End it
 * even on failure. */
fv_status fv_execute(fv_execution *execution, const fv_tensor *feeds, fv_view *fetches,
                     fv_error *err);
void fv_execution_end(fv_execution *execution);

/* The rest is for the units. */

/* A unit's input, which must be a tensor; or must be a list. An input that is left out is NULL. */
fv_status fv_unit_tensor(const fv_execution *execution, const fv_unit *unit, int32_t index,
                         bool on_host, fv_datum **out, fv_error *err);
fv_status fv_unit_list(const fv_execution *execution, const fv_unit *unit, fv_datum **out,
                       fv_error *err);

/* Takes over `value`. */
void fv_unit_give(const fv_execution *execution, const fv_unit *unit, int32_t index,
                  fv_datum *value);

fv_status fv_execute_stretch(fv_execution *execution, const fv_unit *unit, fv_error *err);
fv_status fv_execute_list_op(const fv_execution *execution, const fv_unit *unit, fv_error *err);
fv_status fv_execute_variable_op(const fv_execution *execution, const fv_unit *unit, fv_error *err);

#endif
