/* Operators that reorder all of a tensor's elements. */
#include "core/error.h"
#include "ops/move/rules.h"

static int source_axis(const fv_call *call, int axis)
{
    const fv_transpose_attrs *attrs = &call->attrs->transpose;
    return attrs->rank ? attrs->axes[axis] : call->inputs[0].shape.rank - 1 - axis;
}

static fv_status infer_transpose(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int32_t rank = call->attrs->transpose.rank;
    if (rank && rank != x->rank)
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

static fv_status infer_depth_to_space(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int64_t block = call->attrs->depth_to_space.block;
    if (x->rank != 4 || block < 1 || x->dims[3] % (block * block))
        return fv_fail(err, FV_ERR_ARGUMENT, "an image of %s cannot be spread over blocks of %d.",
                       fv_shape_text(x).text, (int)block);
    call->output->shape =
        FV_SHAPE(x->dims[0], x->dims[1] * block, x->dims[2] * block, x->dims[3] / (block * block));
    return FV_OK;
}

static void move_depth_to_space(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    const fv_depth_to_space_attrs *attrs = &call->attrs->depth_to_space;
    const int64_t *dims = call->inputs[0].shape.dims, block = attrs->block;
    const int64_t channels = call->output->shape.dims[3];
    const int64_t cell = attrs->channels_outermost ? 1 : channels;
    int64_t from[FV_MAX_RANK], to[FV_MAX_RANK];
    fv_view_strides(&call->inputs[0], from);
    fv_view_strides(call->output, to);
    *move = (fv_move){
        .rank = 6,
        .dims = {dims[0], dims[1], block, dims[2], block, channels},
        .from_strides = {from[0], from[1], block * cell, from[2], cell,
                         attrs->channels_outermost ? block * block : 1},
        .to_strides = {to[0], block * to[1], to[1], block * to[2], to[2], 1},
    };
}

const fv_op fv_op_transpose = FV_MOVING_OP("transpose", 1, 1, 0, infer_transpose, move_transpose);
const fv_op fv_op_depth_to_space =
    FV_MOVING_OP("depth to space", 1, 1, 0, infer_depth_to_space, move_depth_to_space);
