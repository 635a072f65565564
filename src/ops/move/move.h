/* Operators that only move or convert elements. Each comes down to a few strided copies, so one
 * kernel for each device serves them all. */
#ifndef FV_OPS_MOVE_MOVE_H
#define FV_OPS_MOVE_MOVE_H

#include "ops/op.h"

/* As the type of a cast: float32 for float16, and any other type as it is. */
#define FV_WIDENED ((fv_dtype)255)

enum { FV_MOVE_RANK = FV_MAX_RANK + 1 };

/* For every index within `dims`, the element of `from` at the sum of index times from_strides goes
 * to the same place by to_strides, converted if the types differ. Strides and offsets count
 * elements, and strides may be negative. Axes that can be merged have been; the rank is at least 1,
 * and the last axis has the smallest to_stride. */
typedef struct fv_move {
    int32_t input; /* which operand is `from`; -1: write `fill` instead */
    int32_t rank;
    int64_t dims[FV_MOVE_RANK], from_strides[FV_MOVE_RANK], to_strides[FV_MOVE_RANK];
    int64_t from_offset, to_offset;
    const fv_view *fill; /* one element in host memory, or NULL for zero */
} fv_move;

/* Copies 0 to fv_move_count - 1 write parts of the output that do not overlap. They follow from
 * shapes and pitches alone. False for one with nothing to do: it is empty, or it is an operand of a
 * concatenation that its producer has written in place (left out, with its shape kept). */
int32_t fv_move_count(const fv_call *call);
bool fv_move_at(const fv_call *call, int32_t index, fv_move *move);

/* Whether the operator leaves its elements in row-major order: reshapes, and casts. */
bool fv_op_keeps_order(fv_op_kind op);

/* From the second operand of FV_OP_PAD: what is added before (side 0) or after (1) an axis. */
int64_t fv_pad_amount(const fv_view *amounts, int axis, int side);

/* The shape rule for any operator whose second operand is such amounts. */
fv_status fv_pad_infer(const fv_call *call, fv_error *err);

/* One element, by row-major indices in host memory, converted. */
void fv_copy_element(const fv_view *to, int64_t target, const fv_view *from, int64_t source);

extern const fv_op fv_op_cast, fv_op_identity, fv_op_shape, fv_op_reshape, fv_op_squeeze,
    fv_op_unsqueeze, fv_op_transpose, fv_op_concat, fv_op_slice, fv_op_pad, fv_op_depth_to_space,
    fv_op_permute, fv_op_concat_along, fv_op_expand, fv_op_reverse, fv_op_space_to_depth,
    fv_op_space_to_batch, fv_op_batch_to_space;
fv_plan_fn fv_move_plan_cpu, fv_move_plan_cuda;

/* The CUDA kernel, for others that start with a copy. `overflow` may be NULL. */
fv_status fv_move_launch(const fv_call *call, fv_cuda_queue *queue, uint32_t *overflow,
                         fv_error *err);

#endif
