/* The places of pooled maxima: the shape rule and reference. */
#include "core/error.h"
#include "ops/pool/pool_cpu.h"

static fv_sweep sweep_of(const fv_call *call, int axis)
{
    const fv_shape *x = &call->inputs[0].shape;
    if (!axis && x->rank == 4) return (fv_sweep){1, 1, 1, 1, 1, 0, 0};
    const fv_pool_index_attrs *both = &call->attrs->pool_index;
    const fv_pool_attrs *attrs = axis ? &both->plane : &both->depth;
    return fv_window_sweep(&attrs->window, axis == 2, x->dims[x->rank - 4 + axis],
                           attrs->size[axis == 2], attrs->round_up);
}

fv_maxima fv_maxima_of(const fv_call *call)
{
    const fv_view *x = &call->inputs[0], *out = call->output;
    return (fv_maxima){.x = x->data,
                       .out = out->data,
                       .type = x->dtype,
                       .numbering = call->attrs->pool_index.numbering,
                       .x_pitch = x->pitch,
                       .out_pitch = out->pitch,
                       .count = (int32_t)fv_shape_elements(&out->shape),
                       .channels = (int32_t)fv_shape_row_length(&out->shape),
                       .sweeps = {sweep_of(call, 0), sweep_of(call, 1), sweep_of(call, 2)}};
}

static fv_status check_window(const fv_pool_attrs *attrs, const fv_shape *image, fv_error *err)
{
    return fv_window_check(&attrs->window, image, (int64_t[]){attrs->size[0], attrs->size[1]},
                           attrs->round_up, err);
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_pool_index_attrs *attrs = &call->attrs->pool_index;
    const fv_shape *x = &call->inputs[0].shape;
    const bool deep = x->rank == 5;
    if (deep) FV_TRY(check_window(&attrs->depth, &FV_SHAPE(1, x->dims[1], 1, 1), err));
    FV_TRY(check_window(&attrs->plane, deep ? &FV_SHAPE(1, x->dims[2], x->dims[3], 1) : x, err));
    for (int axis = !deep; axis < 3; axis++)
        call->output->shape.dims[axis + deep] = sweep_of(call, axis).out;
    call->output->dtype = FV_INT64;
    return FV_OK;
}

static void reference(const fv_call *call)
{
    const fv_maxima maxima = fv_maxima_of(call);
    for (int32_t i = 0; i < maxima.count; i++) fv_find_maximum(&maxima, i);
}

const fv_op fv_op_pool_index = {
    .name = "pool indices",
    .required = 1,
    .operands = 1,
    .any_type = true,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_maxima_plan_cpu,
    .plan_cuda = fv_maxima_plan_cuda,
};
