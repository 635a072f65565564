/* The matrix product behind direct and Winograd convolution. A tile of sums stays in registers for
 * the whole depth; `a` is read where it lies, a number at a time, so activations are never packed.
 * Each sum is added up in the same order whichever tile it falls in. */
#ifndef FV_OPS_CONV_CPU_GEMM_SIMD_H
#define FV_OPS_CONV_CPU_GEMM_SIMD_H

#include "ops/conv/cpu/epilogue_simd.h"

enum { GEMM_MAX_ROWS = 8, CACHE_LINE = 64 };

#if FV_VEC_REGISTERS == 32
enum { GEMM_BEST_VECTORS = 4, GEMM_MAX_VECTORS = 4 };
#define GEMM_ROWS(vectors) ((vectors) == 4 ? 6 : 8)
#elif FV_LANES == 8
enum { GEMM_BEST_VECTORS = 2, GEMM_MAX_VECTORS = 3 };
#define GEMM_ROWS(vectors) ((vectors) == 1 ? 8 : 12 / (vectors))
#else /* without FMA, each product needs a register too */
enum { GEMM_BEST_VECTORS = 2, GEMM_MAX_VECTORS = 2 };
#define GEMM_ROWS(vectors) (8 / (vectors))
#endif

/* Spreads the fetching of fv_gemm.ahead evenly over the product. */
typedef struct prefetcher {
    uintptr_t at, step;
} prefetcher;

FV_INLINE void gemm_tile(const fv_gemm *gemm, int64_t row, prefetcher *ahead, int rows, int vectors)
{
    const int last_count = gemm->columns - (vectors - 1) * FV_LANES;
    fv_vec sums[FV_GEMM_MAX_VECTORS][GEMM_MAX_ROWS];
    FV_UNROLL
    for (int v = 0; v < vectors; v++) {
        const int count = v + 1 < vectors ? FV_LANES : last_count;
        const fv_vec bias = load_bias(&gemm->epilogue, v * FV_LANES, count);
        FV_UNROLL
        for (int r = 0; r < rows; r++) sums[v][r] = bias;
        add_residual(&gemm->epilogue, row, v * FV_LANES, count, sums[v], rows, rows);
    }

    const int64_t pitch = gemm->a_pitch;
    const float *a = gemm->a + row * pitch, *b = gemm->b;
    const float *const end = a + gemm->depth;
    do {
        fv_vec weights[FV_GEMM_MAX_VECTORS];
        FV_UNROLL
        for (int v = 0; v < vectors; v++) weights[v] = fv_vec_load(b + v * FV_LANES);
        FV_UNROLL
        for (int r = 0; r < rows; r++) {
            const fv_vec input = fv_vec_all(a[r * pitch]);
            FV_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[v][r] = fv_vec_fma(input, weights[v], sums[v][r]);
        }
        __builtin_prefetch((const void *)ahead->at, 0, 2);
        if (FV_LANES * vectors > 32)
            __builtin_prefetch((const void *)(ahead->at + CACHE_LINE), 0, 2);
        ahead->at += ahead->step;
        b += vectors * FV_LANES;
    } while (++a != end);

    float *c = gemm->c + row * gemm->c_pitch;
    FV_UNROLL
    for (int v = 0; v < vectors; v++) {
        const int count = v + 1 < vectors ? FV_LANES : last_count;
        apply_ramp(&gemm->epilogue, v * FV_LANES, count, sums[v], rows);
        store_pixels(c + v * FV_LANES, gemm->c_pitch, count, sums[v], rows, rows);
    }
}

FV_INLINE void gemm_panel(const fv_gemm *gemm, int vectors)
{
    const int rows = GEMM_ROWS(vectors);
    const int64_t steps = fv_ceil_div(gemm->rows, rows) * gemm->depth;
    const int64_t reach = FV_LANES * vectors > 32 ? 2 * CACHE_LINE : CACHE_LINE;
    prefetcher ahead = {(uintptr_t)gemm->b, 0};
    if (gemm->ahead_bytes)
        ahead = (prefetcher){(uintptr_t)gemm->ahead,
                             (uintptr_t)fv_min(fv_ceil_div(gemm->ahead_bytes, steps), reach)};
    int64_t row = 0;
    for (; row + rows <= gemm->rows; row += rows) gemm_tile(gemm, row, &ahead, rows, vectors);
    if (rows > 4 && row + 4 <= gemm->rows) {
        gemm_tile(gemm, row, &ahead, 4, vectors);
        row += 4;
    }
    if (row + 2 <= gemm->rows) {
        gemm_tile(gemm, row, &ahead, 2, vectors);
        row += 2;
    }
    if (row < gemm->rows) gemm_tile(gemm, row, &ahead, 1, vectors);
}

static void gemm_1(const fv_gemm *gemm)
{
    gemm_panel(gemm, 1);
}

static void gemm_2(const fv_gemm *gemm)
{
    gemm_panel(gemm, 2);
}

static void gemm_3(const fv_gemm *gemm)
{
    if (GEMM_MAX_VECTORS >= 3) gemm_panel(gemm, 3);
}

static void gemm_4(const fv_gemm *gemm)
{
    if (GEMM_MAX_VECTORS >= 4) gemm_panel(gemm, 4);
}

#endif
