/* The shape rules and the reference. */
#include "ops/sample/sample.h"

#include "core/error.h"

enum { X, PLACES, OWNERS, SIZE };
enum { MAX_SAMPLES = 64, MAX_SIDE = 1 << 24 /* which a float still counts exactly */ };

fv_sampler fv_sampler_of(const fv_call *call)
{
    const fv_view *in = call->inputs;
    fv_sampler s = {.op = call->op,
                    .attrs = call->attrs->sample,
                    .images = (int32_t)in[X].shape.dims[0],
                    .first_axis = FV_SAMPLE_AXES + 2 - in[X].shape.rank,
                    .in = {1, 1, 1},
                    .out = {1, 1, 1},
                    .places = in[PLACES].data,
                    .place_type = in[PLACES].dtype,
                    .place_pitch = in[PLACES].pitch};
    for (int axis = s.first_axis; axis < FV_SAMPLE_AXES; axis++) {
        s.in[axis] = (int32_t)in[X].shape.dims[1 + axis - s.first_axis];
        s.out[axis] = (int32_t)call->output->shape.dims[1 + axis - s.first_axis];
    }
    s.attrs.maximum &= call->op == FV_OP_ROI_ALIGN;
    if (call->op != FV_OP_GRID_SAMPLE) {
        s.owners = in[OWNERS].data;
        s.owner_type = in[OWNERS].dtype;
        s.attrs.border = FV_BORDER_EDGE;
    } else if (s.attrs.border == FV_BORDER_REFLECT && !s.attrs.aligned) {
        s.attrs.border = FV_BORDER_SYMMETRIC;
    }
    return s;
}

static fv_status check_sides(const fv_shape *x, fv_error *err)
{
    for (int axis = 1; axis < x->rank - 1; axis++)
        if (x->dims[axis] < 1 || x->dims[axis] > MAX_SIDE)
            return fv_fail(err, FV_ERR_ARGUMENT, "its image of %s has a side of 0, or past %d.",
                           fv_shape_text(x).text, MAX_SIDE);
    return FV_OK;
}

static fv_status infer_boxes(const fv_call *call, fv_error *err)
{
    const fv_view *in = call->inputs;
    const fv_shape *x = &in[X].shape, *owners = &in[OWNERS].shape;
    if (x->rank != 4 || owners->rank != 1 || fv_dtype_is_float(in[OWNERS].dtype) ||
        !fv_shape_equal(&in[PLACES].shape, &FV_SHAPE(owners->dims[0], 4)) ||
        fv_shape_elements(&in[SIZE].shape) != 2)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "it needs images of 4 dimensions, boxes of Nx4 and N integers, and gets %s, "
                       "%s and %s. Check the input's shape.",
                       fv_shape_text(x).text, fv_shape_text(&in[PLACES].shape).text,
                       fv_shape_text(owners).text);
    const int64_t height = fv_view_get_int(&in[SIZE], 0), width = fv_view_get_int(&in[SIZE], 1);
    const int32_t samples = call->attrs->sample.samples;
    if (height < 1 || width < 1 || samples < 0 || samples > MAX_SAMPLES)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "its size must be positive, with at most %d samples along a bin.",
                       MAX_SAMPLES);
    call->output->shape = FV_SHAPE(owners->dims[0], height, width, x->dims[3]);
    return check_sides(x, err);
}

static fv_status infer_grid(const fv_call *call, fv_error *err)
{
    const fv_shape *x = &call->inputs[X].shape, *grid = &call->inputs[PLACES].shape;
    if (x->rank < 3 || x->rank > FV_SAMPLE_AXES + 2 || grid->rank != x->rank ||
        grid->dims[0] != x->dims[0] || fv_shape_row_length(grid) != x->rank - 2)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "a grid of %s does not go with %s, which must have 1 to %d spatial axes.",
                       fv_shape_text(grid).text, fv_shape_text(x).text, FV_SAMPLE_AXES);
    call->output->shape = *grid;
    call->output->shape.dims[x->rank - 1] = fv_shape_row_length(x);
    return check_sides(x, err);
}

static fv_status check_owners(const fv_call *call, fv_error *err)
{
    const fv_view *owners = &call->inputs[OWNERS];
    const int64_t images = call->inputs[X].shape.dims[0];
    for (int64_t i = 0; i < owners->shape.dims[0]; i++) {
        const int64_t index = fv_view_get_int(owners, i);
        if (index < 0 || index >= images)
            return fv_fail(
                err, FV_ERR_ARGUMENT,
                "index %lld is out of range for a batch of %d. Check the input's values.",
                (long long)index, (int)images);
    }
    return FV_OK;
}

static double sampled(const fv_sampler *s, const fv_probe *probe, const fv_view *x, int64_t channel)
{
    double sum = 0, most = probe->has_zero ? 0 : -INFINITY;
    FV_EACH_TAP(s, probe, {
        const double term =
            tap_weight * fv_element_real(x->data, x->dtype, tap_pixel * x->pitch + channel);
        sum += term;
        most = fmax(most, term);
    })
    return s->attrs.maximum ? most : sum * probe->gain;
}

static void reference(const fv_call *call)
{
    const fv_sampler s = fv_sampler_of(call);
    const int64_t channels = fv_shape_row_length(&call->output->shape);
    for (int32_t pixel = 0; pixel < fv_shape_rows(&call->output->shape); pixel++) {
        const fv_probe probe = fv_probe_of(&s, pixel);
        for (int64_t c = 0; c < channels; c++)
            fv_view_set(call->output, pixel * channels + c,
                        probe.outside ? s.attrs.outside : sampled(&s, &probe, call->inputs, c));
    }
}

#define BOX_OP(title)                                                                          \
    {                                                                                          \
        .name = (title), .required = 4, .operands = 4, .static_operands = 1 << SIZE,           \
        .any_type = true, .infer = infer_boxes, .check = check_owners, .reference = reference, \
        .plan_cpu = fv_sample_plan_cpu, .plan_cuda = fv_sample_plan_cuda,                      \
    }

const fv_op fv_op_roi_align = BOX_OP("RoIAlign");
const fv_op fv_op_crop = BOX_OP("crop and resize");

const fv_op fv_op_grid_sample = {
    .name = "grid sample",
    .required = 2,
    .operands = 2,
    .any_type = true,
    .infer = infer_grid,
    .reference = reference,
    .plan_cpu = fv_sample_plan_cpu,
    .plan_cuda = fv_sample_plan_cuda,
};
