/* Follows the operands of attention back through the reshapes and transposes that make them. */
#ifndef FV_GRAPH_PLAN_HEADS_H
#define FV_GRAPH_PLAN_HEADS_H

#include "graph/plan/patterns.h"

enum { FV_ITEM, FV_HEAD, FV_TOKEN, FV_DEPTH, FV_HEAD_AXES };

/* Where the numbers of an operand are among the elements of a node, counted in row-major order. */
typedef struct fv_heads {
    fv_id id;
    int64_t sizes[FV_HEAD_AXES], steps[FV_HEAD_AXES];
    double scale; /* that they are still to be multiplied by */
} fv_heads;

/* The items come first, and then these axes. */
fv_heads fv_heads_laid_out(fv_id id, const int64_t sizes[FV_HEAD_AXES], int outer, int middle,
                           int inner);

/* The same order, with the depth last. */
bool fv_heads_in_order(const fv_heads *place, int outer, int middle);

/* Whether the kernels can read or write it, and in which order. */
bool fv_heads_suit_kernels(const fv_draft *draft, const fv_heads *place, bool *tokens_first);

/* Gives what the node multiplies or divides by a number, which goes into `scale`. */
fv_id fv_match_scaled(const fv_draft *draft, fv_id id, double *scale);

bool fv_node_is_reshape(const fv_draft *draft, const fv_node *node);

/* To the operand of a reshape, a transpose or a product with a number. */
bool fv_heads_step_back(const fv_draft *draft, fv_heads *place);

/* The earliest node that holds an operand in an order that suits, or FV_NO_VALUE. Only queries and
 * keys can pass on a scale. */
fv_heads fv_heads_source(const fv_draft *draft, fv_heads place, bool may_scale, bool *tokens_first);

#endif
