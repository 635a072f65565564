/* Looking for float32 expressions in a draft. Each of these takes FV_NO_VALUE, and then finds
 * nothing, so that they can be nested. */
#ifndef FV_GRAPH_PLAN_PATTERNS_H
#define FV_GRAPH_PLAN_PATTERNS_H

#include "graph/plan/draft.h"

const fv_node *fv_match_op(const fv_draft *draft, fv_id id, fv_op_kind op);

/* Gives the function's argument, or FV_NO_VALUE. */
fv_id fv_match_unary(const fv_draft *draft, fv_id id, fv_activation_kind kind);

/* Gives the two operands, which are both FV_NO_VALUE if it is something else. */
const fv_id *fv_match_binary(const fv_draft *draft, fv_id id, fv_binary_kind kind);

/* The operand of a sum or product that is not `known`, if the other one is. */
fv_id fv_match_other(const fv_draft *draft, fv_id id, fv_binary_kind kind, fv_id known);

/* Whether it is a constant of one element. */
bool fv_match_number(const fv_draft *draft, fv_id id, double *number);

/* Each makes the node one operator, if it is the last of those that an exporter wrote for that. */
void fv_recognise_gate(fv_draft *draft, fv_id id);
fv_status fv_recognise_layer_norm(fv_draft *draft, fv_id id, fv_error *err);

/* Makes a product with a vector, or a sum, part of the layer normalisation before it. */
void fv_join_layer_norm(fv_draft *draft, fv_id id);

#endif
