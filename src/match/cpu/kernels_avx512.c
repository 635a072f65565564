#include "device/simd_avx512.h"

#include "match/cpu/kernels_simd.h"
