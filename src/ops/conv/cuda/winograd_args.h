/* The argument of the kernels in cores_winograd.cu. Both C and CUDA read this file. */
#ifndef FV_OPS_CONV_CUDA_WINOGRAD_ARGS_H
#define FV_OPS_CONV_CUDA_WINOGRAD_ARGS_H

#include "ops/conv/cuda/cores_args.h"

enum { FV_WINOGRAD_MAX_SIDE = 8, FV_WINOGRAD_THREADS = 128 };

/* Takes a column of a tile, or a row, to another. Each kernel reads the corner that it needs. */
typedef struct fv_winograd_matrix {
    float at[FV_WINOGRAD_MAX_SIDE][FV_WINOGRAD_MAX_SIDE];
} fv_winograd_matrix;

typedef struct fv_winograd_args {
    fv_cores_args layer; /* its grid counts a tile as a pixel, and a channel as a pack */
    float *points;       /* [tile of this pass][point][channel] */
    uint32_t first;      /* of the grid's threads in this pass, which has layer.grid.count */
    bool pools;
    fv_winograd_matrix matrix;
} fv_winograd_args;

#endif
