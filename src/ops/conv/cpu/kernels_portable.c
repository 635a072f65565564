#include "device/simd_portable.h"

#include "ops/conv/cpu/kernels_simd.h"
