#include "ops/conv/amx/kernels.h"

#include "device/bf16.h"

extern const fv_amx_kernels fv_amx_kernels_avx512;

const fv_amx_kernels *fv_amx_kernels_for(const fv_planner *planner)
{
    if (planner->precision != FV_PRECISION_BF16) return NULL;
#ifdef FV_HAS_BF16
    if (fv_cpu_claim_bf16(planner->context->cpu_level) == FV_BF16_TILES)
        return &fv_amx_kernels_avx512;
#endif
    return NULL;
}
