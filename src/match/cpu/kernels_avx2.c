#include "device/simd_avx2.h"

#include "match/cpu/kernels_simd.h"
