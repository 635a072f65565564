#include "ops/conv/cpu/variants.h"

#include "ops/conv/amx/amx.h"

const fv_conv_kernels *fv_conv_kernels_for(const fv_planner *planner, int64_t channels)
{
    const fv_cpu_level level = planner->context->cpu_level;
    return FV_SIMD_PICK(level == FV_CPU_AVX512 && channels <= 8 ? FV_CPU_AVX2 : level,
                        fv_conv_kernels);
}

fv_patches fv_conv_patches_of(const fv_call *call, const fv_conv_geometry *geometry)
{
    const fv_view *x = &call->inputs[FV_CONV_X];
    return (fv_patches){x->data, x->pitch, geometry->in_channels, geometry->y, geometry->x};
}

static const float *optional(const fv_view *operand)
{
    return operand->dtype == FV_DTYPE_NONE ? NULL : operand->data;
}

fv_conv_output fv_conv_output_of(const fv_call *call)
{
    const fv_view *residual = &call->inputs[FV_CONV_RESIDUAL], *y = call->output;
    const fv_activation activation = call->attrs->conv.activation;
    const bool is_hard_swish = activation.kind == FV_ACT_HARD_SWISH;
    const bool is_short = is_hard_swish || fv_activation_is_fusable(activation);
    return (fv_conv_output){
        .images = y->data,
        .pitch = y->pitch,
        .max_pool = call->attrs->conv.max_pool,
        .epilogue = {.bias = optional(&call->inputs[FV_CONV_BIAS]),
                     .slopes = optional(&call->inputs[FV_CONV_SLOPES]),
                     .residual = optional(residual),
                     .residual_pitch = residual->pitch,
                     .residual_channels = optional(residual) ? residual->shape.dims[3] : 0,
                     .ramp = fv_ramp_of(activation),
                     .leaks = activation.kind == FV_ACT_LEAKY_RELU,
                     .clips = activation.kind == FV_ACT_CLIP,
                     .is_hard_swish = is_hard_swish,
                     .function = is_short ? (fv_activation){0} : activation}};
}

fv_conv_output fv_conv_output_from(const fv_conv_output *whole, int64_t pixel, int64_t channel)
{
    fv_conv_output part = *whole;
    fv_epilogue *epilogue = &part.epilogue;
    if (part.images) part.images += pixel * part.pitch + channel;
    if (epilogue->bias) epilogue->bias += channel;
    if (epilogue->slopes) epilogue->slopes += channel;
    epilogue->residual_channels -= channel;
    if (epilogue->residual_channels > 0)
        epilogue->residual += pixel * epilogue->residual_pitch + channel;
    return part;
}

void fv_gemm_aim(fv_gemm *gemm, const fv_conv_output *out, int columns, bool is_first, bool is_last)
{
    fv_epilogue *epilogue = &gemm->epilogue;
    gemm->c = out->images;
    gemm->columns = columns;
    *epilogue = out->epilogue;
    if (!is_first) {
        epilogue->bias = NULL;
        epilogue->residual = gemm->c;
        epilogue->residual_pitch = gemm->c_pitch;
        epilogue->residual_channels = columns;
    }
    if (!is_last) {
        epilogue->leaks = epilogue->clips = epilogue->is_hard_swish = false;
        epilogue->function.kind = FV_ACT_NONE;
    }
}

fv_panels fv_panels_of(const fv_conv_kernels *kernels, int64_t channels)
{
    const bool is_one = channels <= kernels->max_vectors * kernels->lanes;
    return fv_panels_across(kernels, channels,
                            is_one ? kernels->max_vectors : kernels->best_vectors);
}

fv_panels fv_panels_across(const fv_conv_kernels *kernels, int64_t channels, int64_t most_vectors)
{
    const int64_t vectors = fv_ceil_div(channels, kernels->lanes);
    const int64_t count = fv_ceil_div(vectors, most_vectors);
    const int64_t across = fv_ceil_div(vectors, count);
    return (fv_panels){.count = count,
                       .width = across * kernels->lanes,
                       .channels = channels,
                       .padded_channels = vectors * kernels->lanes,
                       .rows = kernels->gemm_rows[across]};
}

fv_status fv_conv_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                           fv_error *err)
{
    const fv_view *filter = &call->inputs[FV_CONV_FILTER];
    if (call->attrs->conv.depthwise_hwcm && !fv_view_is_dense(filter)) return FV_OK;
    if (fv_conv_amx_pays(planner, call)) return fv_conv_plan_amx(planner, call, kernel, err);
    const fv_conv_geometry geometry = fv_conv_geometry_of(call);
    if (fv_conv_winograd_pays(&geometry) || call->attrs->conv.max_pool)
        return fv_conv_plan_winograd(planner, call, kernel, err);
    if (fv_conv_is_depthwise(&geometry)) return fv_conv_plan_depthwise(planner, call, kernel, err);
    return fv_conv_plan_direct(planner, call, kernel, err);
}

bool fv_conv_pools_on_cpu(const fv_planner *planner, const fv_call *call)
{
    if (fv_conv_amx_pays(planner, call)) return fv_conv_amx_pools(call);
    const fv_conv_geometry geometry = fv_conv_geometry_of(call);
    return fv_activation_is_fusable(call->attrs->conv.activation) &&
           fv_conv_winograd_pays(&geometry);
}
