#include "device/simd_avx2.h"

#include "image/grey_simd.h"
