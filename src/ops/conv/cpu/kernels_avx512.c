#include "device/simd_avx512.h"

#include "ops/conv/cpu/kernels_simd.h"
