/* One element of an array of any type. Both C and CUDA read this file. */
#ifndef FV_CORE_ELEMENT_H
#define FV_CORE_ELEMENT_H

#include <foveal/session.h>

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define FV_ELEMENT static __device__ __forceinline__
#define FV_WIDEN_HALF(bits) __half2float(__ushort_as_half(bits))
#define FV_NARROW_TO_HALF(value) __half_as_ushort(__float2half_rn(value))
#else
#include "core/half.h"
#define FV_ELEMENT static inline
#define FV_WIDEN_HALF fv_half_to_float
#define FV_NARROW_TO_HALF fv_half_from_float
#endif

FV_ELEMENT bool fv_element_is_real(fv_dtype dtype)
{
    return dtype == FV_FLOAT32 || dtype == FV_FLOAT16 || dtype == FV_FLOAT64;
}

/* Of an array that is not of floats. A uint64 keeps its bits. */
FV_ELEMENT int64_t fv_element_integer(const void *data, fv_dtype dtype, int64_t at)
{
    switch (dtype) {
    case FV_INT8: return ((const int8_t *)data)[at];
    case FV_UINT8: return ((const uint8_t *)data)[at];
    case FV_INT16: return ((const int16_t *)data)[at];
    case FV_UINT16: return ((const uint16_t *)data)[at];
    case FV_INT32: return ((const int32_t *)data)[at];
    case FV_UINT32: return ((const uint32_t *)data)[at];
    case FV_BOOL: return ((const uint8_t *)data)[at] != 0;
    default: return ((const int64_t *)data)[at];
    }
}

FV_ELEMENT double fv_element_real(const void *data, fv_dtype dtype, int64_t at)
{
    switch (dtype) {
    case FV_FLOAT32: return ((const float *)data)[at];
    case FV_FLOAT16: return FV_WIDEN_HALF(((const uint16_t *)data)[at]);
    case FV_FLOAT64: return ((const double *)data)[at];
    case FV_UINT64: return (double)((const uint64_t *)data)[at];
    default: return (double)fv_element_integer(data, dtype, at);
    }
}

/* Towards zero, saturating; NaN gives 0. */
FV_ELEMENT int64_t fv_truncated(double value)
{
    if (isnan(value)) return 0;
    if (value >= 0x1p63) return INT64_MAX;
    return value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

/* Into an array that is not of floats, wrapping round. */
FV_ELEMENT void fv_element_set_integer(void *data, fv_dtype dtype, int64_t at, int64_t value)
{
    switch (dtype) {
    case FV_BOOL: ((uint8_t *)data)[at] = value != 0; break;
    case FV_INT8:
    case FV_UINT8: ((uint8_t *)data)[at] = (uint8_t)value; break;
    case FV_INT16:
    case FV_UINT16: ((uint16_t *)data)[at] = (uint16_t)value; break;
    case FV_INT32:
    case FV_UINT32: ((uint32_t *)data)[at] = (uint32_t)value; break;
    default: ((int64_t *)data)[at] = value;
    }
}

FV_ELEMENT void fv_element_set_real(void *data, fv_dtype dtype, int64_t at, double value)
{
    if (dtype == FV_FLOAT32)
        ((float *)data)[at] = (float)value;
    else if (dtype == FV_FLOAT16)
        ((uint16_t *)data)[at] = FV_NARROW_TO_HALF((float)value);
    else if (dtype == FV_FLOAT64)
        ((double *)data)[at] = value;
    else if (dtype == FV_UINT64 && value >= 0x1p63)
        ((uint64_t *)data)[at] = value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    else
        fv_element_set_integer(data, dtype, at,
                               dtype == FV_BOOL ? value != 0 : fv_truncated(value));
}

#endif
