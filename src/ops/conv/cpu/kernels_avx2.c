#include "device/simd_avx2.h"

#include "ops/conv/cpu/kernels_simd.h"
