/* Packing a filter: once if it is a constant, and otherwise before each run. */
#include "ops/conv/cpu/variants.h"

#include <string.h>

typedef struct repacking {
    fv_kernel kernel;
    fv_packing packing;
} repacking;

void fv_conv_pack_taps(const fv_conv_kernels *kernels, const fv_conv_geometry *g, const float *from,
                       int64_t channels, float *to, int64_t pitch)
{
    const int64_t together = g->filter_strides.y == g->x.taps * g->filter_strides.x ? g->y.taps : 1;
    for (int64_t y = 0; y < g->y.taps; y += together)
        kernels->pack(&(fv_matrix){from + y * g->filter_strides.y, together * g->x.taps, channels,
                                   g->filter_strides.x, g->filter_strides.o},
                      to + y * g->x.taps * pitch, pitch);
}

/* The filter goes at the end of the scratch memory. */
static fv_status pack_and_run(const fv_call *call, const fv_step *step, fv_error *err)
{
    const repacking *plan = step->state;
    fv_step own = *step;
    own.state = plan->kernel.state;
    own.scratch_bytes = (step->scratch_bytes - plan->packing.bytes) / 64 * 64;
    fv_view inputs[FV_CONV_OPERANDS];
    memcpy(inputs, call->inputs, sizeof inputs);
    const fv_filter_work work = {own.state, inputs[FV_CONV_FILTER].data, NULL};
    inputs[FV_CONV_FILTER].data = (char *)step->scratch + own.scratch_bytes;
    plan->packing.fill(inputs[FV_CONV_FILTER].data, &work, step->threads);
    return plan->kernel.run(
        &(fv_call){call->op, call->attrs, inputs, call->input_count, call->output}, &own, err);
}

fv_status fv_conv_keep(const fv_planner *planner, fv_kernel chosen, size_t state_bytes,
                       fv_packing packing, fv_filter *filter, fv_kernel *kernel, fv_error *err)
{
    if (packing.source->constant) {
        const fv_filter_work work = {chosen.state, packing.source->data, NULL};
        const void *packed;
        packing.work = &work;
        FV_TRY(fv_pack(planner, &packing, &packed, err));
        filter->data = packed;
        filter->floats = (int64_t)(packing.bytes / sizeof(float));
        FV_TRY(fv_kernel_keep(planner, chosen, state_bytes, kernel, err));
        fv_filter **last = &planner->plan_weights->last_filter;
        fv_filter *kept =
            (fv_filter *)((char *)kernel->state + ((char *)filter - (char *)chosen.state));
        if (*last) (*last)->next = kept;
        *last = kept;
        return FV_OK;
    }
    repacking plan = {.packing = packing};
    plan.packing.bytes = (size_t)fv_round_up((int64_t)packing.bytes, 64);
    FV_TRY(fv_kernel_keep(planner, chosen, state_bytes, &plan.kernel, err));
    const fv_kernel both = {chosen.name, pack_and_run, &plan,
                            chosen.scratch_bytes + plan.packing.bytes};
    return fv_kernel_keep(planner, both, sizeof plan, kernel, err);
}
