/* The table of one CPU level, whose vector header comes first. */
#include "ops/conv/cpu/depthwise_simd.h"
#include "ops/conv/cpu/gather_simd.h"
#include "ops/conv/cpu/gemm_simd.h"
#include "ops/conv/cpu/winograd_simd.h"

const fv_conv_kernels FV_SIMD_NAME(fv_conv_kernels) = {
    .lanes = FV_LANES,
    .best_vectors = GEMM_BEST_VECTORS,
    .max_vectors = GEMM_MAX_VECTORS,
    .gemm = {NULL, gemm_1, gemm_2, gemm_3, gemm_4},
    .gemm_rows = {0, GEMM_ROWS(1), GEMM_ROWS(2), GEMM_ROWS(3), GEMM_ROWS(4)},
    .gather = gather,
    .depthwise = depthwise,
    .winograd_filter = winograd_filter,
    .winograd_in = winograd_in,
    .winograd_out = winograd_out,
};
