/* The shape rules and references. */
#include "ops/gradient/gradient.h"

#include "core/arith.h"
#include "core/error.h"
#include "ops/cpu/taps_inside.h"
#include "ops/move/rules.h"

typedef struct forward {
    const fv_shape *image;
    int64_t taps[2], group_in, out;
} forward;

static forward forward_of(const fv_call *call)
{
    const fv_gradient_attrs *attrs = &call->attrs->gradient;
    const int64_t *dims = call->output->shape.dims;
    if (call->op == FV_OP_POOL_GRADIENT)
        return (forward){&call->output->shape, {attrs->size[0], attrs->size[1]}, 1, dims[3]};
    const fv_shape *image = &call->inputs[FV_GRADIENT_X].shape;
    if (attrs->depthwise_hwcm) return (forward){image, {dims[0], dims[1]}, 1, dims[2] * dims[3]};
    return (forward){image, {dims[0], dims[1]}, dims[2], dims[3]};
}

static fv_sweep sweep_of(const fv_call *call, const forward *f, int axis)
{
    return fv_window_sweep(&call->attrs->gradient.window, axis, f->image->dims[1 + axis],
                           f->taps[axis], false);
}

fv_gradient_geometry fv_gradient_geometry_of(const fv_call *call)
{
    const forward f = forward_of(call);
    const int64_t groups = f.image->dims[3] / f.group_in;
    return (fv_gradient_geometry){
        .down = sweep_of(call, &f, 0),
        .across = sweep_of(call, &f, 1),
        .batch = (int32_t)f.image->dims[0],
        .pixels = (int32_t)fv_shape_rows(&call->inputs[FV_GRADIENT_DY].shape),
        .groups = (int32_t)groups,
        .group_in = (int32_t)f.group_in,
        .group_out = (int32_t)(f.out / groups),
        .rows = call->op == FV_OP_POOL_GRADIENT ? 0 : (int32_t)(f.taps[0] * f.taps[1] * f.group_in),
        .columns = (int32_t)f.out};
}

double fv_filter_gradient_work(const fv_call *call)
{
    return (double)fv_shape_elements(&call->output->shape) *
           (double)fv_shape_rows(&call->inputs[FV_GRADIENT_DY].shape);
}

static fv_status check_operands(const fv_call *call, const forward *f, fv_error *err)
{
    const fv_view *dy = &call->inputs[FV_GRADIENT_DY], *x = &call->inputs[FV_GRADIENT_X];
    if (!fv_dtype_is_float(dy->dtype) || (x->dtype && !fv_dtype_is_float(x->dtype)))
        return fv_fail(err, FV_ERR_UNSUPPORTED, "it needs floats.");
    const fv_shape y =
        FV_SHAPE(f->image->dims[0], sweep_of(call, f, 0).out, sweep_of(call, f, 1).out, f->out);
    if (fv_shape_equal(&dy->shape, &y) && (!x->dtype || fv_shape_equal(&x->shape, f->image)))
        return FV_OK;
    return fv_fail(
        err, FV_ERR_ARGUMENT, "it needs a gradient of %s for an image of %s, and gets one of %s.",
        fv_shape_text(&y).text, fv_shape_text(f->image).text, fv_shape_text(&dy->shape).text);
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    fv_shape *out = &call->output->shape;
    FV_TRY(fv_shape_from_list(&call->inputs[FV_GRADIENT_SHAPE], out, err));
    if (out->rank != 4)
        return fv_fail(err, FV_ERR_ARGUMENT, "it needs a shape of 4 dimensions, and gets %s.",
                       fv_shape_text(out).text);
    const forward f = forward_of(call);
    FV_TRY(fv_window_check(&call->attrs->gradient.window, f.image, f.taps, false, err));
    const int64_t channels = f.image->dims[3], groups = f.group_in ? channels / f.group_in : 0;
    if (!groups || groups * f.group_in != channels || f.out % groups ||
        (call->attrs->gradient.depthwise_hwcm && out->dims[2] != channels))
        return fv_fail(err, FV_ERR_ARGUMENT, "the channels of %s do not fit an image of %s.",
                       fv_shape_text(out).text, fv_shape_text(f.image).text);
    return check_operands(call, &f, err);
}

/* The pixel of x that a tap reads for a pixel of dy, or -1 in the padding. */
static int64_t pixel_read(const fv_gradient_geometry *g, int64_t pixel, int64_t tap)
{
    const int64_t line = pixel / g->across.out, image = line / g->down.out;
    const int64_t y = fv_sweep_position(&g->down, line % g->down.out, tap / g->across.taps);
    const int64_t x = fv_sweep_position(&g->across, pixel % g->across.out, tap % g->across.taps);
    if (y < 0 || y >= g->down.in || x < 0 || x >= g->across.in) return -1;
    return (image * g->down.in + y) * g->across.in + x;
}

static void filter_reference(const fv_call *call)
{
    const fv_gradient_geometry g = fv_gradient_geometry_of(call);
    const fv_view *dy = &call->inputs[FV_GRADIENT_DY], *x = &call->inputs[FV_GRADIENT_X];
    for (int64_t index = 0; index < (int64_t)g.rows * g.columns; index++) {
        const int64_t row = index / g.columns, column = index % g.columns;
        const int64_t channel = column / g.group_out * g.group_in + row % g.group_in;
        double sum = 0;
        for (int64_t pixel = 0; pixel < g.pixels; pixel++) {
            const int64_t read = pixel_read(&g, pixel, row / g.group_in);
            if (read >= 0)
                sum += fv_view_get(x, read * x->shape.dims[3] + channel) *
                       fv_view_get(dy, pixel * g.columns + column);
        }
        fv_view_set(call->output, index, sum);
    }
}

static void add_to(const fv_view *view, int64_t index, double amount)
{
    fv_view_set(view, index, fv_view_get(view, index) + amount);
}

/* A window may be far larger than the image, so only its taps on the image are visited. */
static void share_out(const fv_call *call, const fv_gradient_geometry *g, int64_t index)
{
    const fv_view *x = &call->inputs[FV_GRADIENT_X];
    const int64_t pixel = index / g->columns, channel = index % g->columns;
    const fv_taps_inside down = fv_taps_inside_at(&g->down, pixel / g->across.out % g->down.out);
    const fv_taps_inside across = fv_taps_inside_at(&g->across, pixel % g->across.out);
    const int64_t count = down.count * across.count;
    const double amount = fv_view_get(&call->inputs[FV_GRADIENT_DY], index);
    int64_t best = -1;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = down.first + i / across.count, column = across.first + i % across.count;
        const int64_t at =
            pixel_read(g, pixel, row * g->across.taps + column) * g->columns + channel;
        if (!x->dtype)
            add_to(call->output, at, amount / (double)count);
        else if (best < 0 || fv_view_get(x, at) > fv_view_get(x, best))
            best = at;
    }
    if (best >= 0) add_to(call->output, best, amount);
}

static void pool_reference(const fv_call *call)
{
    const fv_gradient_geometry g = fv_gradient_geometry_of(call);
    for (int64_t index = 0; index < fv_shape_elements(&call->output->shape); index++)
        fv_view_set(call->output, index, 0);
    for (int64_t index = 0; index < (int64_t)g.pixels * g.columns; index++)
        share_out(call, &g, index);
}

static int64_t size_along(const fv_shape *shape, int axis, int rank)
{
    const int own = axis - (rank - shape->rank);
    return own < 0 ? 1 : shape->dims[own];
}

/* Counts them, and writes them too if the output has memory. As in TensorFlow, equal shapes have
 * none. */
static fv_status broadcast_axes(const fv_call *call, fv_error *err)
{
    fv_shape own, other;
    FV_TRY(fv_shape_from_list(&call->inputs[0], &own, err));
    FV_TRY(fv_shape_from_list(&call->inputs[1], &other, err));
    const int rank = fv_shape_equal(&own, &other) ? 0 : (int)fv_max(own.rank, other.rank);
    int64_t count = 0;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t a = size_along(&own, axis, rank), b = size_along(&other, axis, rank);
        if (a != b && a != 1 && b != 1)
            return fv_fail(err, FV_ERR_ARGUMENT, "shapes %s and %s do not fit together.",
                           fv_shape_text(&own).text, fv_shape_text(&other).text);
        if (a == 1 && call->output->data) fv_view_set_int(call->output, count, axis);
        count += a == 1;
    }
    call->output->shape = FV_SHAPE(count);
    return FV_OK;
}

static void broadcast_axes_reference(const fv_call *call)
{
    broadcast_axes(call, NULL);
}

const fv_op fv_op_filter_gradient = {.name = "filter_gradient",
                                     .required = 3,
                                     .operands = 3,
                                     .static_operands = 1 << FV_GRADIENT_SHAPE,
                                     .infer = infer,
                                     .work = fv_filter_gradient_work,
                                     .reference = filter_reference,
                                     .plan_cpu = fv_filter_gradient_plan_cpu,
                                     .plan_cuda = fv_filter_gradient_plan_cuda};

const fv_op fv_op_pool_gradient = {.name = "pool_gradient",
                                   .required = 2,
                                   .operands = 3,
                                   .static_operands = 1 << FV_GRADIENT_SHAPE,
                                   .infer = infer,
                                   .reference = pool_reference,
                                   .plan_cpu = fv_pool_gradient_plan_cpu,
                                   .plan_cuda = fv_pool_gradient_plan_cuda};

/* It needs no kernel: all its operands are static, so every plan folds it. */
const fv_op fv_op_broadcast_axes = {.name = "broadcast_axes",
                                    .required = 2,
                                    .operands = 2,
                                    .static_operands = 3,
                                    .infer = broadcast_axes,
                                    .reference = broadcast_axes_reference};
