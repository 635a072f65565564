/* The vector of device/simd.h, for files named *_avx2.c. */
#ifndef FV_DEVICE_SIMD_AVX2_H
#define FV_DEVICE_SIMD_AVX2_H

#include "device/simd.h"

#include <immintrin.h>

#define FV_SIMD_NAME(name) name##_avx2
#define FV_LANES 8
#define FV_VEC_REGISTERS 16

typedef __m256 fv_vec;

FV_INLINE fv_vec fv_vec_all(float x)
{
    return _mm256_set1_ps(x);
}

FV_INLINE fv_vec fv_vec_load(const float *from)
{
    return _mm256_loadu_ps(from);
}

FV_INLINE void fv_vec_store(float *to, fv_vec v)
{
    _mm256_storeu_ps(to, v);
}

FV_INLINE fv_vec fv_vec_load_some(const float *from, int count)
{
    if (count == FV_LANES) return fv_vec_load(from);
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(from, _mm256_cmpgt_epi32(_mm256_set1_epi32(count), lanes));
}

/* In pieces, as AMD's masked store takes dozens of cycles. */
FV_INLINE void fv_vec_store_some(float *to, fv_vec v, int count)
{
    if (count == FV_LANES) {
        fv_vec_store(to, v);
        return;
    }
    __m128 rest = _mm256_castps256_ps128(v);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(v, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1) _mm_store_ss(to + (count & 6), rest);
}

FV_INLINE fv_vec fv_vec_fma(fv_vec a, fv_vec b, fv_vec c)
{
    return _mm256_fmadd_ps(a, b, c);
}

FV_INLINE fv_vec fv_vec_max(fv_vec a, fv_vec b)
{
    return _mm256_max_ps(a, b);
}

FV_INLINE fv_vec fv_vec_min(fv_vec a, fv_vec b)
{
    return _mm256_min_ps(a, b);
}

FV_INLINE fv_vec fv_vec_if_less(fv_vec a, fv_vec b, fv_vec yes, fv_vec no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

FV_INLINE fv_vec fv_vec_if_nan(fv_vec a, fv_vec yes, fv_vec no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}

FV_INLINE fv_vec fv_vec_sqrt(fv_vec v)
{
    return _mm256_sqrt_ps(v);
}

FV_INLINE float fv_vec_sum(fv_vec v)
{
    const __m128 four = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

FV_INLINE void fv_vec_transpose(fv_vec rows[FV_LANES])
{
    fv_vec quads[FV_LANES];
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i += 4) {
        const fv_vec low02 = _mm256_unpacklo_ps(rows[i], rows[i + 2]);
        const fv_vec low13 = _mm256_unpacklo_ps(rows[i + 1], rows[i + 3]);
        const fv_vec high02 = _mm256_unpackhi_ps(rows[i], rows[i + 2]);
        const fv_vec high13 = _mm256_unpackhi_ps(rows[i + 1], rows[i + 3]);
        quads[i] = _mm256_unpacklo_ps(low02, low13);
        quads[i + 1] = _mm256_unpackhi_ps(low02, low13);
        quads[i + 2] = _mm256_unpacklo_ps(high02, high13);
        quads[i + 3] = _mm256_unpackhi_ps(high02, high13);
    }
    FV_UNROLL
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

#endif
