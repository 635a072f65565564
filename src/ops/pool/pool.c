/* Maximum and average pooling: the shape rule and reference. */
#include "ops/pool/pool.h"

#include "core/error.h"
#include "ops/cpu/taps_inside.h"

static int64_t taps(const fv_call *call, int axis)
{
    const fv_pool_attrs *attrs = &call->attrs->pool;
    return attrs->global ? call->inputs[0].shape.dims[1 + axis] : attrs->size[axis];
}

fv_sweep fv_pool_sweep(const fv_call *call, int axis)
{
    const fv_pool_attrs *attrs = &call->attrs->pool;
    return fv_window_sweep(&attrs->window, axis, call->inputs[0].shape.dims[1 + axis],
                           taps(call, axis), attrs->round_up);
}

static fv_status infer(const fv_call *call, fv_error *err)
{
    const fv_pool_attrs *attrs = &call->attrs->pool;
    FV_TRY(fv_window_check(&attrs->window, &call->inputs[0].shape,
                           (int64_t[]){taps(call, 0), taps(call, 1)}, attrs->round_up, err));
    for (int axis = 0; axis < 2; axis++)
        call->output->shape.dims[1 + axis] = fv_pool_sweep(call, axis).out;
    return FV_OK;
}

/* Those on the image or its padding, and not past that. */
static double padded_taps(const fv_sweep *sweep, int64_t output)
{
    const int64_t room = sweep->in + sweep->after - fv_sweep_position(sweep, output, 0);
    return (double)fv_min(sweep->taps, fv_ceil_div(fv_max(room, 0), sweep->dilation));
}

static double pooled_at(const fv_call *call, const int64_t at[FV_MAX_RANK])
{
    const fv_pool_attrs *attrs = &call->attrs->pool;
    const fv_sweep y = fv_pool_sweep(call, 0), x = fv_pool_sweep(call, 1);
    const int64_t channels = call->output->shape.dims[3];
    const fv_taps_inside down = fv_taps_inside_at(&y, at[1]), across = fv_taps_inside_at(&x, at[2]);
    const double count = attrs->counts_padding ? padded_taps(&y, at[1]) * padded_taps(&x, at[2])
                                               : (double)(down.count * across.count);
    double sum = 0, best = -INFINITY;
    for (int64_t ky = 0; ky < down.count; ky++)
        for (int64_t kx = 0; kx < across.count; kx++) {
            const int64_t row = down.input + ky * y.dilation;
            const int64_t column = across.input + kx * x.dilation;
            const double value = fv_view_get(
                &call->inputs[0], ((at[0] * y.in + row) * x.in + column) * channels + at[3]);
            sum += value;
            if (value > best) best = value;
        }
    if (!attrs->average) return best;
    return count > 0 && !attrs->sums ? sum / count : sum;
}

static void reference(const fv_call *call)
{
    for (int64_t index = 0; index < fv_shape_elements(&call->output->shape); index++) {
        int64_t at[FV_MAX_RANK];
        fv_shape_unravel(&call->output->shape, index, at);
        fv_view_set(call->output, index, pooled_at(call, at));
    }
}

const fv_op fv_op_pool = {
    .name = "pool",
    .required = 1,
    .operands = 1,
    .infer = infer,
    .reference = reference,
    .plan_cpu = fv_pool_plan_cpu,
    .plan_cuda = fv_pool_plan_cuda,
};
