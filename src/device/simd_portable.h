/* The vector of device/simd.h in the compiler's own vector type: SSE2 on x86, NEON on Arm. */
#ifndef FV_DEVICE_SIMD_PORTABLE_H
#define FV_DEVICE_SIMD_PORTABLE_H

#include "device/simd.h"

#include <math.h>
#include <string.h>

#define FV_SIMD_NAME(name) name##_portable
#define FV_LANES 4

#ifdef __aarch64__
#include <arm_neon.h>
#define FV_VEC_REGISTERS 32
#else
#define FV_VEC_REGISTERS 16
#endif

typedef float fv_vec __attribute__((vector_size(16)));
typedef int32_t fv_vec_mask __attribute__((vector_size(16)));

FV_INLINE fv_vec fv_vec_all(float x)
{
    return (fv_vec){x, x, x, x};
}

FV_INLINE fv_vec fv_vec_load(const float *from)
{
    fv_vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

FV_INLINE void fv_vec_store(float *to, fv_vec v)
{
    memcpy(to, &v, sizeof v);
}

FV_INLINE fv_vec fv_vec_load_some(const float *from, int count)
{
    if (count == FV_LANES) return fv_vec_load(from);
    return (fv_vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

FV_INLINE void fv_vec_store_some(float *to, fv_vec v, int count)
{
    if (count == FV_LANES) {
        fv_vec_store(to, v);
        return;
    }
    if (count > 0) to[0] = v[0];
    if (count > 1) to[1] = v[1];
    if (count > 2) to[2] = v[2];
}

FV_INLINE fv_vec fv_vec_fma(fv_vec a, fv_vec b, fv_vec c)
{
#ifdef __aarch64__
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

FV_INLINE fv_vec fv_vec_blend(fv_vec_mask mask, fv_vec yes, fv_vec no)
{
    return (fv_vec)((mask & (fv_vec_mask)yes) | (~mask & (fv_vec_mask)no));
}

FV_INLINE fv_vec fv_vec_if_less(fv_vec a, fv_vec b, fv_vec yes, fv_vec no)
{
    return fv_vec_blend(a < b, yes, no);
}

FV_INLINE fv_vec fv_vec_if_nan(fv_vec a, fv_vec yes, fv_vec no)
{
    return fv_vec_blend(a <= fv_vec_all(INFINITY), no, yes);
}

FV_INLINE fv_vec fv_vec_max(fv_vec a, fv_vec b)
{
    return fv_vec_if_less(b, a, a, b);
}

FV_INLINE fv_vec fv_vec_min(fv_vec a, fv_vec b)
{
    return fv_vec_if_less(a, b, a, b);
}

FV_INLINE fv_vec fv_vec_sqrt(fv_vec v)
{
    return (fv_vec){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

FV_INLINE float fv_vec_sum(fv_vec v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

FV_INLINE void fv_vec_transpose(fv_vec rows[FV_LANES])
{
    const fv_vec a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i++) rows[i] = (fv_vec){a[i], b[i], c[i], d[i]};
}

#endif
