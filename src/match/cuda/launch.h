/* What the host and the matching kernels agree on. */
#ifndef FV_MATCH_CUDA_LAUNCH_H
#define FV_MATCH_CUDA_LAUNCH_H

#include "match/pass.h"

enum {
    FV_MATCH_THREADS = 128,
    FV_MATCH_ROWS_AT_ONCE = 4,
    FV_MATCH_TILE_ROWS = FV_MATCH_ROWS_AT_ONCE * FV_MATCH_THREADS,
    FV_MATCH_REGION_LANES = 16 /* threads for each ask */
};

typedef struct fv_match_launch {
    fv_pass pass;
    uint32_t block_asks; /* a power of two, up to FV_MATCH_THREADS */
} fv_match_launch;

#endif
