#include "device/simd_avx512.h"

#ifdef FV_HAS_BF16
#include "device/bf16_x86.h"

#include "ops/conv/amx/kernels_simd.h"
#endif
