/* From a block's sums to the result. */
#ifndef FV_OPS_CONV_AMX_FINISH_SIMD_H
#define FV_OPS_CONV_AMX_FINISH_SIMD_H

#include "ops/conv/amx/kernels.h"
#include "ops/conv/cpu/epilogue_simd.h"

enum { ACROSS = FV_AMX_SIDE / FV_LANES };

typedef struct finishing {
    channel_terms terms[ACROSS];
    fv_epilogue epilogue;
    int columns;
} finishing;

FV_INLINE int lanes_at(int columns, int vector)
{
    return (int)fv_clamp(columns - vector * FV_LANES, 0, FV_LANES);
}

FV_INLINE fv_vec ramped(const finishing *f, const float *row, int vector, int64_t pixel)
{
    fv_vec sum = fv_vec_load(row + vector * FV_LANES) + f->terms[vector].bias;
    add_residual(&f->epilogue, pixel, vector * FV_LANES, lanes_at(f->columns, vector), &sum, 1, 1);
    apply_ramp(&f->epilogue, f->terms[vector].slope, &sum, 1);
    return sum;
}

/* NaN if either is. */
FV_INLINE fv_vec larger(fv_vec a, fv_vec b)
{
    return fv_vec_if_nan(a, a, fv_vec_max(a, b));
}

FV_INLINE fv_vec pooled(const finishing *f, const float *row, int vector)
{
    const float *below = row + FV_AMX_STRIP * FV_AMX_SIDE;
    return larger(larger(ramped(f, row, vector, 0), ramped(f, row + FV_AMX_SIDE, vector, 0)),
                  larger(ramped(f, below, vector, 0), ramped(f, below + FV_AMX_SIDE, vector, 0)));
}

FV_INLINE void store_lanes(float *to, fv_vec value, int lanes)
{
    store_pixels(to, 0, lanes, &value, 1, 1);
}

/* Runs a statement for each `row` of the sums that has a `pixel`, and each vector `v` of it. */
#define EACH_VECTOR(rows, step, ...)                 \
    for (int i = 0; i < (rows); i += (step)) {       \
        const int64_t pixel = pixels[i];             \
        float *row = sums + i * FV_AMX_SIDE;         \
        if (pixel < 0) continue;                     \
        FV_UNROLL                                    \
        for (int v = 0; v < ACROSS; v++)             \
            if (v * FV_LANES < columns) __VA_ARGS__; \
    }
#define STORE(value) store_lanes(images + pixel * pitch + v * FV_LANES, value, lanes_at(columns, v))

FV_INLINE void finish_columns(const fv_amx_block *block, const int64_t *pixels,
                              const fv_conv_output *out, int columns)
{
    float *sums = block->sums, *images = out->images;
    const int64_t pitch = out->pitch;
    const int rows = block->rows;
    finishing f = {.epilogue = out->epilogue, .columns = columns};
    FV_UNROLL
    for (int v = 0; v < ACROSS; v++)
        if (v * FV_LANES < columns)
            f.terms[v] = load_terms(&f.epilogue, v * FV_LANES, lanes_at(columns, v));
    if (out->max_pool) {
        EACH_VECTOR(FV_AMX_STRIP, 2, STORE(pooled(&f, row, v)))
    } else if (!f.epilogue.function.kind) {
        EACH_VECTOR(rows, 1, STORE(ramped(&f, row, v, pixel)))
    } else {
        EACH_VECTOR(rows, 1, fv_vec_store(row + v * FV_LANES, ramped(&f, row, v, pixel)))
        apply_function(&out->epilogue, sums, FV_AMX_SIDE, rows, columns);
        EACH_VECTOR(rows, 1, STORE(fv_vec_load(row + v * FV_LANES)))
    }
}

#undef STORE
#undef EACH_VECTOR

static void finish_block(const fv_amx_block *block, const int64_t *pixels,
                         const fv_conv_output *out)
{
    if (block->columns == FV_AMX_SIDE)
        finish_columns(block, pixels, out, FV_AMX_SIDE);
    else
        finish_columns(block, pixels, out, block->columns);
}

#endif
