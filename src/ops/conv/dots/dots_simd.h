/* The kernels of dots.h, for a file that has the instructions of device/bf16_x86.h. A tile of sums
 * stays in registers, while its rows of `a` are rounded a piece at a time. */
#ifndef FV_OPS_CONV_DOTS_DOTS_SIMD_H
#define FV_OPS_CONV_DOTS_DOTS_SIMD_H

#include "device/bf16_simd.h"
#include "ops/conv/cpu/tile_simd.h"
#include "ops/conv/dots/dots.h"

#include <stdalign.h>

enum { PIECE_PAIRS = 64 };

/* Spreads the fetching of fv_gemm.next_b, and of the next tile's rows, evenly over the product. */
typedef struct fetcher {
    uintptr_t at, step, row_step;
} fetcher;

/* A line more than a piece keeps the rows in different sets of the cache. */
typedef float rounded_rows[GEMM_MAX_ROWS][PIECE_PAIRS + 16];

FV_INLINE void round_piece(const float *a, int64_t pitch, int rows, int64_t depth, rounded_rows to)
{
    int64_t k = 0;
    for (; k + 2 * FV_LANES <= depth; k += 2 * FV_LANES) {
        FV_UNROLL
        for (int r = 0; r < rows; r++)
            fv_vec_store(&to[r][k / 2], fv_pairs_round(fv_vec_load(a + r * pitch + k),
                                                       fv_vec_load(a + r * pitch + k + FV_LANES)));
    }
    for (int r = 0; k < depth && r < rows; r++)
        fv_vec_store(&to[r][k / 2], fv_pairs_round_some(a + r * pitch + k, depth - k));
}

FV_INLINE void dot_step(const float *a, const float *b, fv_vec sums[][GEMM_MAX_ROWS], int rows,
                        int vectors)
{
    fv_vec weights[FV_GEMM_MAX_VECTORS];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) weights[v] = fv_vec_load(b + v * FV_LANES);
    FV_UNROLL
    for (int r = 0; r < rows; r++) {
        const fv_vec input = fv_vec_all(a[r * (PIECE_PAIRS + 16)]);
        FV_UNROLL
        for (int v = 0; v < vectors; v++) sums[v][r] = fv_pairs_dot(input, weights[v], sums[v][r]);
    }
}

FV_INLINE void dot_tile(const fv_gemm *gemm, const channel_terms *terms, int64_t row,
                        fetcher *ahead, int rows, int vectors)
{
    fv_vec sums[FV_GEMM_MAX_VECTORS][GEMM_MAX_ROWS] = {0};
    start_tile(gemm, terms, row, sums, rows, vectors);

    const int64_t pitch = gemm->a_pitch;
    const float *a = gemm->a + row * pitch, *b = gemm->b;
    uintptr_t next_rows = (uintptr_t)(row + rows < gemm->rows ? a + rows * pitch : gemm->next_a);
    alignas(CACHE_LINE) rounded_rows rounded;
    for (int64_t first = 0; first < gemm->depth; first += 2 * PIECE_PAIRS) {
        const int64_t depth = fv_min(gemm->depth - first, 2 * PIECE_PAIRS);
        round_piece(a + first, pitch, rows, depth, rounded);
        const float *pairs = (const float *)rounded, *const end = pairs + (depth + 1) / 2;
        for (; pairs != end; pairs++, b += vectors * FV_LANES) {
            FV_KEEP(pairs);
            dot_step(pairs, b, sums, rows, vectors);
            fv_fetch_soon(ahead->at);
            if (vectors > 1) fv_fetch_soon(ahead->at + CACHE_LINE);
            fv_fetch_soon(next_rows);
            ahead->at += ahead->step;
            next_rows += ahead->row_step;
        }
    }
    finish_tile(gemm, terms, row, sums, rows, vectors);
}

FV_INLINE void dot_panel(const fv_gemm *gemm, int vectors)
{
    const int rows = vectors == 4 ? 6 : 8;
    const int64_t turns = fv_max((gemm->depth + 1) / 2, 1);
    const int64_t steps = fv_ceil_div(gemm->rows, rows) * turns;
    const int64_t tile_bytes = rows * gemm->a_pitch * (int64_t)sizeof(float);
    fetcher ahead = {
        (uintptr_t)gemm->next_b,
        (uintptr_t)fv_min(fv_ceil_div(gemm->next_b_floats * (int64_t)sizeof(float), steps),
                          fv_min(vectors, 2) * CACHE_LINE),
        (uintptr_t)fv_min(fv_ceil_div(tile_bytes, turns), CACHE_LINE)};
    channel_terms terms[FV_GEMM_MAX_VECTORS];
    load_panel_terms(gemm, terms, vectors);
    /* Tiles of 4 rows are nearly as quick as whole ones, and shorter ones are not. */
    const int64_t fours = gemm->rows % rows == 2 && rows == 6 && gemm->rows > 2 ? 8 : 0;
    int64_t row = 0;
    for (; row + rows + fours <= gemm->rows; row += rows)
        dot_tile(gemm, terms, row, &ahead, rows, vectors);
    for (; row + 4 <= gemm->rows; row += 4) dot_tile(gemm, terms, row, &ahead, 4, vectors);
    if (row + 2 <= gemm->rows) {
        dot_tile(gemm, terms, row, &ahead, 2, vectors);
        row += 2;
    }
    if (row < gemm->rows) dot_tile(gemm, terms, row, &ahead, 1, vectors);
}

#define DOT_PANEL(vectors)                          \
    static void dots_##vectors(const fv_gemm *gemm) \
    {                                               \
        dot_panel(gemm, vectors);                   \
    }
DOT_PANEL(1)
DOT_PANEL(2)
DOT_PANEL(3)
DOT_PANEL(4)
#undef DOT_PANEL

static void pair_rows(const fv_matrix *upper, const float *lower, float *to, int64_t pitch)
{
    for (int64_t row = 0; row < upper->rows; row++)
        for (int64_t i = 0; i < upper->columns; i += FV_LANES) {
            const int64_t at = row * upper->row_step + i;
            fv_vec_store(to + row * pitch + i, fv_pairs_round_across(fv_vec_load(upper->data + at),
                                                                     fv_vec_load(lower + at)));
        }
}

const fv_dot_kernels FV_SIMD_NAME(fv_dot_kernels) = {
    FV_LANES, {NULL, dots_1, dots_2, dots_3, dots_4}, pair_rows};

#endif
