#include "device/simd_avx512.h"

#include "image/grey_simd.h"
