#include "device/simd_portable.h"

#include "pose/openpose/mark_simd.h"
