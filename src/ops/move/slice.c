/* Slicing, in ONNX's form (named axes) and TensorFlow's (masks). */
#include "core/arith.h"
#include "core/error.h"
#include "ops/move/rules.h"

enum { X, STARTS, ENDS, STEPS, AXES, MAX_ENTRIES = 31 };

typedef struct slicing {
    int64_t start[FV_MAX_RANK], step[FV_MAX_RANK], count[FV_MAX_RANK]; /* along each axis of x */
    int32_t rank;
    int32_t source[FV_MAX_RANK]; /* the axis of x behind each of the result; -1 for a new one */
} slicing;

static int64_t position_of(int64_t index, int64_t dim, int64_t low, int64_t high)
{
    return fv_clamp(index < 0 ? index + dim : index, low, high);
}

static fv_status apply_entry(const fv_call *call, int entry, int axis, slicing *cut, fv_error *err)
{
    const fv_slice_attrs *masks = &call->attrs->slice;
    const fv_view *in = call->inputs;
    const int64_t dim = in[X].shape.dims[axis], first = fv_view_get_int(&in[STARTS], entry);
    if (masks->shrink_mask >> entry & 1) {
        if (first < -dim || first >= dim)
            return fv_fail(err, FV_ERR_ARGUMENT, "its index is outside axis %d of %s.", axis,
                           fv_shape_text(&in[X].shape).text);
        cut->start[axis] = position_of(first, dim, 0, dim);
        cut->count[axis] = 1;
        return FV_OK;
    }
    const int64_t step =
        in[STEPS].dtype ? fv_clamp(fv_view_get_int(&in[STEPS], entry), -INT32_MAX, INT32_MAX) : 1;
    if (!step) return fv_fail(err, FV_ERR_FORMAT, "its step along axis %d is 0.", axis);
    const int64_t low = step > 0 ? 0 : -1, high = dim + low;
    int64_t start = position_of(first, dim, low, high);
    int64_t end = position_of(fv_view_get_int(&in[ENDS], entry), dim, low, high);
    if (masks->begin_mask >> entry & 1) start = step > 0 ? low : high;
    if (masks->end_mask >> entry & 1) end = step > 0 ? high : low;
    cut->start[axis] = start;
    cut->step[axis] = step;
    cut->count[axis] = step > 0 ? fv_ceil_div(fv_max(end - start, 0), step)
                                : fv_ceil_div(fv_max(start - end, 0), -step);
    return FV_OK;
}

static fv_status add_axis(slicing *cut, int source, fv_error *err)
{
    FV_TRY(fv_result_rank_check(cut->rank + 1, err));
    cut->source[cut->rank++] = source;
    return FV_OK;
}

/* Entries take x's axes in turn. Sets `next` to the first axis that none has taken. */
static fv_status apply_in_turn(const fv_call *call, int entries, slicing *cut, int *next,
                               fv_error *err)
{
    const fv_slice_attrs *masks = &call->attrs->slice;
    const int rank = call->inputs[X].shape.rank;
    for (int entry = 0; entry < entries; entry++) {
        if (masks->ellipsis_mask >> entry & 1) {
            int later = 0;
            for (int i = entry + 1; i < entries; i++) later += !(masks->new_axis_mask >> i & 1);
            while (*next < rank - later) FV_TRY(add_axis(cut, (*next)++, err));
        } else if (masks->new_axis_mask >> entry & 1) {
            FV_TRY(add_axis(cut, -1, err));
        } else {
            int32_t axis;
            FV_TRY(fv_axis_resolve((*next)++, rank, &axis, err));
            FV_TRY(apply_entry(call, entry, axis, cut, err));
            if (!(masks->shrink_mask >> entry & 1)) FV_TRY(add_axis(cut, axis, err));
        }
    }
    return FV_OK;
}

static fv_status resolve(const fv_call *call, slicing *cut, fv_error *err)
{
    const fv_view *in = call->inputs;
    const int64_t entries = fv_shape_elements(&in[STARTS].shape);
    *cut = (slicing){0};
    for (int i = ENDS; i <= AXES; i++)
        if (entries > MAX_ENTRIES || (in[i].dtype && fv_shape_elements(&in[i].shape) != entries))
            return fv_fail(err, FV_ERR_FORMAT, "its starts, ends, steps and axes do not pair up.");
    for (int axis = 0; axis < in[X].shape.rank; axis++) {
        cut->step[axis] = 1;
        cut->count[axis] = in[X].shape.dims[axis];
    }
    int next = 0;
    if (!in[AXES].dtype) FV_TRY(apply_in_turn(call, (int)entries, cut, &next, err));
    for (int entry = 0; in[AXES].dtype && entry < entries; entry++) {
        int32_t axis;
        FV_TRY(fv_axis_resolve(fv_view_get_int(&in[AXES], entry), in[X].shape.rank, &axis, err));
        FV_TRY(apply_entry(call, entry, axis, cut, err));
    }
    while (next < in[X].shape.rank) FV_TRY(add_axis(cut, next++, err));
    return FV_OK;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    slicing cut;
    FV_TRY(resolve(call, &cut, err));
    fv_shape *out = &call->output->shape;
    *out = (fv_shape){.rank = cut.rank};
    for (int axis = 0; axis < cut.rank; axis++)
        out->dims[axis] = cut.source[axis] < 0 ? 1 : cut.count[cut.source[axis]];
    return FV_OK;
}

static void move_slice(const fv_call *call, int32_t index, fv_move *move)
{
    (void)index;
    slicing cut;
    resolve(call, &cut, NULL);
    int64_t strides[FV_MAX_RANK];
    fv_view_strides(&call->inputs[X], strides);
    *move = fv_move_between(call->output, call->output);
    for (int axis = 0; axis < call->inputs[X].shape.rank; axis++)
        move->from_offset += cut.start[axis] * strides[axis];
    for (int axis = 0; axis < cut.rank; axis++) {
        const int source = cut.source[axis];
        move->from_strides[axis] = source < 0 ? 0 : cut.step[source] * strides[source];
    }
}

const fv_op fv_op_slice = FV_MOVING_OP("slice", 3, 5, ~1u, infer, move_slice);
