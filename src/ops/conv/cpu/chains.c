#include "ops/conv/cpu/chains.h"
#include "ops/conv/cpu/variants.h"

enum { MOST_OVERWORK = 2 }; /* still less than it costs to pass the wide tensors between cores */

bool fv_conv_chain_pays(const fv_planner *planner, const fv_call *chain)
{
    return fmin(fv_slices_overwork(planner, chain), fv_bands_overwork(planner, chain)) <
           MOST_OVERWORK;
}

fv_status fv_conv_chain_plan_cpu(const fv_planner *planner, const fv_call *call, fv_kernel *kernel,
                                 fv_error *err)
{
    if (call->inputs[FV_CHAIN_SCALES].dtype) return fv_conv_plan_scaled(planner, call, kernel, err);
    if (fv_slices_overwork(planner, call) <= fv_bands_overwork(planner, call))
        return fv_conv_plan_slices(planner, call, kernel, err);
    return fv_conv_plan_bands(planner, call, kernel, err);
}
