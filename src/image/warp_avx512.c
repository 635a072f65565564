#include "device/simd_avx512.h"

#include "image/warp_simd.h"

FV_INLINE words at_most(words lanes, int32_t high)
{
    return (words)_mm512_min_epi32((__m512i)lanes, _mm512_set1_epi32(high));
}

FV_INLINE words clamp_from_zero(words lanes, int32_t high)
{
    return at_most((words)_mm512_max_epi32((__m512i)lanes, _mm512_setzero_si512()), high);
}

FV_INLINE words shift_each_right(words lanes, words bits)
{
    return (words)_mm512_srlv_epi32((__m512i)lanes, (__m512i)bits);
}

FV_INLINE words load_words(const uint8_t *base, words offsets)
{
    return (words)_mm512_i32gather_epi32((__m512i)offsets, base, 1);
}

FV_INLINE __m256i eight_terms(double per_column, int32_t x)
{
    const __m512d columns = _mm512_set1_pd(x) + _mm512_setr_pd(0, 1, 2, 3, 4, 5, 6, 7);
    const __m512d scaled = columns * _mm512_set1_pd(per_column) * _mm512_set1_pd(1024);
    const __m512d above = _mm512_max_pd(scaled, _mm512_set1_pd(-FV_WARP_TERM_LIMIT));
    return _mm512_cvtpd_epi32(_mm512_min_pd(above, _mm512_set1_pd(FV_WARP_TERM_LIMIT)));
}

FV_INLINE words column_terms(double per_column, int32_t x)
{
    const __m512i low = _mm512_castsi256_si512(eight_terms(per_column, x));
    return (words)_mm512_inserti64x4(low, eight_terms(per_column, x + 8), 1);
}

FV_INLINE void store_interleaved(fv_vec a, fv_vec b, fv_vec c, float *out)
{
    /* Each value moves to the lane that it has in one of the three vectors that are stored. */
    const __m512i order = _mm512_setr_epi32(0, 11, 6, 1, 12, 7, 2, 13, 8, 3, 14, 9, 4, 15, 10, 5);
    a = _mm512_permutexvar_ps(order, a);
    b = _mm512_permutexvar_ps(_mm512_alignr_epi32(order, order, 15), b);
    c = _mm512_permutexvar_ps(_mm512_alignr_epi32(order, order, 14), c);
    _mm512_storeu_ps(out, _mm512_mask_blend_ps(0x4924, _mm512_mask_blend_ps(0x2492, a, b), c));
    _mm512_storeu_ps(out + 16, _mm512_mask_blend_ps(0x2492, _mm512_mask_blend_ps(0x9249, a, b), c));
    _mm512_storeu_ps(out + 32, _mm512_mask_blend_ps(0x9249, _mm512_mask_blend_ps(0x4924, a, b), c));
}
