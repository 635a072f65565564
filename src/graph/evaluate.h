/* Working out what can be known of an operator's result before a run. */
#ifndef FV_GRAPH_EVALUATE_H
#define FV_GRAPH_EVALUATE_H

#include "graph/graph.h"
#include "ops/op.h"

/* Sets the output's type and shape. Where its values follow from operands that have data, and are
 * not far more than those, it also computes them into `memory`; otherwise its data is NULL. */
fv_status fv_call_evaluate(fv_context *context, const fv_call *call, bool at_any_cost,
                           fv_region *memory, fv_error *err);

/* `declared` may have an unknown rank or dimensions. */
bool fv_shape_fits(const fv_shape *given, const fv_shape *declared);

/* Whether `feed` is of the type, and an input's shape, that the file declares for the value. */
fv_status fv_check_feed(const fv_graph *graph, fv_id id, const fv_view *feed, fv_error *err);

/* Puts the file and the node before the message. `name` may be NULL. */
void fv_blame_node(fv_error *err, const char *path, fv_op_kind op, const char *name);

#endif
