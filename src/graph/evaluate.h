/* Working out what can be known of an operator's result before a run. */
#ifndef FV_GRAPH_EVALUATE_H
#define FV_GRAPH_EVALUATE_H

#include "ops/op.h"

/* Sets the output's type and shape. Where its values follow from operands that have data, and are
 * not far more than those, it also computes them into `memory`; otherwise its data is NULL. */
fv_status fv_call_evaluate(fv_context *context, const fv_call *call, fv_region *memory,
                           fv_error *err);

/* Puts the file and the node before the message. `name` may be NULL. */
void fv_blame_node(fv_error *err, const char *path, fv_op_kind op, const char *name);

#endif
