/* The vector of device/simd.h, for files named *_avx512.c. */
#ifndef FV_DEVICE_SIMD_AVX512_H
#define FV_DEVICE_SIMD_AVX512_H

#include "device/simd.h"

#include <immintrin.h>

#define FV_SIMD_NAME(name) name##_avx512
#define FV_LANES 16
#define FV_VEC_REGISTERS 32

typedef __m512 fv_vec;

FV_INLINE fv_vec fv_vec_all(float x)
{
    return _mm512_set1_ps(x);
}

FV_INLINE fv_vec fv_vec_load(const float *from)
{
    return _mm512_loadu_ps(from);
}

FV_INLINE void fv_vec_store(float *to, fv_vec v)
{
    _mm512_storeu_ps(to, v);
}

FV_INLINE fv_vec fv_vec_load_some(const float *from, int count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

FV_INLINE void fv_vec_store_some(float *to, fv_vec v, int count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), v);
}

FV_INLINE fv_vec fv_vec_fma(fv_vec a, fv_vec b, fv_vec c)
{
    return _mm512_fmadd_ps(a, b, c);
}

FV_INLINE fv_vec fv_vec_max(fv_vec a, fv_vec b)
{
    return _mm512_max_ps(a, b);
}

FV_INLINE fv_vec fv_vec_min(fv_vec a, fv_vec b)
{
    return _mm512_min_ps(a, b);
}

FV_INLINE fv_vec fv_vec_if_less(fv_vec a, fv_vec b, fv_vec yes, fv_vec no)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), no, yes);
}

FV_INLINE fv_vec fv_vec_if_nan(fv_vec a, fv_vec yes, fv_vec no)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, a, _CMP_UNORD_Q), no, yes);
}

FV_INLINE fv_vec fv_vec_sqrt(fv_vec v)
{
    return _mm512_sqrt_ps(v);
}

FV_INLINE float fv_vec_sum(fv_vec v)
{
    return _mm512_reduce_add_ps(v);
}

/* Interleaving the first half of the rows with the second, once per bit of an index, transposes. */
FV_INLINE void fv_vec_transpose(fv_vec rows[FV_LANES])
{
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    FV_UNROLL
    for (int pass = 0; pass < 4; pass++) {
        fv_vec mixed[FV_LANES];
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            mixed[i] = _mm512_permutex2var_ps(rows[i / 2], i % 2 ? high : low, rows[i / 2 + 8]);
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++) rows[i] = mixed[i];
    }
}

#endif
