/* How a product's tile of sums starts and ends, whichever instructions multiply in between. */
#ifndef FV_OPS_CONV_CPU_TILE_SIMD_H
#define FV_OPS_CONV_CPU_TILE_SIMD_H

#include "ops/conv/cpu/epilogue_simd.h"

enum { GEMM_MAX_ROWS = 8 };

/* The rows of c and of the residual that a later tile is to work on. */
static __attribute__((noinline)) void fetch_outputs(const fv_gemm *gemm, int64_t first, int rows)
{
    const fv_epilogue *epilogue = &gemm->epilogue;
    const int64_t added = fv_min(gemm->columns, epilogue->residual_channels);
    for (int64_t row = first; row < fv_min(first + rows, gemm->rows); row++) {
        for (int64_t i = 0; i < gemm->columns; i += CACHE_LINE / sizeof(float))
            fv_fetch_soon((uintptr_t)(gemm->c + row * gemm->c_pitch + i));
        for (int64_t i = 0; i < added; i += CACHE_LINE / sizeof(float))
            fv_fetch_soon((uintptr_t)(epilogue->residual + row * epilogue->residual_pitch + i));
    }
}

/* Only the last vector may be partial. */
FV_INLINE int columns_in(const fv_gemm *gemm, int vector, int vectors)
{
    return vector + 1 < vectors ? FV_LANES : gemm->columns - vector * FV_LANES;
}

FV_INLINE void load_panel_terms(const fv_gemm *gemm, channel_terms *terms, int vectors)
{
    FV_UNROLL
    for (int v = 0; v < vectors; v++)
        terms[v] = load_terms(&gemm->epilogue, v * FV_LANES, columns_in(gemm, v, vectors));
}

FV_INLINE void start_tile(const fv_gemm *gemm, const channel_terms *terms, int64_t row,
                          fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    if (gemm->is_far) fetch_outputs(gemm, row + rows, rows);
    FV_UNROLL
    for (int v = 0; v < vectors; v++) {
        FV_UNROLL
        for (int r = 0; r < rows; r++) sums[v][r] = terms[v].bias;
        add_residual(&gemm->epilogue, row, v * FV_LANES, columns_in(gemm, v, vectors), sums[v],
                     rows, rows);
    }
}

FV_INLINE void finish_tile(const fv_gemm *gemm, const channel_terms *terms, int64_t row,
                           fv_vec sums[][GEMM_MAX_ROWS], int rows, int vectors)
{
    float *c = gemm->c + row * gemm->c_pitch;
    FV_UNROLL
    for (int v = 0; v < vectors; v++) {
        apply_ramp(&gemm->epilogue, terms[v].slope, sums[v], rows);
        store_pixels(c + v * FV_LANES, gemm->c_pitch, columns_in(gemm, v, vectors), sums[v], rows,
                     rows);
    }
    if (gemm->epilogue.function.kind)
        apply_function(&gemm->epilogue, c, gemm->c_pitch, rows, gemm->columns);
}

#endif
