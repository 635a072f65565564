/* The bfloat16 instructions of AVX-512 and AMX, for files named *_avx512.c. They are written as
 * assembly, which needs no compiler flag and says truly what memory a tile touches.
 *
 * An fv_vec here may hold a pair of bfloat16 in each lane. A tile is 16 rows of 64 bytes. */
#ifndef FV_DEVICE_BF16_X86_H
#define FV_DEVICE_BF16_X86_H

#include "device/simd_avx512.h"

/* All of `first` and then all of `second`, to nearest with ties to even. Subnormals become zero. */
FV_INLINE fv_vec fv_pairs_round(fv_vec first, fv_vec second)
{
    fv_vec pairs;
    __asm__("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs) : "vm"(first), "v"(second));
    return pairs;
}

/* Likewise, but each lane has that lane of both. */
FV_INLINE fv_vec fv_pairs_round_across(fv_vec first, fv_vec second)
{
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i order = _mm512_or_si512(_mm512_or_si512(lanes, _mm512_slli_epi32(lanes, 16)),
                                          _mm512_set1_epi32(16 << 16));
    return _mm512_castsi512_ps(
        _mm512_permutexvar_epi16(order, _mm512_castps_si512(fv_pairs_round(first, second))));
}

/* The first `count` values, 1 to 2 * FV_LANES. */
FV_INLINE void fv_pairs_store_some(uint16_t *to, fv_vec pairs, int count)
{
    _mm512_mask_storeu_epi16(to, ~0u >> (32 - count), _mm512_castps_si512(pairs));
}

/* Adds both products of each lane to its float. */
FV_INLINE fv_vec fv_pairs_dot(fv_vec a, fv_vec b, fv_vec sums)
{
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

/* A thread has tiles between these two. Giving them back keeps its context switches short. */
FV_INLINE void fv_tiles_take(void)
{
    static const struct {
        uint8_t palette, reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } shapes = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
}

FV_INLINE void fv_tiles_give_back(void)
{
    __asm__ volatile("tilerelease");
}

/* Tiles are named by a digit, 0 to 7, and pitches are in bytes. */
#define FV_TILE_AT(instruction, address, pitch) \
    __asm__ volatile(instruction " " : : "r"(address), "r"((int64_t)(pitch)) : "memory")
#define FV_TILE_LOAD(tile, from, pitch) FV_TILE_AT("tileloadd (%0,%1), %%tmm" #tile, from, pitch)
/* For what should not push other lines out of the first-level cache. */
#define FV_TILE_STREAM(tile, from, pitch) \
    FV_TILE_AT("tileloaddt1 (%0,%1), %%tmm" #tile, from, pitch)
#define FV_TILE_STORE(tile, to, pitch) FV_TILE_AT("tilestored %%tmm" #tile ", (%0,%1)", to, pitch)
#define FV_TILE_ZERO(tile) __asm__ volatile("tilezero %%tmm" #tile : :)
/* sums[m][n] += the dot of pair k in row m of `a` and pair n in row k of `b`, for each k. */
#define FV_TILE_DOT(sums, a, b) \
    __asm__ volatile("tdpbf16ps %%tmm" #b ", %%tmm" #a ", %%tmm" #sums : :)

#endif
