#include "device/simd_portable.h"

#include "ops/cpu/kernels_simd.h"
