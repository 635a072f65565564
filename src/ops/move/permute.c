/* Operators that reorder, reverse or repeat whole axes. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

static int source_axis(const fv_call *call, int axis)
{
    const int rank = call->inputs[0].shape.rank;
    if (call->op == FV_OP_PERMUTE) {
        const int source = (int)fv_clamp(fv_view_get_int(&call->inputs[1], axis), -rank - 1, rank);
        return source < 0 ? source + rank : source;
    }
    const fv_transpose_attrs *attrs = &call->attrs->transpose;
    return attrs->rank ? attrs->axes[axis] : rank - 1 - axis;
}

static fv_status infer_transpose(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const bool listed = call->op == FV_OP_PERMUTE;
    const int32_t rank =
        listed ? (int32_t)fv_shape_elements(&call->inputs[1].shape) : call->attrs->transpose.rank;
    if ((rank || listed) && rank != x->rank)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it needs %d dimensions, and gets %s. Check the input's shape.", rank,
                       fv_shape_text(x).text);
    uint32_t used = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        const int source = source_axis(call, axis);
        if (source < 0 || source >= x->rank || used >> source & 1)
            return fv_fail(err, FV_ERR_FORMAT, "its order does not name each axis once.");
        used |= 1u << source;
        call->output->shape.dims[axis] = x->dims[source];
    }
    return FV_OK;
}

static void move_transpose(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    int64_t strides[FV_MAX_RANK];
    fv_view_strides(&call->inputs[0], strides);
    *move = fv_move_between(call->output, call->output);
    for (int axis = 0; axis < move->rank; axis++)
        move->from_strides[axis] = strides[source_axis(call, axis)];
}

static fv_status infer_reverse(const fv_call *call, fv_error *err)
{
    uint32_t axes;
    return fv_axes_resolve(&call->inputs[1], call->inputs[0].shape.rank, &axes, err);
}

static void move_reverse(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    *move = fv_move_between(&call->inputs[0], call->output);
    uint32_t axes;
    fv_axes_resolve(&call->inputs[1], move->rank, &axes, NULL);
    for (int axis = 0; axis < move->rank; axis++) {
        if (!(axes >> axis & 1)) continue;
        move->from_offset += (move->dims[axis] - 1) * move->from_strides[axis];
        move->from_strides[axis] *= -1;
    }
}

static fv_status infer_expand(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int64_t count = fv_shape_elements(&call->inputs[1].shape);
    FV_TRY(fv_result_rank_check(count, err));
    fv_shape *out = &call->output->shape;
    out->rank = (int32_t)fv_max(x->rank, count);
    for (int back = 1; back <= out->rank; back++) {
        const int64_t own = back <= x->rank ? x->dims[x->rank - back] : 1;
        const int64_t asked = back <= count ? fv_view_get_int(&call->inputs[1], count - back) : 1;
        if (asked < 0 || (own != asked && own != 1 && asked != 1))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "%s cannot be spread to %lld along axis %d. Check the input's shape.",
                           fv_shape_text(x).text, (long long)asked, -back);
        out->dims[out->rank - back] = own == 1 ? asked : own;
    }
    return FV_OK;
}

static void move_expand(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    const fv_shape *x = &call->inputs[0].shape;
    int64_t strides[FV_MAX_RANK];
    fv_view_strides(&call->inputs[0], strides);
    *move = fv_move_between(call->output, call->output);
    for (int axis = 0, own = x->rank - move->rank; axis < move->rank; axis++, own++)
        move->from_strides[axis] = own >= 0 && x->dims[own] != 1 ? strides[own] : 0;
}

const fv_op fv_op_transpose = FV_MOVING_OP("transpose", 1, 1, 0, infer_transpose, move_transpose);
const fv_op fv_op_permute =
    FV_MOVING_OP("transpose", 2, 2, 1 << 1, infer_transpose, move_transpose);
const fv_op fv_op_reverse = FV_MOVING_OP("reverse", 2, 2, 1 << 1, infer_reverse, move_reverse);
const fv_op fv_op_expand = FV_MOVING_OP("expand", 2, 2, 1 << 1, infer_expand, move_expand);
