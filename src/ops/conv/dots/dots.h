/* The matrix product of direct and Winograd convolution on AVX-512 BF16, which AMD's cores do twice
 * as fast as float32. It stands in for fv_conv_kernels.gemm, so the plans around it stay as they
 * are.
 *
 * `a` is float32, and is rounded as it is read. `b` is packed as *pairs*: each float's place holds
 * the bfloat16 of two rows, so a panel has half as many rows. */
#ifndef FV_OPS_CONV_DOTS_DOTS_H
#define FV_OPS_CONV_DOTS_DOTS_H

#include "ops/conv/conv.h"
#include "ops/conv/cpu/kernels.h"

typedef struct fv_dot_kernels {
    int lanes;
    void (*gemm[FV_GEMM_MAX_VECTORS + 1])(const fv_gemm *gemm); /* from 1 vector up */
    /* Makes one row of pairs from each row of `upper` and of `lower`. Columns are whole vectors. */
    void (*pair)(const fv_matrix *upper, const float *lower, float *to, int64_t pitch);
} fv_dot_kernels;

/* NULL unless the precision is bf16, and these would be faster than `kernels` at such a depth. */
const fv_dot_kernels *fv_dots_for(const fv_planner *planner, const fv_conv_kernels *kernels,
                                  int64_t depth);

/* The rows that a panel has for so much depth. */
static inline int64_t fv_panel_rows(const fv_dot_kernels *dots, int64_t depth)
{
    return dots ? (depth + 1) / 2 : depth;
}

static inline void fv_multiply_panel(const fv_conv_kernels *kernels, const fv_dot_kernels *dots,
                                     int vectors, const fv_gemm *gemm)
{
    (dots ? dots->gemm : kernels->gemm)[vectors](gemm);
}

/* Packs a direct convolution's panel, for the output channels that start at `filter`. */
void fv_dots_pack(const fv_dot_kernels *dots, const fv_conv_kernels *kernels,
                  const fv_conv_geometry *g, const float *filter, int channels, float *to);

#endif
