#include "device/bf16.h"

fv_bf16_unit fv_cpu_claim_bf16(fv_cpu_level level)
{
#ifdef FV_HAS_BF16
    if (level != FV_CPU_AVX512 || !__builtin_cpu_supports("avx512bf16")) return FV_BF16_NONE;
    return __builtin_cpu_is("intel") ? FV_BF16_SLOW_DOTS : FV_BF16_DOTS;
#else
    (void)level;
    return FV_BF16_NONE;
#endif
}
