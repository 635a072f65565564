/* device/bf16_x86.h in plain C, as Intel's manual describes the instructions. */
#ifndef FV_TESTS_BF16_INSTRUCTIONS_H
#define FV_TESTS_BF16_INSTRUCTIONS_H

#include "device/simd_portable.h"

#include <stdbool.h>
#include <stdlib.h>

/* Without unrolling, the kernels compile in a moment. */
#undef FV_INLINE
#undef FV_UNROLL
#define FV_INLINE static inline
#define FV_UNROLL

typedef uint32_t standin_words __attribute__((vector_size(sizeof(fv_vec))));

static inline uint16_t standin_round(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    if (isnan(x)) return (uint16_t)(bits >> 16 | 0x40);
    if (!(bits & 0x7f800000)) return bits >> 16 & 0x8000;
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline fv_vec fv_pairs_round(fv_vec first, fv_vec second)
{
    uint16_t values[2 * FV_LANES];
    for (int i = 0; i < FV_LANES; i++) {
        values[i] = standin_round(first[i]);
        values[FV_LANES + i] = standin_round(second[i]);
    }
    fv_vec pairs;
    memcpy(&pairs, values, sizeof pairs);
    return pairs;
}

static inline fv_vec fv_pairs_round_across(fv_vec first, fv_vec second)
{
    standin_words pairs = {0};
    for (int i = 0; i < FV_LANES; i++)
        pairs[i] = standin_round(first[i]) | (uint32_t)standin_round(second[i]) << 16;
    return (fv_vec)pairs;
}

static inline void fv_pairs_store_some(uint16_t *to, fv_vec pairs, int count)
{
    memcpy(to, &pairs, (size_t)count * sizeof *to);
}

static inline fv_vec fv_pairs_dot(fv_vec a, fv_vec b, fv_vec sums)
{
    const standin_words x = (standin_words)a, y = (standin_words)b;
    return sums + (fv_vec)(x & 0xffff0000) * (fv_vec)(y & 0xffff0000) +
           (fv_vec)(x << 16) * (fv_vec)(y << 16);
}

enum { STANDIN_ROWS = 16, STANDIN_VECTORS = 16 / FV_LANES };

static _Thread_local bool standin_has_tiles;
static _Thread_local fv_vec standin_tiles[8][STANDIN_ROWS][STANDIN_VECTORS];

static inline void fv_tiles_take(void)
{
    standin_has_tiles = true;
    memset(standin_tiles, 0, sizeof standin_tiles);
}

static inline void fv_tiles_give_back(void)
{
    standin_has_tiles = false;
}

/* Without its tiles, a real thread meets an illegal instruction. */
static inline fv_vec *standin_row(int tile, int row)
{
    if (!standin_has_tiles) abort();
    return standin_tiles[tile][row];
}

static inline void standin_load(int tile, const void *from, int64_t pitch)
{
    for (int row = 0; row < STANDIN_ROWS; row++)
        memcpy(standin_row(tile, row), (const char *)from + row * pitch, 64);
}

static inline void standin_store(int tile, void *to, int64_t pitch)
{
    for (int row = 0; row < STANDIN_ROWS; row++)
        memcpy((char *)to + row * pitch, standin_row(tile, row), 64);
}

/* It touches only the tiles, and a sanitizer's checks would take most of a test's time. */
__attribute__((no_sanitize("address", "undefined"))) static inline void standin_dot(int sums, int a,
                                                                                    int b)
{
    fv_vec(*tiles)[STANDIN_ROWS][STANDIN_VECTORS] = standin_tiles;
    for (int m = 0; m < STANDIN_ROWS; m++)
        for (int k = 0; k < STANDIN_ROWS; k++) {
            const fv_vec pair = fv_vec_all(tiles[a][m][k / FV_LANES][k % FV_LANES]);
            for (int n = 0; n < STANDIN_VECTORS; n++)
                tiles[sums][m][n] = fv_pairs_dot(pair, tiles[b][k][n], tiles[sums][m][n]);
        }
}

#define FV_TILE_LOAD standin_load
#define FV_TILE_STREAM standin_load
#define FV_TILE_STORE standin_store
#define FV_TILE_ZERO(tile) memset(standin_row(tile, 0), 0, sizeof standin_tiles[tile])
#define FV_TILE_DOT standin_dot

#endif
