/* A caller's fv_request: checking it, keeping it, and finding its names in a graph. */
#ifndef FV_GRAPH_SESSION_REQUEST_H
#define FV_GRAPH_SESSION_REQUEST_H

#include "graph/schedule/schedule.h"

/* Gives the request at this library's size, once its counts, pointers and tensors are sound. */
fv_status fv_request_read(const fv_context *context, const fv_request *given, bool needs_data,
                          fv_request *request, fv_error *err);

/* Points `request` at copies of its arrays and names. False when memory ran out. */
bool fv_request_keep(fv_request *request, fv_region *memory);

bool fv_request_names_equal(const fv_request *a, const fv_request *b);

/* Sets the feeds, fetches and targets of `options`. */
fv_status fv_request_resolve(const fv_graph *graph, const fv_request *request, fv_region *memory,
                             fv_schedule_options *options, fv_error *err);

/* With data only where the host can read it. */
fv_view fv_tensor_view(const fv_tensor *tensor);

#endif
