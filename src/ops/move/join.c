/* Operators that put their inputs inside a larger tensor. */
#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

enum { MAX_CONCAT_INPUTS = 4096 }; /* finding each one's place walks those before it */

static fv_status infer_concat(const fv_call *call, fv_error *err)
{
    if (call->input_count > MAX_CONCAT_INPUTS)
        return fv_fail(err, FV_ERR_LIMIT, "it joins more than %d tensors.", MAX_CONCAT_INPUTS);
    fv_view *out = call->output;
    int32_t axis;
    FV_TRY(fv_axis_resolve(call->attrs->concat_axis, out->shape.rank, &axis, err));
    for (int32_t i = 1; i < call->input_count; i++) {
        const fv_view *part = &call->inputs[i];
        fv_shape across = part->shape;
        across.dims[axis] = out->shape.dims[axis];
        const bool floats = fv_dtype_is_float(part->dtype) && fv_dtype_is_float(out->dtype);
        if ((part->dtype != out->dtype && !floats) || !fv_shape_equal(&across, &out->shape))
            return fv_fail(
                err, FV_ERR_ARGUMENT,
                "%s %s and %s %s cannot be joined along axis %d. Check the input's shape.",
                fv_dtype_name(out->dtype), fv_shape_text(&call->inputs[0].shape).text,
                fv_dtype_name(part->dtype), fv_shape_text(&part->shape).text, axis);
        out->shape.dims[axis] += part->shape.dims[axis];
    }
    return FV_OK;
}

static void move_concat(const fv_call *call, int32_t index, fv_move *move)
{
    const int32_t rank = call->output->shape.rank, axis = (call->attrs->concat_axis + rank) % rank;
    *move = fv_move_between(&call->inputs[index], call->output);
    move->input = index;
    for (int32_t i = 0; i < index; i++)
        move->to_offset += call->inputs[i].shape.dims[axis] * move->to_strides[axis];
}

static fv_call with_axis_as_attribute(const fv_call *call, fv_attrs *attrs)
{
    attrs->concat_axis = (int32_t)fv_clamp(fv_view_get_int(call->inputs, 0), INT32_MIN, INT32_MAX);
    return (fv_call){FV_OP_CONCAT, attrs, call->inputs + 1, call->input_count - 1, call->output};
}

static fv_status infer_concat_along(const fv_call *call, fv_error *err)
{
    FV_TRY(fv_one_number_check(&call->inputs[0], "axis", err));
    fv_attrs attrs;
    const fv_call plain = with_axis_as_attribute(call, &attrs);
    return fv_call_infer(&plain, err);
}

static void move_concat_along(const fv_call *call, int32_t index, fv_move *move)
{
    fv_attrs attrs;
    const fv_call plain = with_axis_as_attribute(call, &attrs);
    move_concat(&plain, index, move);
    move->input++;
}

int64_t fv_pad_amount(const fv_view *amounts, int axis, int side)
{
    const int64_t rank = fv_shape_elements(&amounts->shape) / 2;
    return fv_view_get_int(amounts,
                           amounts->shape.rank == 2 ? 2 * axis + side : side * rank + axis);
}

fv_status fv_pad_infer(const fv_call *call, fv_error *err)
{
    const fv_view *amounts = &call->inputs[1];
    fv_shape *out = &call->output->shape;
    if (fv_shape_elements(&amounts->shape) != 2 * out->rank)
        return fv_fail(err, FV_ERR_ARGUMENT, "its amounts of %s do not fit %s.",
                       fv_shape_text(&amounts->shape).text, fv_shape_text(out).text);
    for (int axis = 0; axis < out->rank; axis++) {
        const int64_t before = fv_pad_amount(amounts, axis, 0);
        const int64_t after = fv_pad_amount(amounts, axis, 1);
        if (fv_min(before, after) < -FV_MAX_ELEMENTS || fv_max(before, after) > FV_MAX_ELEMENTS ||
            before + after < -out->dims[axis])
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "it takes too much from, or adds too much to, axis %d.", axis);
        out->dims[axis] += before + after;
    }
    return FV_OK;
}

static fv_status infer_pad(const fv_call *call, fv_error *err)
{
    FV_TRY(fv_one_number_check(&call->inputs[2], "value", err));
    return fv_pad_infer(call, err);
}

/* Copy 0 is x itself; negative amounts crop it. Copies 2a + 1 and 2a + 2 fill before and after axis
 * a, between the borders of the axes before it. */
static void move_pad(const fv_call *call, int32_t index, fv_move *move)
{
    const fv_view *x = &call->inputs[0], *amounts = &call->inputs[1];
    const int filled_axis = index ? (index - 1) / 2 : x->shape.rank;
    *move = fv_move_between(x, call->output);
    for (int axis = 0; axis < move->rank; axis++) {
        const int64_t before = fv_pad_amount(amounts, axis, 0);
        const int64_t size = call->output->shape.dims[axis];
        int64_t start = fv_clamp(before, 0, size);
        int64_t end = fv_clamp(size - fv_pad_amount(amounts, axis, 1), start, size);
        if (axis > filled_axis) {
            start = 0;
            end = size;
        } else if (axis == filled_axis) {
            const int64_t edges[] = {end, size, 0, start};
            start = edges[index % 2 * 2];
            end = edges[index % 2 * 2 + 1];
        }
        if (index) move->from_strides[axis] = 0;
        move->dims[axis] = end - start;
        move->from_offset += fv_max(-before, 0) * move->from_strides[axis];
        move->to_offset += start * move->to_strides[axis];
    }
    if (!index) return;
    move->input = -1;
    move->fill = call->inputs[2].dtype ? &call->inputs[2] : NULL;
}

const fv_op fv_op_concat = FV_MOVING_OP("concatenate", 1, -1, 0, infer_concat, move_concat);
const fv_op fv_op_concat_along =
    FV_MOVING_OP("concatenate", 2, -1, 1, infer_concat_along, move_concat_along);
const fv_op fv_op_pad = FV_MOVING_OP("pad", 2, 3, 1 << 1 | 1 << 2, infer_pad, move_pad);
