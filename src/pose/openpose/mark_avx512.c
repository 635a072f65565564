#include "device/simd_avx512.h"

#include "pose/openpose/mark_simd.h"
