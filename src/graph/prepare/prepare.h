/* The passes that depend on a program's feeds and fetches, but on no shape. */
#ifndef FV_GRAPH_PREPARE_PREPARE_H
#define FV_GRAPH_PREPARE_PREPARE_H

#include "graph/program.h"

/* A graph of its own, whose constants may still point into the source. Its nodes have all their
 * fixed operands. Constants come in any order, and values that no fetch needs may remain. */
typedef struct fv_prepared {
    const fv_graph *source;
    fv_graph *graph;
    fv_id *feeds, *fetches;
    size_t feed_count, fetch_count;
    bool works_in_place;
    int32_t *uses;       /* of each value, by the fetches and what they need */
    bool *decides_shape; /* of each value */
} fv_prepared;

/* Free prepared->graph, even on failure. It holds all the rest. */
fv_status fv_prepare(fv_context *context, const fv_graph *source, const fv_program_options *options,
                     fv_prepared *prepared, fv_error *err);

/* The rest is for the passes themselves. */

/* Adds up the uses of each value by `roots` and by what they need, looking behind none that is
 * `fed` (which may be NULL). */
void fv_count_uses(const fv_graph *graph, const fv_id *roots, size_t root_count, const bool *fed,
                   int32_t *uses);

fv_status fv_mark_fed(const fv_graph *graph, fv_id id, bool *fed, fv_error *err);
fv_status fv_check_only_kernels(const fv_graph *graph, const int32_t *uses, const bool *fed,
                                fv_error *err);

/* Fails if a value with uses is an input that is not fed, or an unsupported operator. */
fv_status fv_check_needs(const fv_graph *graph, const int32_t *uses, const bool *fed,
                         fv_error *err);

/* Adds nodes to a graph, folding those whose operands are constants. A failure sticks. */
typedef struct fv_builder {
    fv_context *context;
    fv_graph *graph;
    const char *name; /* of the source's node at hand, or NULL */
    fv_status status;
    fv_error *err;
} fv_builder;

fv_id fv_build(fv_builder *builder, fv_op_kind op, const fv_attrs *attrs, const fv_id *inputs,
               int32_t input_count);

/* Of a constant; otherwise a view without a type. */
fv_view fv_constant_view(const fv_graph *graph, fv_id id);

/* `base` with a transpose that has been put off; none where order.rank is 0. */
typedef struct fv_deferred {
    fv_id base, settled;
    fv_transpose_attrs order;
    int32_t rank; /* where the importer knew it; otherwise 0 or less */
} fv_deferred;

fv_deferred fv_deferred_of(fv_id plain);
fv_deferred fv_defer_transpose(fv_builder *builder, fv_deferred *x,
                               const fv_transpose_attrs *order);

/* The value itself, with its transpose done once. */
fv_id fv_settle(fv_builder *builder, fv_deferred *x);

/* Builds `node`, whose inputs index `values`, putting off their transposes where it can. */
fv_deferred fv_build_deferred(fv_builder *builder, const fv_value *node, fv_deferred *values);

/* For an operator that works along axes of its first operand: if it can, gives it the axes that it
 * would have before that operand's transpose, and makes `order` what the result then needs. */
bool fv_lines_move_before(fv_builder *builder, const fv_value *node, fv_transpose_attrs *order,
                          fv_attrs *attrs, fv_id *inputs);

/* For a pad of these operands: one dilated convolution in its place, or FV_NO_VALUE. */
fv_id fv_build_dilated(fv_builder *builder, fv_id uncropped, fv_id amounts);

/* Folds per-channel products and sums, such as batch normalisation, into the convolutions that
 * they follow. Leaves prepared->uses stale. */
fv_status fv_fold_into_convolutions(fv_prepared *prepared, fv_error *err);

#endif
