/* The arguments of matmul.cu. Both C and CUDA read this file. */
#ifndef FV_OPS_MATMUL_MATMUL_CUDA_H
#define FV_OPS_MATMUL_MATMUL_CUDA_H

#include "ops/conv/cuda/gate.h"
#include "ops/cuda/operands.h"

enum { FV_TILE_LINES = 64, FV_TILE_DEPTH = 32 };

/* One side of a product. Its lines are the left one's rows, or the right one's columns. */
typedef struct fv_factor {
    fv_rows rows; /* `aligned` holds at the start of every matrix */
    bool lines_are_rows;
} fv_factor;

typedef struct fv_matmul_args {
    fv_factor a, b;
    fv_rows y, residual, bias; /* no data: left out */
    uint32_t *overflow;
    fv_gate gate;
    fv_ramp ramp;
    int32_t rows, depth, columns;
    fv_divisor column_tiles, row_tiles;
    fv_walk products; /* where a, b and y start; the residual's rows follow each other */
} fv_matmul_args;

#endif
