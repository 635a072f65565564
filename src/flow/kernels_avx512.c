#include "device/simd_avx512.h"

#include "flow/kernels_simd.h"
