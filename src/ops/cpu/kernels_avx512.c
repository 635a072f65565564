#include "device/simd_avx512.h"

#include "ops/cpu/kernels_simd.h"
