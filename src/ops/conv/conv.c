/* Convolution: its shape rule and reference. */
#include "ops/conv/conv.h"

#include "core/error.h"

#include <inttypes.h>

typedef struct filter_dims {
    int64_t o, y, x, i;
} filter_dims;

static filter_dims filter_dims_of(const fv_call *call)
{
    const fv_conv_attrs *attrs = &call->attrs->conv;
    const int64_t *d = call->inputs[FV_CONV_FILTER].shape.dims;
    if (attrs->depthwise_hwcm) return (filter_dims){d[2] * d[3], d[0], d[1], 1};
    switch (attrs->layout) {
    case FV_FILTER_OHWI: return (filter_dims){d[0], d[1], d[2], d[3]};
    case FV_FILTER_OIHW: return (filter_dims){d[0], d[2], d[3], d[1]};
    default: return (filter_dims){d[3], d[0], d[1], d[2]};
    }
}

int fv_conv_output_axis(const fv_conv_attrs *attrs)
{
    return attrs->depthwise_hwcm || attrs->layout == FV_FILTER_HWIO ? 3 : 0;
}

fv_conv_geometry fv_conv_geometry_of(const fv_call *call)
{
    const fv_conv_attrs *attrs = &call->attrs->conv;
    const int64_t *image = call->inputs[FV_CONV_X].shape.dims;
    const filter_dims f = filter_dims_of(call);
    fv_conv_geometry geometry = {
        .batch = (int32_t)image[0],
        .groups = (int32_t)(image[3] / f.i),
        .in_channels = (int32_t)image[3],
        .out_channels = (int32_t)f.o,
        .y = fv_window_sweep(&attrs->window, 0, image[1], f.y, false),
        .x = fv_window_sweep(&attrs->window, 1, image[2], f.x, false),
    };
    fv_view filter = call->inputs[FV_CONV_FILTER];
    if (attrs->depthwise_hwcm)
        filter = fv_view_dense(filter.dtype, &FV_SHAPE(f.y, f.x, 1, f.o), NULL);
    int64_t s[FV_MAX_RANK];
    fv_view_strides(&filter, s);
    const int first_tap = fv_conv_output_axis(attrs) ? 0 : attrs->layout == FV_FILTER_OIHW ? 2 : 1;
    geometry.filter_strides.o = s[fv_conv_output_axis(attrs)];
    geometry.filter_strides.y = s[first_tap];
    geometry.filter_strides.x = s[first_tap + 1];
    geometry.filter_strides.i = s[first_tap == 2 ? 1 : first_tap + 2];
    return geometry;
}

double fv_conv_work(const fv_conv_geometry *g)
{
    const int32_t depth = g->in_channels / g->groups;
    return (double)g->batch * g->y.out * g->x.out * g->out_channels * g->y.taps * g->x.taps * depth;
}

bool fv_conv_may_replace_residual(const fv_call *call)
{
    const fv_view *residual = &call->inputs[FV_CONV_RESIDUAL], *y = call->output;
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    return g.y.taps == 1 && g.x.taps == 1 && g.groups == 1 && g.in_channels > 1 &&
           residual->dtype == y->dtype && residual->pitch == y->pitch &&
           fv_shape_equal(&residual->shape, &y->shape);
}

bool fv_conv_has_coarse_residual(const fv_call *call)
{
    const fv_view *residual = &call->inputs[FV_CONV_RESIDUAL];
    return residual->dtype && residual->shape.dims[2] < fv_conv_geometry_of(call).x.out;
}

static double work(const fv_call *call)
{
    const fv_conv_geometry geometry = fv_conv_geometry_of(call);
    return fv_conv_work(&geometry);
}

static fv_status check_channels(const fv_call *call, fv_error *err)
{
    const fv_conv_attrs *attrs = &call->attrs->conv;
    const fv_shape *filter = &call->inputs[FV_CONV_FILTER].shape;
    const filter_dims f = filter_dims_of(call);
    const int64_t channels = call->inputs[FV_CONV_X].shape.dims[3];
    const int64_t groups = attrs->depthwise_hwcm ? filter->dims[2]
                           : attrs->groups       ? attrs->groups
                                                 : channels / f.i;
    if (groups < 1 || groups * f.i != channels || f.o % groups)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its filter of %s does not fit an image of %" PRId64
                       " channels. Check the order of the input's dimensions.",
                       fv_shape_text(filter).text, channels);
    for (int i = FV_CONV_BIAS; i <= FV_CONV_SLOPES; i++) {
        const fv_view *vector = &call->inputs[i];
        if (vector->dtype && fv_shape_elements(&vector->shape) != f.o)
            return fv_fail(err, FV_ERR_FORMAT, "its bias of %s does not fit %" PRId64 " channels.",
                           fv_shape_text(&vector->shape).text, f.o);
    }
    return FV_OK;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_view *x = &call->inputs[FV_CONV_X], *filter = &call->inputs[FV_CONV_FILTER];
    FV_TRY(fv_call_needs_floats(call, err));
    if (filter->shape.rank != 4 || !fv_shape_elements(&filter->shape))
        return fv_fail(err, FV_ERR_UNSUPPORTED,
                       "its filter of %s is empty, or does not fit its window.",
                       fv_shape_text(&filter->shape).text);
    const filter_dims f = filter_dims_of(call);
    FV_TRY(
        fv_window_check(&call->attrs->conv.window, &x->shape, (int64_t[]){f.y, f.x}, false, err));
    FV_TRY(check_channels(call, err));
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    const int shrink = call->attrs->conv.max_pool ? 2 : 1;
    call->output->shape = FV_SHAPE(g.batch, g.y.out / shrink, g.x.out / shrink, g.out_channels);
    return FV_OK;
}

static double activated_at(const fv_call *call, const fv_conv_geometry *g, int64_t n, int64_t y,
                           int64_t x, int64_t o)
{
    const fv_view *in = call->inputs;
    const int64_t depth = g->in_channels / g->groups;
    const int64_t first = o / (g->out_channels / g->groups) * depth;
    double sum = in[FV_CONV_BIAS].dtype ? fv_view_get(&in[FV_CONV_BIAS], o) : 0;
    for (int64_t ky = 0; ky < g->y.taps; ky++)
        for (int64_t kx = 0; kx < g->x.taps; kx++) {
            const int64_t row = fv_sweep_position(&g->y, y, ky);
            const int64_t column = fv_sweep_position(&g->x, x, kx);
            if (row < 0 || row >= g->y.in || column < 0 || column >= g->x.in) continue;
            const int64_t pixel = ((n * g->y.in + row) * g->x.in + column) * g->in_channels + first;
            const int64_t tap =
                o * g->filter_strides.o + ky * g->filter_strides.y + kx * g->filter_strides.x;
            for (int64_t i = 0; i < depth; i++)
                sum += fv_view_get(&in[FV_CONV_X], pixel + i) *
                       fv_view_get(&in[FV_CONV_FILTER], tap + i * g->filter_strides.i);
        }
    const fv_view *residual = &in[FV_CONV_RESIDUAL];
    const int64_t *dims = residual->shape.dims;
    if (residual->dtype && o < dims[3]) {
        const int64_t scale = g->x.out / dims[2];
        sum +=
            fv_view_get(residual, ((n * dims[1] + y / scale) * dims[2] + x / scale) * dims[3] + o);
    }
    fv_activation activation = call->attrs->conv.activation;
    if (in[FV_CONV_SLOPES].dtype) activation.alpha = (float)fv_view_get(&in[FV_CONV_SLOPES], o);
    return activation.kind ? fv_activate(activation, (float)sum) : sum;
}

static void reference(const fv_call *call)
{
    /* The strides of a dense filter are those of row-major indices. */
    const fv_view *filter = &call->inputs[FV_CONV_FILTER];
    const fv_view dense[] = {call->inputs[FV_CONV_X],
                             fv_view_dense(filter->dtype, &filter->shape, NULL)};
    const fv_conv_geometry g =
        fv_conv_geometry_of(&(fv_call){call->op, call->attrs, dense, 2, NULL});
    const int64_t pool = call->attrs->conv.max_pool ? 2 : 1;
    for (int64_t index = 0; index < fv_shape_elements(&call->output->shape); index++) {
        int64_t at[FV_MAX_RANK];
        fv_shape_unravel(&call->output->shape, index, at);
        double best = -INFINITY;
        for (int64_t k = 0; k < pool * pool; k++) {
            const double value = activated_at(call, &g, at[0], at[1] * pool + k / pool,
                                              at[2] * pool + k % pool, at[3]);
            if (value > best || isnan(value)) best = value;
        }
        fv_view_set(call->output, index, best);
    }
}

const fv_op fv_op_conv = {
    .name = "convolution",
    .required = 2,
    .operands = FV_CONV_OPERANDS,
    .packed_operands = 1 << FV_CONV_FILTER,
    .infer = infer,
    .work = work,
    .reference = reference,
    .plan_cpu = fv_conv_plan_cpu,
    .plan_cuda = fv_conv_plan_cuda,
};
