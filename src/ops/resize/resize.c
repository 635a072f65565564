/* Resizing in every mode, along any axes: the shape rule and reference. */
#include "ops/resize/resize.h"

#include "core/error.h"
#include "ops/move/rules.h"

enum { MAX_SIDE = 1 << 24 }; /* which a float still counts exactly */

/* The axis of x that a size or factor is for. */
static int axis_of_entry(const fv_call *call, int entry)
{
    const fv_view *axes = &call->inputs[FV_RESIZE_AXES];
    if (!axes->dtype) return entry + !call->attrs->resize.every_axis;
    const int axis = (int)fv_view_get_int(axes, entry);
    return axis < 0 ? axis + call->inputs[FV_RESIZE_X].shape.rank : axis;
}

static int entry_count(const fv_call *call)
{
    return (int)fv_shape_elements(&call->inputs[FV_RESIZE_SIZES].shape);
}

typedef struct ratio {
    double in, out;
} ratio;

/* Of sizes, the entry's own or the one that decides for all. */
static ratio ratio_of(const fv_call *call, int entry)
{
    const fv_view *sizes = &call->inputs[FV_RESIZE_SIZES];
    const int64_t *dims = call->inputs[FV_RESIZE_X].shape.dims;
    const fv_fitting fitting = call->attrs->resize.fitting;
    if (fv_dtype_is_float(sizes->dtype)) return (ratio){1, fv_view_get(sizes, entry)};
    ratio chosen = {(double)dims[axis_of_entry(call, entry)], fv_view_get(sizes, entry)};
    for (int i = 0; fitting != FV_FIT_STRETCH && i < entry_count(call); i++) {
        const ratio other = {(double)dims[axis_of_entry(call, i)], fv_view_get(sizes, i)};
        if ((other.out * chosen.in < chosen.out * other.in) == (fitting == FV_FIT_NOT_LARGER))
            chosen = other;
    }
    return chosen;
}

static void align_with_region(fv_resize_axis *axis, float start, float end)
{
    const float last = (float)(axis->in - 1);
    axis->numerator = (end - start) * last;
    axis->denominator = axis->out > 1 ? (float)(axis->out - 1) : 1;
    axis->offset = start * last;
}

static void place_samples(const fv_call *call, int entry, fv_resize_axis *axis)
{
    const fv_sampling sampling = call->attrs->resize.sampling;
    const fv_view *region = &call->inputs[FV_RESIZE_REGION];
    if (sampling == FV_SAMPLE_ASYMMETRIC) return;
    if (sampling == FV_SAMPLE_TORCH_HALF_PIXEL && axis->out == 1) return;
    if (sampling == FV_SAMPLE_ALIGN_CORNERS) {
        if (axis->out > 1) align_with_region(axis, 0, 1);
    } else if (sampling == FV_SAMPLE_REGION) {
        const float start = region->dtype ? (float)fv_view_get(region, entry) : 0;
        const float end = region->dtype ? (float)fv_view_get(region, entry_count(call) + entry) : 1;
        align_with_region(axis, start, end);
        axis->shift = axis->out > 1 ? 0 : 0.5f;
        axis->bounded = true;
        axis->changes = axis->in != axis->out || start != 0 || end != 1;
    } else {
        axis->shift = 0.5f;
        axis->offset = sampling == FV_SAMPLE_SHIFTED ? 0 : -0.5f;
        if (sampling == FV_SAMPLE_CENTRED)
            axis->offset +=
                (float)(axis->in - (double)axis->out * axis->numerator / axis->denominator) / 2;
    }
}

fv_resize_axis fv_resize_axis_of(const fv_call *call, int axis)
{
    const fv_resize_attrs *attrs = &call->attrs->resize;
    const fv_resize_axis same = {.in = (int32_t)call->inputs[FV_RESIZE_X].shape.dims[axis],
                                 .out = (int32_t)call->output->shape.dims[axis],
                                 .numerator = 1,
                                 .denominator = 1,
                                 .interpolation = attrs->interpolation,
                                 .squeeze = 1};
    int entry = 0;
    while (entry < entry_count(call) && axis_of_entry(call, entry) != axis) entry++;
    if (entry == entry_count(call)) return same;
    ratio scale = ratio_of(call, entry);
    /* A pass may have moved a convolution across, and so changed the channels at both ends. */
    if (same.in == same.out && attrs->fitting == FV_FIT_STRETCH &&
        !fv_dtype_is_float(call->inputs[FV_RESIZE_SIZES].dtype))
        scale.out = scale.in;
    fv_resize_axis result = same;
    result.numerator = (float)scale.in;
    result.denominator = (float)scale.out;
    result.changes = scale.in != scale.out;
    result.cubic_a = attrs->cubic_a;
    result.excludes_outside = attrs->excludes_outside;
    result.rounds_steps = attrs->rounds_steps;
    if (attrs->antialias && scale.out < scale.in) result.squeeze = (float)(scale.out / scale.in);
    place_samples(call, entry, &result);
    if (attrs->rounds_steps) {
        result.numerator /= result.denominator;
        result.denominator = 1;
    }
    return result.changes ? result : same;
}

static fv_status check_entries(const fv_call *call, fv_error *err)
{
    const fv_view *in = call->inputs, *axes = &in[FV_RESIZE_AXES], *region = &in[FV_RESIZE_REGION];
    const fv_shape *x = &in[FV_RESIZE_X].shape;
    const fv_resize_attrs *attrs = &call->attrs->resize;
    uint32_t named;
    if (axes->dtype) FV_TRY(fv_axes_resolve(axes, x->rank, &named, err));
    const int64_t wanted = axes->dtype         ? fv_shape_elements(&axes->shape)
                           : attrs->every_axis ? x->rank
                           : x->rank == 4      ? 2
                                               : -1;
    if (!x->rank || entry_count(call) != wanted ||
        (attrs->sampling == FV_SAMPLE_REGION && region->dtype &&
         fv_shape_elements(&region->shape) != 2 * wanted))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its %d sizes or factors, or its region, do not fit %s. Check the input's "
                       "shape.",
                       entry_count(call), fv_shape_text(x).text);
    return FV_OK;
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    FV_TRY(check_entries(call, err));
    const bool by_factors = fv_dtype_is_float(call->inputs[FV_RESIZE_SIZES].dtype);
    for (int entry = 0; entry < entry_count(call); entry++) {
        int64_t *size = &call->output->shape.dims[axis_of_entry(call, entry)];
        const ratio scale = ratio_of(call, entry);
        if (scale.in == scale.out) continue;
        const double side = by_factors ? floorf((float)scale.out * (float)*size)
                                       : floor((double)*size * scale.out / scale.in + 0.5);
        if (!(side >= 0 && side <= MAX_SIDE && *size <= MAX_SIDE))
            return fv_fail(err, FV_ERR_ARGUMENT,
                           "it cannot make a side of %g from one of %d; the limit is %d.", side,
                           (int)*size, MAX_SIDE);
        *size = (int64_t)side;
    }
    return FV_OK;
}

bool fv_resize_is_plain(const fv_call *call)
{
    const fv_resize_attrs *attrs = &call->attrs->resize;
    if (call->output->shape.rank != 4 || attrs->interpolation >= FV_CUBIC ||
        attrs->sampling == FV_SAMPLE_REGION || attrs->antialias)
        return false;
    return !fv_resize_axis_of(call, 0).changes && !fv_resize_axis_of(call, 3).changes;
}

bool fv_resize_suits_floats(const fv_planner *planner, const fv_call *call)
{
    const fv_dtype dtype = call->inputs[FV_RESIZE_X].dtype;
    if (dtype == FV_FLOAT16) return planner->precision == FV_PRECISION_FLOAT16;
    return dtype == FV_FLOAT32 ||
           (fv_dtype_size(dtype) == sizeof(float) && fv_resize_is_plain(call) &&
            fv_is_nearest(call->attrs->resize.interpolation));
}

typedef struct probing {
    const fv_view *x;
    fv_resize_axis axes[FV_MAX_RANK];
    fv_resize_window windows[FV_MAX_RANK];
} probing;

/* Over the axes from `axis` on, where those before come to row-major index `start`. */
static double blend(const probing *p, int axis, int64_t start)
{
    if (axis == p->x->shape.rank) return fv_view_get(p->x, start);
    const fv_resize_axis *along = &p->axes[axis];
    const fv_resize_window window = p->windows[axis];
    double sum = 0, total = 0;
    for (int32_t tap = window.first; tap < window.end; tap++) {
        const double weight = fv_resize_weight(*along, window, tap);
        sum += weight * blend(p, axis + 1, start * along->in + fv_resize_input(*along, tap));
        total += weight;
    }
    return sum / total;
}

/* Integers are rounded, and a cubic's overshoot is cut off. */
static double fitted(fv_dtype dtype, double value)
{
    if (fv_dtype_is_float(dtype)) return value;
    const bool is_signed =
        dtype == FV_INT8 || dtype == FV_INT16 || dtype == FV_INT32 || dtype == FV_INT64;
    const double bound = ldexp(1, 8 * (int)fv_dtype_size(dtype) - is_signed);
    return fmin(fmax(rint(value), is_signed ? -bound : 0), bound - 1);
}

static void reference(const fv_call *call)
{
    const fv_view *out = call->output;
    probing p = {.x = &call->inputs[FV_RESIZE_X]};
    for (int axis = 0; axis < out->shape.rank; axis++) p.axes[axis] = fv_resize_axis_of(call, axis);
    for (int64_t index = 0; index < fv_shape_elements(&out->shape); index++) {
        int64_t at[FV_MAX_RANK], source = 0;
        bool outside = false, single = true;
        fv_shape_unravel(&out->shape, index, at);
        for (int axis = 0; axis < out->shape.rank; axis++) {
            fv_resize_window window = {(int32_t)at[axis], (int32_t)at[axis] + 1, 0};
            if (p.axes[axis].changes) window = fv_resize_window_at(p.axes[axis], window.first);
            outside |= window.first >= window.end;
            single &= window.first + 1 == window.end;
            source = source * p.axes[axis].in + fv_resize_input(p.axes[axis], window.first);
            p.windows[axis] = window;
        }
        if (single)
            fv_copy_element(out, index, p.x, source);
        else
            fv_view_set(
                out, index,
                fitted(out->dtype, outside ? call->attrs->resize.outside : blend(&p, 0, 0)));
    }
}

const fv_op fv_op_resize = {
    .name = "resize",
    .required = 2,
    .operands = 4,
    .static_operands = ~1u,
    .any_type = true,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_resize_plan_cpu,
    .plan_cuda = fv_resize_plan_cuda,
};
