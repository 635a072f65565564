#include "device/simd_avx2.h"

#include "flow/kernels_simd.h"
