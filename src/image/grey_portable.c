#include "device/simd_portable.h"

#include "image/grey_simd.h"
