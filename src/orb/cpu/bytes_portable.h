/* A vector of FV_BYTES unsigned bytes, as wide as the fv_vec of device/simd_portable.h. */
#ifndef FV_ORB_CPU_BYTES_PORTABLE_H
#define FV_ORB_CPU_BYTES_PORTABLE_H

#include "device/simd_portable.h"

#include <stdbool.h>

#define FV_BYTES 16

typedef uint8_t fv_bytes __attribute__((vector_size(FV_BYTES)));
typedef uint64_t fv_bytes_halves __attribute__((vector_size(FV_BYTES)));

#define fv_bytes_all(value) ((fv_bytes){0} + (uint8_t)(value))

/* fv_bytes_excess is a - b, or 0 where b is larger. FV_FUSES says that fv_vec_fma rounds once. */
#if defined(__aarch64__)
#define FV_FUSES 1
#define fv_bytes_min vminq_u8
#define fv_bytes_max vmaxq_u8
#define fv_bytes_excess vqsubq_u8
#elif defined(__SSE2__)
#include <emmintrin.h>
#define fv_bytes_min(a, b) ((fv_bytes)_mm_min_epu8((__m128i)(a), (__m128i)(b)))
#define fv_bytes_max(a, b) ((fv_bytes)_mm_max_epu8((__m128i)(a), (__m128i)(b)))
#define fv_bytes_excess(a, b) ((fv_bytes)_mm_subs_epu8((__m128i)(a), (__m128i)(b)))
#else
FV_INLINE fv_bytes fv_bytes_excess(fv_bytes a, fv_bytes b)
{
    return (a - b) & (fv_bytes)(a > b);
}

FV_INLINE fv_bytes fv_bytes_min(fv_bytes a, fv_bytes b)
{
    return a - fv_bytes_excess(a, b);
}

FV_INLINE fv_bytes fv_bytes_max(fv_bytes a, fv_bytes b)
{
    return b + fv_bytes_excess(a, b);
}
#endif

FV_INLINE bool fv_bytes_any(fv_bytes v)
{
    return ((fv_bytes_halves)v)[0] | ((fv_bytes_halves)v)[1];
}

/* A bit for each byte that is not 0. The product adds up eight bytes in its highest one. */
FV_INLINE uint64_t fv_bytes_set(fv_bytes v)
{
    const fv_bytes bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const fv_bytes_halves set = (fv_bytes_halves)((fv_bytes)(v != 0) & bits);
    return (set[0] * 0x0101010101010101 >> 56) | (set[1] * 0x0101010101010101 >> 56) << 8;
}

/* Truncates. */
FV_INLINE void fv_vec_to_bytes(uint8_t *to, fv_vec v)
{
    const fv_bytes_halves words = (fv_bytes_halves) __builtin_convertvector(v, fv_vec_mask);
    const fv_bytes_halves pairs = words | words >> 24;
    const uint32_t bytes = (uint16_t)pairs[0] | (uint32_t)pairs[1] << 16;
    memcpy(to, &bytes, sizeof bytes);
}

#endif
