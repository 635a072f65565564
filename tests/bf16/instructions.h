/* device/bf16_x86.h in plain C, as Intel's manual describes the instructions. */
#ifndef FV_TESTS_BF16_INSTRUCTIONS_H
#define FV_TESTS_BF16_INSTRUCTIONS_H

#include "device/simd_portable.h"

#include <stdbool.h>
#include <stdlib.h>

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

#endif
