/* Nearest-neighbour and bilinear resizing: the shape rule and reference. */
#include "ops/resize/resize.h"

#include "core/error.h"

fv_resize_axis fv_resize_axis_of(const fv_call *call, int axis)
{
    const fv_resize_attrs *attrs = &call->attrs->resize;
    const int64_t in = call->inputs[0].shape.dims[1 + axis];
    const int64_t out = call->output->shape.dims[1 + axis];
    fv_resize_axis result = {(int32_t)in, 0.0f, (float)in, (float)out, attrs->interpolation};
    if (fv_dtype_is_float(call->inputs[1].dtype)) {
        result.numerator = 1.0f;
        result.denominator = (float)fv_view_get(&call->inputs[1], axis);
    }
    if (attrs->sampling == FV_SAMPLE_ALIGN_CORNERS && out > 1) {
        result.numerator = (float)(in - 1);
        result.denominator = (float)(out - 1);
    }
    if (attrs->sampling == FV_SAMPLE_HALF_PIXEL ||
        (attrs->sampling == FV_SAMPLE_TORCH_HALF_PIXEL && out > 1))
        result.shift = 0.5f;
    return result;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    const fv_view *size = &call->inputs[1];
    if (x->rank != 4 || !x->dims[1] || !x->dims[2] || fv_shape_elements(&size->shape) != 2)
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "it can only change the height and width of an image, and gets %s with a "
                       "size of %s.",
                       fv_shape_text(x).text, fv_shape_text(&size->shape).text);
    for (int axis = 0; axis < 2; axis++) {
        double side = fv_view_get(size, axis);
        if (fv_dtype_is_float(size->dtype)) side = floorf((float)side * (float)x->dims[1 + axis]);
        if (!(side >= 1 && side <= FV_MAX_ELEMENTS))
            return fv_fail(err, FV_ERR_ARGUMENT, "it cannot make a side of %g from one of %d.",
                           side, (int)x->dims[1 + axis]);
        call->output->shape.dims[1 + axis] = (int64_t)side;
    }
    return FV_OK;
}

static double mix(double first, double second, float weight)
{
    return weight > 0.0f ? first + (second - first) * weight : first;
}

static double along_row(const fv_view *x, const int64_t at[FV_MAX_RANK], int64_t row,
                        fv_resize_taps across)
{
    const int64_t *dims = x->shape.dims, start = (at[0] * dims[1] + row) * dims[2];
    return mix(fv_view_get(x, (start + across.first) * dims[3] + at[3]),
               fv_view_get(x, (start + across.second) * dims[3] + at[3]), across.weight);
}

static void reference(const fv_call *call)
{
    const fv_resize_axis y = fv_resize_axis_of(call, 0), x = fv_resize_axis_of(call, 1);
    for (int64_t index = 0; index < fv_shape_elements(&call->output->shape); index++) {
        int64_t at[FV_MAX_RANK];
        fv_shape_unravel(&call->output->shape, index, at);
        const fv_resize_taps down = fv_resize_taps_at(y, (int32_t)at[1]);
        const fv_resize_taps across = fv_resize_taps_at(x, (int32_t)at[2]);
        fv_view_set(call->output, index,
                    mix(along_row(&call->inputs[0], at, down.first, across),
                        along_row(&call->inputs[0], at, down.second, across), down.weight));
    }
}

const fv_op fv_op_resize = {
    .name = "resize",
    .required = 2,
    .operands = 2,
    .static_operands = 1 << 1,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_resize_plan_cpu,
    .plan_cuda = fv_resize_plan_cuda,
};
