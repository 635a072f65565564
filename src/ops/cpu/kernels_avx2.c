#include "device/simd_avx2.h"

#include "ops/cpu/kernels_simd.h"
