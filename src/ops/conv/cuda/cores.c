#include "ops/conv/cuda/cores.h"

#include "core/error.h"
#include "ops/conv/cuda/cores_launch.h"
#include "ops/cuda/launch.h"

typedef struct plan {
    const fv_cores_family *family;
    int variant;
    fv_conv_geometry geometry;
    fv_cores_args args; /* its filter */
} plan;

static const float *vector_of(const fv_view *view)
{
    return view->dtype ? view->data : NULL;
}

void fv_cores_bind(const fv_call *call, const fv_step *step, const fv_conv_geometry *g,
                   fv_cores_args *args)
{
    const fv_view *residual = &call->inputs[FV_CONV_RESIDUAL];
    args->x = fv_rows_of(&call->inputs[FV_CONV_X]);
    args->out = fv_rows_of(call->output);
    args->bias = vector_of(&call->inputs[FV_CONV_BIAS]);
    args->slopes = vector_of(&call->inputs[FV_CONV_SLOPES]);
    args->overflow = step->overflow;
    args->gate = fv_gate_of(call->attrs->conv.activation);
    args->ramp = fv_ramp_of(call->attrs->conv.activation);
    args->down = g->y;
    args->across = g->x;
    args->group_outputs = fv_divisor_of(g->out_channels / g->groups);
    if (!residual->dtype) return;
    args->residual = fv_rows_of(residual);
    args->residual_channels = (int32_t)residual->shape.dims[3];
}

static fv_status run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const plan *p = step->state;
    fv_cores_args args = p->args;
    fv_cores_bind(call, step, &p->geometry, &args);
    fv_cuda_kernel kernel = p->family->launch(p->variant, &p->geometry, &args);
    if (!args.filter) {
        FV_TRY(fv_cores_arrange_filter(call, step, p->family->channel_padding, err));
        args.filter = step->scratch;
        kernel.starts_early = false; /* it reads the filter before it waits */
    }
    return fv_cuda_launch(step->queue, &kernel, &args, sizeof args, err);
}

static bool is_plain_vector(const fv_view *view)
{
    return !view->dtype || (view->dtype == FV_FLOAT32 && fv_view_is_dense(view));
}

bool fv_cores_can_end(const fv_call *call)
{
    return fv_conv_activates_on_cuda(call->attrs->conv.activation) &&
           is_plain_vector(&call->inputs[FV_CONV_BIAS]) &&
           is_plain_vector(&call->inputs[FV_CONV_SLOPES]);
}

static fv_status plan_in(const fv_cores_family *family, int variant, const fv_planner *planner,
                         const fv_call *call, fv_kernel *kernel, fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    if (call->attrs->conv.max_pool || !fv_cores_can_end(call) || !family->suits(variant, &g))
        return FV_OK;
    if (call->attrs->conv.depthwise_hwcm && !fv_view_is_dense(&call->inputs[FV_CONV_FILTER]))
        return FV_OK;
    plan *p = fv_region_alloc(planner->memory, 1, sizeof *p);
    if (!p) return fv_fail_memory(err);
    *p = (plan){family, variant, .geometry = g};
    FV_TRY(fv_cores_pack_filter(planner, call, family->channel_padding, &p->args, err));
    *kernel = (fv_kernel){.name = family->name(variant), .run = run, .state = p};
    if (!p->args.filter)
        kernel->scratch_bytes = sizeof(float) * (size_t)p->args.filter_rows * p->args.filter_pitch;
    return FV_OK;
}

fv_status fv_conv_plan_cuda_cores(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                  fv_error *err)
{
    const fv_conv_geometry g = fv_conv_geometry_of(call);
    const fv_cuda_info *card = fv_cuda_describe(planner->context->cuda);
    const int depthwise = fv_cores_depthwise.choose(&g, card);
    if (depthwise >= 0) return plan_in(&fv_cores_depthwise, depthwise, planner, call, kernel, err);
    return plan_in(&fv_cores_product, fv_cores_product.choose(&g, card), planner, call, kernel,
                   err);
}

int fv_cores_variant_count(void)
{
    return fv_cores_depthwise.variant_count + fv_cores_product.variant_count;
}

/* Turns `variant` into its number within the family. */
static const fv_cores_family *family_of(int *variant)
{
    if (*variant < fv_cores_depthwise.variant_count) return &fv_cores_depthwise;
    *variant -= fv_cores_depthwise.variant_count;
    return &fv_cores_product;
}

const char *fv_cores_variant_name(int variant)
{
    const fv_cores_family *family = family_of(&variant);
    return family->name(variant);
}

fv_status fv_cores_plan_variant(int variant, const fv_planner *planner, const fv_call *call,
                                fv_kernel *kernel, fv_error *err)
{
    const fv_cores_family *family = family_of(&variant);
    return plan_in(family, variant, planner, call, kernel, err);
}
