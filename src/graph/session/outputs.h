/* Bringing a run's fetches into an fv_outputs. */
#ifndef FV_GRAPH_SESSION_OUTPUTS_H
#define FV_GRAPH_SESSION_OUTPUTS_H

#include "graph/program.h"

void fv_outputs_clear(fv_outputs *outputs);

/* On a GPU the copies are only queued. */
fv_status fv_outputs_collect(fv_outputs *outputs, fv_workspace *workspace, const fv_view *fetches,
                             const char *const *names, size_t count, fv_memory memory,
                             fv_error *err);

fv_tensor fv_tensor_described(const char *name, fv_dtype dtype, const fv_shape *shape);

#endif
