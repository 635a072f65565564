/* float16 as storage: kernels convert it and compute in float32. */
#ifndef FV_STANDIN_CUDA_FP16_H
#define FV_STANDIN_CUDA_FP16_H

#include "core/half.h"

struct __half {
    uint16_t bits;
};
struct alignas(4) __half2 {
    __half x, y;
};
using half = __half;
using half2 = __half2;

/* clang-format off */
inline float __half2float(__half h) { return fv_half_to_float(h.bits); }
inline __half __float2half_rn(float f) { return {fv_half_from_float(f)}; }
inline __half __float2half(float f) { return __float2half_rn(f); }
inline float2 __half22float2(__half2 h) { return {__half2float(h.x), __half2float(h.y)}; }
inline __half2 __floats2half2_rn(float x, float y) { return {__float2half(x), __float2half(y)}; }
inline uint16_t __half_as_ushort(__half h) { return h.bits; }
inline __half __ushort_as_half(uint16_t bits) { return {bits}; }
/* clang-format on */

#endif
