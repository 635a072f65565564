/* The nodes of a graph or of a function, on their way to being lowered. */
#ifndef FV_FORMATS_TENSORFLOW_BODY_H
#define FV_FORMATS_TENSORFLOW_BODY_H

#include "formats/tensorflow/tensorflow.h"
#include "graph/control.h"

/* A result of RestoreV2. */
typedef struct fv_tf_restored {
    fv_id value;
    fv_bytes key;
} fv_tf_restored;

typedef struct fv_tf_function {
    fv_wire message;
    bool running;
} fv_tf_function;

/* What a graph and the functions that it calls share. */
typedef struct fv_tf_model {
    fv_import *import;
    int64_t producer; /* the version of the GraphDef */
    int depth;        /* of calls and loops */
    fv_tf_function *functions;
    fv_names function_names;
    fv_names variables;       /* their tokens, by shared name */
    fv_tf_restored *restored; /* in the order of their values */
    size_t restored_count, restored_capacity;
} fv_tf_model;

typedef enum fv_tf_role {
    FV_TF_PLAIN,
    FV_TF_ARGUMENT,
    FV_TF_ENTER,
    FV_TF_EXIT,
    FV_TF_MERGE,
    FV_TF_NEXT_ITERATION,
    FV_TF_SWITCH,
    FV_TF_LOOP_COND,
    FV_TF_FRAME /* no node: stands for a whole loop among the nodes around it */
} fv_tf_role;

typedef struct fv_tf_entry fv_tf_entry;

typedef struct fv_tf_edge {
    fv_tf_entry *source;
    size_t port;
} fv_tf_edge;

/* The details of a node. */
struct fv_tf_entry {
    fv_wire message;
    struct fv_tf_body *body;
    fv_bytes name, type;
    fv_tf_role role;
    const char *refusal;
    bool used;

    fv_tf_edge *edges; /* the inputs, then those that only order ("^name") */
    size_t input_count, edge_count, output_count;
    fv_tf_entry *repeats; /* of a loop's Merge: its NextIteration, which is not among the edges */

    /* The loop that it is lowered in, and the one that its results are in. These differ for Enter,
     * which is lowered before its loop. */
    struct fv_tf_frame *place, *gives;
    fv_tf_entry *next_member;
    fv_tf_entry *origin; /* an Enter of a loop variable that it depends on */

    int pass; /* the last search that reached it */
    size_t edges_searched;
    fv_tf_entry *waiting; /* the node that the search came from */

    fv_id *outputs;      /* NULL until it is lowered */
    fv_id done;          /* what "^name" waits for */
    fv_id references[2]; /* the variable, for results that are references to one */
    fv_id when[2];       /* the tokens of a predicate */
};

/* A loop of Enter, Merge, Switch, NextIteration and Exit nodes, or else the whole body. */
typedef struct fv_tf_frame {
    fv_tf_entry entry; /* its edges are the Enters */
    int depth;
    fv_tf_entry *first_member, *last_member, *condition;
    fv_id after, end;
    bool used; /* some Exit is */
} fv_tf_frame;

typedef struct fv_tf_body {
    fv_tf_model *model;
    fv_bytes prefix; /* of a function's names: the call's name and a slash */
    fv_tf_entry *entries;
    size_t count;
    fv_names names, frame_names;
    fv_tf_frame top;
    bool has_switches;
} fv_tf_body;

static inline fv_tf_entry *fv_tf_entry_of(const fv_file_node *node)
{
    return node->details;
}

/* The variable that input `index` is a reference to, or FV_NO_VALUE. */
static inline fv_id fv_tf_reference(const fv_tf_entry *entry, size_t index)
{
    if (index >= entry->input_count || entry->edges[index].port > 1) return FV_NO_VALUE;
    return entry->edges[index].source->references[entry->edges[index].port];
}

/* edges.c. Reads the nodes in field `field` of `message`, after a function's `arguments`, which
 * become the first entries. Free the body after a failure too. */
void fv_tf_body_read(fv_tf_body *body, fv_wire message, uint32_t field, fv_wire arguments);
void fv_tf_body_free(fv_tf_body *body);

/* Resolves "name", "name:port" or a function's "name:result:index". No source after a failure. */
fv_tf_edge fv_tf_body_find(const fv_tf_body *body, fv_bytes text);

/* ports.c */
size_t fv_tf_output_count(const fv_tf_entry *entry); /* as far as the node itself says */
size_t fv_tf_first_port(fv_bytes type, fv_bytes result);

/* order.c: lowers every node after those that it uses, under graph->after. */
void fv_tf_body_lower(fv_tf_body *body);

/* entry.c */
void fv_tf_entry_lower(fv_tf_entry *entry);
void fv_tf_declare_halves(const fv_tf_entry *entry, fv_graph *graph);
fv_bytes fv_tf_joined(fv_import *import, fv_bytes first, fv_bytes second);
fv_bytes fv_tf_full_name(const fv_tf_entry *entry);

/* A token that needs both, either of which may be FV_NO_VALUE. */
fv_id fv_tf_both(fv_graph *graph, fv_id a, fv_id b);

/* x, once `after` has been reached. */
fv_id fv_tf_copy_after(fv_graph *graph, fv_id x, fv_id after);

/* frames.c */
void fv_tf_frame_begin(fv_tf_frame *frame, fv_graph *graph);
void fv_tf_frame_end(fv_tf_frame *frame, fv_graph *graph);

/* functions.c */
void fv_tf_read_library(fv_tf_model *model, fv_wire library);
const fv_rule *fv_tf_function_rule(const fv_tf_model *model, fv_bytes type); /* or NULL */

/* Lowers the function of that name, under graph->after, and fills as many `results` as
 * there are. Gives a token for its effects, if it has any. May decline `node`. */
fv_id fv_tf_inline(fv_file_node *node, fv_bytes function, const fv_id *arguments, int32_t count,
                   fv_id *results, int32_t result_count);

/* checkpoint/restore.c: gives variables their names in a checkpoint and, if the import has weights,
 * their values. Without a `restore` operation to follow, they keep their own names. */
void fv_tf_restore(fv_tf_model *model, fv_id restore);

#endif
