#include "device/simd_portable.h"

#include "flow/kernels_simd.h"
