/* Operators that find each element's source by an index: one that is given, or one that follows
 * from its place. */
#ifndef FV_OPS_INDEX_INDEX_H
#define FV_OPS_INDEX_INDEX_H

#include "ops/index/places.h"
#include "ops/op.h"

/* A gather copies from the table to the picks, and a scatter the other way. */
enum { FV_PICKS, FV_TABLE, FV_INDICES };

/* The picks' shape, with each array's strides along it. An element's place in the table is its
 * offset by those strides, plus what its indices add. */
typedef struct fv_indexing {
    fv_shape shape;
    int64_t strides[3][FV_MAX_RANK];
    int32_t entry_axes; /* along those after them, the indices stay the same */
    fv_lookup lookup;
} fv_indexing;

/* These are for calls that their shape rules have accepted. */
fv_indexing fv_indexing_of(const fv_call *call);
fv_extension fv_extension_of(const fv_call *call, int axis);
fv_progression fv_progression_of(const fv_call *call);

/* The copy of x with which a scatter starts. */
static inline fv_call fv_scatter_copy(const fv_call *call)
{
    return (fv_call){FV_OP_IDENTITY, call->attrs, call->inputs, 1, call->output};
}

extern const fv_op fv_op_gather, fv_op_scatter, fv_op_extend, fv_op_range;
fv_plan_fn fv_index_plan_cpu, fv_extend_plan_cpu;
fv_plan_fn fv_gather_plan_cuda, fv_scatter_plan_cuda, fv_extend_plan_cuda, fv_range_plan_cuda;

#endif
