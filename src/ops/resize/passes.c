/* A resize as one pass for each axis that changes. */
#include "core/arith.h"
#include "ops/resize/resize.h"

static fv_resize_pass pass_between(const fv_view *from, const fv_view *to, int axis)
{
    const int last = to->shape.rank - 1;
    fv_resize_pass pass = {
        .outer = 1, .rows = 1, .columns = axis < last ? to->shape.dims[last] : 1};
    for (int i = 0; i < last; i++)
        if (i != axis) *(i < axis ? &pass.outer : &pass.rows) *= to->shape.dims[i];
    for (int side = 0; side < 2; side++) {
        const fv_view *view = side ? to : from;
        int64_t strides[FV_MAX_RANK];
        fv_view_strides(view, strides);
        pass.outer_strides[side] = axis ? strides[axis - 1] : 0;
        pass.steps[side] = strides[axis];
        pass.pitches[side] = view->pitch;
    }
    if (fv_view_is_dense(from) && fv_view_is_dense(to)) {
        pass.columns *= pass.rows;
        pass.rows = 1;
    }
    return pass;
}

/* The last axis is the slowest, so it goes where the tensor is smallest. */
static int32_t choose_order(const fv_call *call, int order[FV_MAX_RANK])
{
    const int rank = call->output->shape.rank;
    int32_t count = 0;
    for (int turn = 0; turn < 2 * rank; turn++) {
        const bool shrinking = turn < rank;
        const int axis = shrinking ? turn : 2 * rank - 1 - turn;
        const fv_resize_axis along = fv_resize_axis_of(call, axis);
        if (along.changes && (along.out < along.in) == shrinking) order[count++] = axis;
    }
    if (!count) order[count++] = 0;
    return count;
}

fv_resize_passes fv_resize_passes_of(const fv_call *call)
{
    int order[FV_MAX_RANK];
    fv_resize_passes passes = {.count = choose_order(call, order)};
    fv_view from = call->inputs[FV_RESIZE_X];
    int64_t most = 0;
    for (int32_t i = 0; i < passes.count; i++) {
        fv_shape shape = from.shape;
        shape.dims[order[i]] = call->output->shape.dims[order[i]];
        const bool is_last = i == passes.count - 1;
        const fv_view to = is_last ? *call->output : fv_view_dense(FV_FLOAT32, &shape, NULL);
        passes.items[i] = pass_between(&from, &to, order[i]);
        passes.items[i].axis = fv_resize_axis_of(call, order[i]);
        if (!passes.items[i].axis.changes) passes.items[i].axis.interpolation = FV_NEAREST_FLOOR;
        if (!is_last) most = fv_max(most, fv_round_up((int64_t)fv_view_bytes(&to), 64));
        from = to;
    }
    passes.scratch_bytes = (size_t)most * (passes.count > 2 ? 2 : 1);
    return passes;
}

fv_view fv_resize_stage(const fv_call *call, const fv_step *step, const fv_resize_passes *passes,
                        int32_t index)
{
    if (!index) return call->inputs[FV_RESIZE_X];
    if (index == passes->count) return *call->output;
    return (fv_view){.dtype = FV_FLOAT32,
                     .data = (char *)step->scratch + (index % 2 ? 0 : passes->scratch_bytes / 2)};
}
