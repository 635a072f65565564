/* Strided copies: simplifying them, and the reference that carries them out. */
#include "core/error.h"
#include "ops/move/rules.h"

#include <inttypes.h>
#include <string.h>

fv_status fv_axis_resolve(int64_t axis, int32_t rank, int32_t *resolved, fv_error *err)
{
    if (axis < -rank || axis >= rank)
        return fv_fail(err, FV_ERR_ARGUMENT, "axis %" PRId64 " is not one of %d.", axis, rank);
    *resolved = (int32_t)(axis < 0 ? axis + rank : axis);
    return FV_OK;
}

fv_status fv_axes_resolve(const fv_view *axes, int32_t rank, uint32_t *set, fv_error *err)
{
    *set = 0;
    for (int64_t i = 0; i < fv_shape_elements(&axes->shape); i++) {
        int32_t axis;
        FV_TRY(fv_axis_resolve(fv_view_get_int(axes, i), rank, &axis, err));
        if (*set >> axis & 1) return fv_fail(err, FV_ERR_FORMAT, "it names axis %d twice.", axis);
        *set |= 1u << axis;
    }
    return FV_OK;
}

fv_status fv_result_rank_check(int64_t rank, fv_error *err)
{
    if (rank <= FV_MAX_RANK) return FV_OK;
    return fv_fail(err, FV_ERR_LIMIT, "its result has more than %d dimensions.", FV_MAX_RANK);
}

fv_status fv_one_number_check(const fv_view *operand, const char *name, fv_error *err)
{
    if (!operand->dtype || fv_shape_elements(&operand->shape) == 1) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT, "its %s must be one number, and is %s.", name,
                   fv_shape_text(&operand->shape).text);
}

fv_status fv_shape_from_list(const fv_view *list, fv_shape *shape, fv_error *err)
{
    *shape = (fv_shape){.rank = (int32_t)fv_shape_elements(&list->shape)};
    for (int axis = 0; axis < shape->rank && axis < FV_MAX_RANK; axis++)
        shape->dims[axis] = fv_view_get_int(list, axis);
    if (fv_shape_is_valid(shape)) return FV_OK;
    return fv_fail(err, FV_ERR_ARGUMENT,
                   "its shape has a negative size, or is past %d dimensions or %d elements.",
                   FV_MAX_RANK, FV_MAX_ELEMENTS);
}

fv_move fv_move_between(const fv_view *from, const fv_view *to)
{
    fv_move move = {.rank = from->shape.rank};
    memcpy(move.dims, from->shape.dims, sizeof from->shape.dims);
    fv_view_strides(from, move.from_strides);
    fv_view_strides(to, move.to_strides);
    return move;
}

int32_t fv_move_count(const fv_call *call)
{
    if (call->op == FV_OP_CONCAT) return call->input_count;
    if (call->op == FV_OP_CONCAT_ALONG) return call->input_count - 1;
    return call->op == FV_OP_PAD ? 1 + 2 * call->output->shape.rank : 1;
}

bool fv_move_at(const fv_call *call, int32_t index, fv_move *move)
{
    fv_move raw;
    fv_op_of(call->op)->moves(call, index, &raw);
    if (raw.input >= 0 && !call->inputs[raw.input].dtype) return false;
    *move = raw;
    move->rank = 0;
    for (int axis = 0; axis < raw.rank; axis++) {
        const int64_t dim = raw.dims[axis];
        if (dim == 0) return false;
        if (dim == 1) continue;
        int at = move->rank - 1;
        if (at >= 0 && move->from_strides[at] == dim * raw.from_strides[axis] &&
            move->to_strides[at] == dim * raw.to_strides[axis])
            move->dims[at] *= dim;
        else
            move->dims[at = move->rank++] = dim;
        move->from_strides[at] = raw.from_strides[axis];
        move->to_strides[at] = raw.to_strides[axis];
    }
    if (!move->rank) {
        move->rank = 1;
        move->dims[0] = move->from_strides[0] = move->to_strides[0] = 1;
    }
    return true;
}

fv_view fv_view_flattened(const fv_view *view)
{
    return fv_view_dense(view->dtype, &FV_SHAPE(INT64_MAX), view->data);
}

void fv_copy_element(const fv_view *to, int64_t target, const fv_view *from, int64_t source)
{
    if (fv_dtype_is_float(from->dtype) || fv_dtype_is_float(to->dtype))
        fv_view_set(to, target, fv_view_get(from, source));
    else
        fv_view_set_int(to, target, fv_view_get_int(from, source));
}

static void carry_out(const fv_call *call, const fv_move *move)
{
    const fv_view to = fv_view_flattened(call->output);
    const fv_view from = fv_view_flattened(&call->inputs[move->input < 0 ? 0 : move->input]);
    int64_t at[FV_MOVE_RANK] = {0};
    for (int axis = 0; axis >= 0;) {
        int64_t source = move->from_offset, target = move->to_offset;
        for (axis = 0; axis < move->rank; axis++) {
            source += at[axis] * move->from_strides[axis];
            target += at[axis] * move->to_strides[axis];
        }
        if (move->input >= 0)
            fv_copy_element(&to, target, &from, source);
        else if (move->fill)
            fv_copy_element(&to, target, move->fill, 0);
        else
            fv_view_set(&to, target, 0);
        for (axis = move->rank - 1; axis >= 0 && ++at[axis] == move->dims[axis]; axis--)
            at[axis] = 0;
    }
}

void fv_move_reference(const fv_call *call)
{
    fv_move move;
    for (int32_t i = 0; i < fv_move_count(call); i++)
        if (fv_move_at(call, i, &move)) carry_out(call, &move);
}
