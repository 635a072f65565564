/* Order, branches, loops, variables and lists, in the same flat graph as everything else.
 *
 * Every value has an `after`, taken from graph->after when it is added: a value that must have been
 * reached first. A value is *dead* in a run if its `after` or any input is, and dead values are
 * never computed. Bodies and functions are therefore written inline, and use outer values freely:
 *
 *     const fv_id outer = graph->after, yes = fv_graph_when(graph, predicate, true), no = ...;
 *     graph->after = yes;
 *     a = ...;
 *     graph->after = no;
 *     b = ...;
 *     graph->after = outer;
 *     result = FV_NODE(graph, FV_OP_MERGE, NULL, a, b);
 *
 * A branch that only passes an outer value on must wrap it in FV_OP_IDENTITY, which is free. A
 * *token* has no data, and serves as an `after` or as a run's target. Nothing happens unless a
 * fetch or target needs it, through inputs or `after`. */
#ifndef FV_GRAPH_CONTROL_H
#define FV_GRAPH_CONTROL_H

#include "graph/graph.h"

enum { FV_MAX_NESTING = 64 }; /* of branches and loops */

/* A token that is alive if the one element of `predicate` is true (not zero), or false. */
fv_id fv_graph_when(fv_graph *graph, fv_id predicate, bool wanted);

/* A loop holds whatever depends on its token or its states. Each pass computes the condition and,
 * if that is true, gives every state its next value, which may have another shape.
 *
 *     loop = fv_graph_loop(graph);  // inside the loop, if any, that graph->after is in
 *     i = fv_graph_loop_state(graph, loop, zero);
 *     condition = ... i ...;
 *     graph->after = fv_graph_when(graph, condition, true);
 *     fv_graph_loop_next(graph, i, ... i ...);
 *     graph->after = outer;
 *     end = fv_graph_loop_end(graph, loop, condition, FV_NO_VALUE);
 *     last = fv_graph_loop_result(graph, end, i);
 *
 * All that a loop holds must be added before its end. `effects` is needed on every pass even if no
 * state uses it. A result is what a state, or anything else that is alive then, is on the pass
 * whose condition is false. States that nothing needs are dropped, and those that never change are
 * free. */
fv_id fv_graph_loop(fv_graph *graph);
fv_id fv_graph_loop_state(fv_graph *graph, fv_id loop, fv_id initial);
void fv_graph_loop_next(fv_graph *graph, fv_id state, fv_id next);
fv_id fv_graph_loop_end(fv_graph *graph, fv_id loop, fv_id condition, fv_id effects);
fv_id fv_graph_loop_result(fv_graph *graph, fv_id end, fv_id x);

/* A token for FV_OP_READ and FV_OP_ASSIGN, which may reach them through identities and states that
 * never change. Its entry in graph->variables, attrs.variable, may be filled in at any time before
 * a session is made. `name` is copied. */
fv_id fv_graph_variable(fv_graph *graph, const char *name, size_t length, fv_dtype dtype,
                        const fv_shape *shape);

#endif
