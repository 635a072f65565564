/* Normalisation by the statistics of the tensor at hand: the shape rule and reference. */
#include "ops/normalize/normalize.h"

#include "core/error.h"

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[0].shape;
    FV_TRY(fv_call_needs_floats(call, err));
    for (int i = 1; i <= 2; i++)
        if (x->rank != 4 || fv_shape_elements(&call->inputs[i].shape) != x->dims[3])
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "its scale or bias of %s does not fit an image of %s.",
                           fv_shape_text(&call->inputs[i].shape).text, fv_shape_text(x).text);
    return FV_OK;
}

static void reference(const fv_call *call)
{
    const fv_normalize_attrs *attrs = &call->attrs->normalize;
    const fv_view *x = &call->inputs[0];
    const int64_t channels = x->shape.dims[3], rows = fv_shape_rows(&x->shape);
    const int64_t group = attrs->per_image ? x->shape.dims[1] * x->shape.dims[2] : rows;
    for (int64_t first = 0; first < rows; first += group)
        for (int64_t c = 0; c < channels; c++) {
            double mean = 0, variance = 0;
            for (int64_t row = first; row < first + group; row++)
                mean += fv_view_get(x, row * channels + c) / (double)group;
            for (int64_t row = first; row < first + group; row++)
                variance += pow(fv_view_get(x, row * channels + c) - mean, 2) / (double)group;
            const double scale = fv_view_get(&call->inputs[1], c) / sqrt(variance + attrs->epsilon);
            for (int64_t row = first; row < first + group; row++) {
                const double y = (fv_view_get(x, row * channels + c) - mean) * scale +
                                 fv_view_get(&call->inputs[2], c);
                fv_view_set(call->output, row * channels + c,
                            fv_activate(attrs->activation, (float)y));
            }
        }
}

const fv_op fv_op_normalize = {
    .name = "normalize",
    .required = 3,
    .operands = 3,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_normalize_plan_cpu,
    .plan_cuda = fv_normalize_plan_cuda,
};
