/* The table of one CPU level, whose vector header comes first. */
#include "ops/conv/cpu/depthwise_simd.h"
#include "ops/conv/cpu/gather_simd.h"
#include "ops/conv/cpu/gemm_simd.h"
#include "ops/conv/cpu/pack_simd.h"
#include "ops/conv/cpu/winograd_simd.h"

const fv_conv_kernels FV_SIMD_NAME(fv_conv_kernels) = {
    .lanes = FV_LANES,
    .best_vectors = GEMM_BEST_VECTORS,
    .max_vectors = GEMM_MAX_VECTORS,
    .gemm = {gemm_column, gemm_1, gemm_2, gemm_3, gemm_4},
    .gemm_rows = {COLUMN_ROWS, GEMM_ROWS(1), GEMM_ROWS(2), GEMM_ROWS(3), GEMM_ROWS(4)},
    .pack = pack,
    .gather = gather,
    .scale = scale,
    .depthwise = depthwise,
    .winograd = {{3, 4, 36, filter_3x3, in_3x3, out_3x3},
                 {3, 2, 16, filter_small, in_small, out_small},
                 {7, 2, 64, filter_7x7, in_7x7, out_7x7}},
};
