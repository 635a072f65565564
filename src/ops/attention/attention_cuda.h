/* The argument of attention_cores.cu and attention_tensor.cu. Both C and CUDA read this file. */
#ifndef FV_OPS_ATTENTION_ATTENTION_CUDA_H
#define FV_OPS_ATTENTION_ATTENTION_CUDA_H

#include "ops/matmul/matmul_cuda.h"

enum { FV_ATTENTION_QUERIES = 64, FV_ATTENTION_TENSOR_THREADS = 128 }; /* of a block */
enum { FV_ATTENTION_SHARES = 4 }; /* of the keys, in a block of that many times fewer queries */

typedef struct fv_heads {
    fv_factor tokens; /* a row for each */
    int64_t item_step, head_step;
} fv_heads;

typedef struct fv_attention_args {
    fv_heads q, k, v, mask, y; /* the mask may have no data */
    uint32_t *overflow;
    int32_t queries, keys, depth, value_depth;
    fv_divisor value_tiles, query_tiles, heads;
    float scale;
    bool zeroes_masked_rows;
} fv_attention_args;

#endif
