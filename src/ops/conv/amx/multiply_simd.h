/* A block times a panel. */
#ifndef FV_OPS_CONV_AMX_MULTIPLY_SIMD_H
#define FV_OPS_CONV_AMX_MULTIPLY_SIMD_H

#include "ops/conv/amx/round_simd.h"

enum { LINE = 64, SUMS_PITCH = FV_AMX_SIDE * sizeof(float) };

FV_INLINE uintptr_t fetch_lines(uintptr_t address, int64_t lines)
{
    for (; lines; lines--, address += LINE) fv_fetch_soon(address);
    return address;
}

/* Tiles 0 to 3 are the quarters of the sums, 4 and 5 the strips, and 6 and 7 the panel's halves. */
#define EACH_QUARTER(DO)                                                        \
    do {                                                                        \
        DO(0, b.sums, SUMS_PITCH);                                              \
        if (wide) DO(1, b.sums + FV_AMX_STRIP, SUMS_PITCH);                     \
        if (tall) DO(2, b.sums + HALF_STEP, SUMS_PITCH);                        \
        if (tall && wide) DO(3, b.sums + HALF_STEP + FV_AMX_STRIP, SUMS_PITCH); \
    } while (0)
#define CLEAR(tile, sums, pitch) FV_TILE_ZERO(tile)

FV_INLINE void multiply_quarters(const fv_amx_block *block, bool tall, bool wide)
{
    const fv_amx_block b = *block;
    const int64_t pitch = b.pitch * (int64_t)sizeof(uint16_t);
    const uint16_t *panel = b.panel;
    uintptr_t later = (uintptr_t)b.later;
    if (b.resumes)
        EACH_QUARTER(FV_TILE_LOAD);
    else
        EACH_QUARTER(CLEAR);
    for (int64_t chunk = 0; chunk < b.chunks; chunk++)
        for (int64_t tap = 0; tap < b.taps; tap++, panel += FV_AMX_SQUARE) {
            const int64_t offset = chunk * FV_AMX_SIDE + b.tap_offsets[tap];
            FV_TILE_LOAD(4, b.strips[0] + offset, pitch);
            FV_TILE_STREAM(6, panel, LINE);
            FV_TILE_DOT(0, 4, 6);
            if (wide) FV_TILE_STREAM(7, panel + HALF_STEP, LINE);
            if (wide) FV_TILE_DOT(1, 4, 7);
            if (tall) FV_TILE_LOAD(5, b.strips[1] + offset, pitch);
            if (tall) FV_TILE_DOT(2, 5, 6);
            if (tall && wide) FV_TILE_DOT(3, 5, 7);
            later = fetch_lines(later, b.later_lines);
        }
    EACH_QUARTER(FV_TILE_STORE);
}

#undef CLEAR
#undef EACH_QUARTER

static void multiply_block(const fv_amx_block *block)
{
    const bool tall = block->rows > FV_AMX_STRIP, wide = block->columns > FV_AMX_STRIP;
    if (tall && wide)
        multiply_quarters(block, true, true);
    else
        multiply_quarters(block, tall, wide);
}

#endif
