#include "device/simd_avx512.h"

#include "orb/cpu/bytes_x86.h"

#include "orb/cpu/kernels_simd.h"
