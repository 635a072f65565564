#ifndef FV_OPS_GRADIENT_GRADIENT_CPU_H
#define FV_OPS_GRADIENT_GRADIENT_CPU_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/gradient/gradient.h"

enum { FV_GRADIENT_TILE_ROWS = 6 };

/* sums[row][column] gains x[origins[pixel] + offsets[row]] * dy[pixel][column], for each pixel. */
typedef struct fv_outer_products {
    const float *x, *dy;
    float *sums;
    const int64_t *origins, *offsets;
    int64_t pixels, rows, columns, dy_pitch, sums_pitch;
    bool depthwise; /* each column reads x that much further on */
} fv_outer_products;

typedef void fv_outer_products_fn(const fv_outer_products *block);
FV_SIMD_DECLARE(fv_outer_products_fn, fv_add_outer_products);

/* Writes those channels of one image of a pool's gradient. */
typedef void fv_unpool_fn(const fv_call *call, const fv_gradient_geometry *geometry, int64_t image,
                          fv_span channels);
FV_SIMD_DECLARE(fv_unpool_fn, fv_unpool);

#endif
