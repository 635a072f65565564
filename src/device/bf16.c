#include "device/bf16.h"

#include <sys/syscall.h>
#include <unistd.h>

fv_bf16_unit fv_cpu_claim_bf16(fv_cpu_level level)
{
#ifdef FV_HAS_BF16
    enum { REQUEST_STATE = 0x1023, TILE_DATA = 18 }; /* older headers lack their names */
    if (level != FV_CPU_AVX512 || !__builtin_cpu_supports("avx512bf16")) return FV_BF16_NONE;
    /* Refused without AMX, before Linux 5.16, and if some thread's signal stack is too small. */
    if (!syscall(SYS_arch_prctl, REQUEST_STATE, TILE_DATA)) return FV_BF16_TILES;
    return __builtin_cpu_is("intel") ? FV_BF16_SLOW_DOTS : FV_BF16_DOTS;
#else
    (void)level;
    return FV_BF16_NONE;
#endif
}
