/* Operators that keep their elements in order, and the one that reads only a shape. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

/* Where rows change length, one side must be dense; plans see to that. */
static void move_in_order(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    const fv_view *from = &call->inputs[0], *to = call->output;
    const fv_shape *rows_of = fv_view_is_dense(from) ? &to->shape : &from->shape;
    const int64_t length = fv_shape_row_length(rows_of);
    *move = (fv_move){.rank = 2,
                      .dims = {fv_shape_rows(rows_of), length},
                      .from_strides = {fv_view_is_dense(from) ? length : from->pitch, 1},
                      .to_strides = {fv_view_is_dense(to) ? length : to->pitch, 1}};
}

bool fv_op_keeps_order(fv_op_kind op)
{
    return fv_op_of(op)->moves == move_in_order;
}

static fv_status infer_identity(const fv_call *call, fv_error *err)
{
    (void)call;
    (void)err;
    return FV_OK;
}

static fv_status infer_cast(const fv_call *call, fv_error *err)
{
    if (call->attrs->cast == FV_WIDENED) {
        if (call->output->dtype == FV_FLOAT16) call->output->dtype = FV_FLOAT32;
        return FV_OK;
    }
    if (!fv_dtype_size(call->attrs->cast))
        return fv_fail(err, FV_ERR_UNSUPPORTED, "foveal does not have the type that it gives.");
    call->output->dtype = call->attrs->cast;
    return FV_OK;
}

static fv_status infer_shape(const fv_call *call, fv_error *err)
{
    call->output->shape = FV_SHAPE(call->inputs[0].shape.rank);
    return infer_cast(call, err);
}

static void shape_reference(const fv_call *call)
{
    const fv_shape *shape = &call->inputs[0].shape;
    for (int axis = 0; axis < shape->rank; axis++)
        fv_view_set_int(call->output, axis, shape->dims[axis]);
}

/* An empty batch of 0x7x7 may become 0x-1. */
static int64_t without_zeros(const fv_shape *shape)
{
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++) product *= fv_max(shape->dims[axis], 1);
    return product;
}

static fv_status infer_reshape(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    FV_TRY(fv_result_rank_check(fv_shape_elements(&call->inputs[1].shape), err));
    fv_shape asked = {.rank = (int32_t)fv_shape_elements(&call->inputs[1].shape)};
    int free_axis = -1;
    for (int axis = 0; axis < asked.rank; axis++) {
        asked.dims[axis] = fv_view_get_int(&call->inputs[1], axis);
        if (!asked.dims[axis] && !call->attrs->reshape_keeps_zeros && axis < x->rank)
            asked.dims[axis] = x->dims[axis];
        if (asked.dims[axis] == -1) free_axis = axis;
    }
    fv_shape *out = &call->output->shape;
    *out = asked;
    if (free_axis >= 0) {
        out->dims[free_axis] = 1;
        if (fv_shape_is_valid(out))
            out->dims[free_axis] =
                (fv_shape_elements(out) ? fv_shape_elements(x) : without_zeros(x)) /
                without_zeros(out);
    }
    if (!fv_shape_is_valid(out) || fv_shape_elements(out) != fv_shape_elements(x))
        return fv_fail(err, FV_ERR_ARGUMENT, "%s cannot become %s. Check the input's shape.",
                       fv_shape_text(x).text, fv_shape_text(&asked).text);
    return FV_OK;
}

static fv_status infer_squeeze(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    uint32_t named = 0;
    if (call->inputs[1].dtype) FV_TRY(fv_axes_resolve(&call->inputs[1], x->rank, &named, err));
    fv_shape *out = &call->output->shape;
    *out = (fv_shape){0};
    for (int axis = 0; axis < x->rank; axis++) {
        const bool dropped = named ? named >> axis & 1 : x->dims[axis] == 1;
        if (dropped && x->dims[axis] != 1)
            return fv_fail(err, FV_ERR_ARGUMENT, "axis %d of %s is not 1, so it cannot be dropped.",
                           axis, fv_shape_text(x).text);
        if (!dropped) out->dims[out->rank++] = x->dims[axis];
    }
    return FV_OK;
}

static fv_status infer_unsqueeze(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const int64_t rank = x->rank + fv_shape_elements(&call->inputs[1].shape);
    FV_TRY(fv_result_rank_check(rank, err));
    uint32_t added;
    FV_TRY(fv_axes_resolve(&call->inputs[1], (int32_t)rank, &added, err));
    fv_shape *out = &call->output->shape;
    out->rank = (int32_t)rank;
    for (int axis = 0, next = 0; axis < rank; axis++)
        out->dims[axis] = added >> axis & 1 ? 1 : x->dims[next++];
    return FV_OK;
}

const fv_op fv_op_cast = FV_MOVING_OP("cast", 1, 1, 0, infer_cast, move_in_order);
const fv_op fv_op_identity = FV_MOVING_OP("copy", 1, 1, 0, infer_identity, move_in_order);
const fv_op fv_op_reshape = FV_MOVING_OP("reshape", 2, 2, 1 << 1, infer_reshape, move_in_order);
const fv_op fv_op_squeeze = FV_MOVING_OP("squeeze", 1, 2, 1 << 1, infer_squeeze, move_in_order);
const fv_op fv_op_unsqueeze =
    FV_MOVING_OP("unsqueeze", 2, 2, 1 << 1, infer_unsqueeze, move_in_order);

/* It needs no kernel: every plan knows the shapes, and folds it. */
const fv_op fv_op_shape = {.name = "shape",
                           .required = 1,
                           .operands = 1,
                           .infer = infer_shape,
                           .reference = shape_reference};
