/* A plan in the making, and the passes over it in the order in which they run. */
#ifndef FV_GRAPH_PLAN_DRAFT_H
#define FV_GRAPH_PLAN_DRAFT_H

#include "graph/plan/plan.h"

typedef enum fv_role { FV_ROLE_NONE, FV_ROLE_FEED, FV_ROLE_CONSTANT, FV_ROLE_COMPUTED } fv_role;

typedef struct fv_node {
    fv_role role;
    const char *name;
    fv_view view;
    fv_op_kind op;
    fv_attrs attrs;
    fv_id *inputs;
    int32_t input_count, uses;
    bool is_fetch;
    bool narrowed; /* float16 that stands in for the graph's own type */
    bool must_stay_wide, leads_to_layer;

    /* A node lives in memory of its own, or as operand `operand` inside the result of `host`. */
    fv_id host, root; /* the root is the outermost host, or the node itself */
    int32_t operand;
    int64_t start;                 /* elements from the root's first */
    size_t last_step, root_offset; /* of a root; the offset is in the arena */
} fv_node;

/* Value i of the prepared graph is node 2i, which leaves room for a float16 copy of it straight
 * after. Last come the fetches, each a copy that later passes make needless where they can. */
typedef struct fv_draft {
    const fv_plan_request *request;
    fv_planner planner;
    fv_node *nodes;
    fv_id count, first_fetch;
    fv_view *operands; /* room for those of any one node */
    fv_region passing; /* freed with the draft */
} fv_draft;

static inline fv_id fv_node_id(fv_id value)
{
    return value == FV_NO_VALUE ? value : 2 * value;
}

/* Makes the nodes, gives each its type and shape, and folds what follows from the feeds' shapes. */
fv_status fv_draft_infer(fv_draft *draft, fv_error *err);

/* The node as a call. It lasts until the next one. */
fv_call fv_draft_call(const fv_draft *draft, fv_node *node);

/* Counts uses afresh, and takes the role from the nodes, other than feeds, that have none. */
void fv_draft_prune(fv_draft *draft);

/* Whether the values of this feed are part of what a plan is for. */
bool fv_feed_is_static(const fv_plan_request *request, size_t index);

/* The node behind an operand, if it is a float32 `op` that has no other use. */
fv_node *fv_draft_sole_producer(const fv_draft *draft, fv_id id, fv_op_kind op);

/* Gives `node` the work of `earlier`, which is dropped. */
void fv_node_become(fv_node *node, fv_node *earlier);

fv_status fv_draft_recognise(fv_draft *draft, fv_error *err);
void fv_draft_find_attention(fv_draft *draft);
void fv_draft_commute(fv_draft *draft);
void fv_draft_fuse(fv_draft *draft);
fv_status fv_draft_join_formulas(fv_draft *draft, fv_error *err);
fv_status fv_draft_chain(fv_draft *draft, fv_error *err);
fv_status fv_draft_narrow(fv_draft *draft, fv_error *err);

/* Chooses pitches, and has operands of reshapes and concatenations made where those want them. */
void fv_draft_place(fv_draft *draft);

/* Whether a reshape gives rows of another length, which it can only do into dense memory. */
bool fv_node_cuts_new_rows(const fv_draft *draft, const fv_node *node);

/* Whether there is something left for the node to do. */
bool fv_node_is_step(const fv_draft *draft, fv_id id);
bool fv_operand_is_in_place(const fv_draft *draft, fv_id id, int32_t operand);

/* Gives each root and each step's scratch an offset, so that none share memory while both live. */
fv_status fv_draft_lay_out_arena(fv_draft *draft, fv_plan *plan, fv_error *err);

#endif
