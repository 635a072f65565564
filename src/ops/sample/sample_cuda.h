/* The argument of sample.cu's kernels. */
#ifndef FV_OPS_SAMPLE_SAMPLE_CUDA_H
#define FV_OPS_SAMPLE_SAMPLE_CUDA_H

#include "ops/cuda/operands.h"
#include "ops/sample/probe.h"

typedef struct fv_sample_args {
    fv_rows x, out;
    fv_sampler sampler;
    uint32_t count;
    fv_divisor packs;
    uint32_t *fault;
} fv_sample_args;

#endif
