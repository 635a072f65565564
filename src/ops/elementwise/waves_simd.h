/* Sines and cosines of float32, as positional encodings have many. */
#ifndef FV_OPS_ELEMENTWISE_WAVES_SIMD_H
#define FV_OPS_ELEMENTWISE_WAVES_SIMD_H

#include "core/arith.h"
#include "ops/elementwise/elementwise_cpu.h"
#include "ops/elementwise/functions_simd.h"

#define NEAR_WAVES 4096.0f /* below it, multiples of the pieces of pi are exact */

/* Takes off the nearest multiple of pi, or for a cosine the nearest odd one of pi / 2. */
FV_INLINE fv_vec wave(fv_vec x, bool cosine)
{
    const float pi[] = {0x1.92p+1f, 0x1.fb4p-11f, 0x1.444p-23f, 0x1.68c234p-38f};
    const fv_vec rounder = fv_vec_all(0x1.8p23f), half = fv_vec_all(cosine ? 0.5f : 0);
    const fv_vec shifted = fv_vec_fma(x, fv_vec_all(0.318309886f), half) + rounder;
    const fv_vec turns = shifted - rounder - half;
    FV_UNROLL
    for (int i = 0; i < 4; i++) x = fv_vec_fma(turns, fv_vec_all(-pi[i]), x);
    const fv_vec square = x * x;
    fv_vec series = fv_vec_all(1); /* Taylor's, nested */
    FV_UNROLL
    for (int odd = 13; odd > 1; odd -= 2)
        series = fv_vec_fma(square * fv_vec_all(-1.0f / (float)(odd * (odd - 1))), series,
                            fv_vec_all(1));
    return (fv_vec)((fv_vec_bits)(x * series) ^ (fv_vec_bits)shifted << 31);
}

void FV_SIMD_NAME(fv_wave_sheet)(const void *work, const fv_sheet *sheet)
{
    const fv_call *call = ((const fv_elementwise_work *)work)->call;
    const bool cosine = call->attrs->unary.kind == FV_ACT_COS;
    const int64_t columns = sheet->columns.size;
    for (int64_t row = 0; row < sheet->rows.size; row++) {
        float *y = (float *)call->output->data + sheet->offsets[0] + row * sheet->rows.strides[0];
        const float *x =
            (const float *)call->inputs[0].data + sheet->offsets[1] + row * sheet->rows.strides[1];
        fv_vec farthest = fv_vec_all(0);
        for (int64_t i = 0; i < columns; i += FV_LANES) {
            const int count = (int)fv_min(FV_LANES, columns - i);
            const fv_vec angle = fv_vec_load_some(x + i, count);
            farthest = fv_vec_max(fv_vec_abs(angle), farthest);
            fv_vec_store_some(y + i, wave(angle, cosine), count);
        }
        if (fv_vec_sum(fv_vec_if_less(farthest, fv_vec_all(NEAR_WAVES), fv_vec_all(0), farthest)) ==
            0)
            continue;
        for (int64_t i = 0; i < columns; i++)
            if (fabsf(x[i]) >= NEAR_WAVES) y[i] = cosine ? cosf(x[i]) : sinf(x[i]);
    }
}

#endif
