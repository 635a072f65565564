/* Bringing a run's fetches into an fv_outputs. */
#ifndef FV_GRAPH_SESSION_OUTPUTS_H
#define FV_GRAPH_SESSION_OUTPUTS_H

#include "graph/program.h"

void fv_outputs_clear(fv_outputs *outputs);

/* Copies the first `count` fetches of a run that has been executed, and waits for it. */
fv_status fv_outputs_collect(fv_outputs *outputs, const fv_run *run, const char *const *names,
                             size_t count, fv_memory memory, fv_error *err);

fv_tensor fv_tensor_described(const char *name, fv_dtype dtype, const fv_shape *shape);

#endif
