#include "device/simd_portable.h"

#include "match/cpu/kernels_simd.h"
