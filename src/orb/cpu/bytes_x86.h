/* The vector of bytes_portable.h for AVX2 and AVX-512, after device/simd_*.h. */
#ifndef FV_ORB_CPU_BYTES_X86_H
#define FV_ORB_CPU_BYTES_X86_H

#include "device/simd.h"

#include <immintrin.h>
#include <stdbool.h>

/* An instruction by its intrinsic's name, at this level's width. */
#if FV_LANES == 16
#define FV_WIDE(name) _mm512_##name
typedef __m512i fv_bytes;
#else
#define FV_WIDE(name) _mm256_##name
typedef __m256i fv_bytes;
#endif

#define FV_BYTES (4 * FV_LANES)
#define FV_FUSES 1

#define fv_bytes_all(value) FV_WIDE(set1_epi8)((char)(value))
#define fv_bytes_min FV_WIDE(min_epu8)
#define fv_bytes_max FV_WIDE(max_epu8)
#define fv_bytes_excess FV_WIDE(subs_epu8)

FV_INLINE __m128i fv_load_16(const void *from)
{
    return _mm_loadu_si128(from);
}

#if FV_LANES == 16

FV_INLINE uint64_t fv_bytes_set(fv_bytes v)
{
    return _mm512_test_epi8_mask(v, v);
}

/* The 16 bytes at each of the offsets. */
FV_INLINE fv_bytes fv_bytes_windows(const uint8_t *from, const int32_t *offsets)
{
    fv_bytes v = _mm512_broadcast_i32x4(fv_load_16(from + offsets[0]));
    v = _mm512_mask_broadcast_i32x4(v, 0x00f0, fv_load_16(from + offsets[1]));
    v = _mm512_mask_broadcast_i32x4(v, 0x0f00, fv_load_16(from + offsets[2]));
    return _mm512_mask_broadcast_i32x4(v, 0xf000, fv_load_16(from + offsets[3]));
}

FV_INLINE fv_vec fv_vec_from_bytes(const uint8_t *from)
{
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(fv_load_16(from)));
}

FV_INLINE void fv_vec_to_bytes(uint8_t *to, fv_vec v)
{
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(_mm512_cvttps_epi32(v)));
}

#else

FV_INLINE uint64_t fv_bytes_set(fv_bytes v)
{
    return (uint32_t)~_mm256_movemask_epi8(_mm256_cmpeq_epi8(v, _mm256_setzero_si256()));
}

FV_INLINE fv_bytes fv_bytes_windows(const uint8_t *from, const int32_t *offsets)
{
    return _mm256_set_m128i(fv_load_16(from + offsets[1]), fv_load_16(from + offsets[0]));
}

FV_INLINE fv_vec fv_vec_from_bytes(const uint8_t *from)
{
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}

FV_INLINE void fv_vec_to_bytes(uint8_t *to, fv_vec v)
{
    const __m256i lows = _mm256_shuffle_epi8(_mm256_cvttps_epi32(v), _mm256_set1_epi32(0x0c080400));
    const __m256i both = _mm256_permutevar8x32_epi32(lows, _mm256_set1_epi64x(4LL << 32));
    _mm_storel_epi64((__m128i *)to, _mm256_castsi256_si128(both));
}

#endif

FV_INLINE bool fv_bytes_any(fv_bytes v)
{
    return fv_bytes_set(v) != 0;
}

#endif
