#include "device/simd_avx2.h"

#include "pose/openpose/mark_simd.h"
