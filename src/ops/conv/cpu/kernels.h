/* The inner loops of convolution, as one table for each CPU level. They know nothing of threads,
 * and touch no memory outside the rows and channels that they are given. */
#ifndef FV_OPS_CONV_CPU_KERNELS_H
#define FV_OPS_CONV_CPU_KERNELS_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/window.h"

/* What becomes of a sum: ramp(sum + bias + residual). Any pointer may be NULL. */
typedef struct fv_epilogue {
    const float *bias, *slopes, *residual;
    int64_t residual_pitch, residual_channels;
    fv_ramp ramp;
    bool leaks, clips; /* whether the slope, and the limits, change anything */
} fv_epilogue;

/* c = epilogue(a * b), for one panel of columns. */
typedef struct fv_gemm {
    const float *a;
    const float *b; /* `depth` rows of `columns`, each padded to whole vectors */
    float *c;
    int64_t a_pitch, c_pitch, rows, depth;
    int columns;
    fv_epilogue epilogue;
    /* What the caller reads next, to be fetched into the cache meanwhile. */
    const void *ahead;
    int64_t ahead_bytes;
} fv_gemm;

/* A window that slides over a batch of images. Output pixels are numbered in row-major order. */
typedef struct fv_patches {
    const float *images;
    int64_t pitch;
    int32_t channels;
    fv_sweep y, x;
} fv_patches;

/* Where a kernel that reads patches puts its result. */
typedef struct fv_conv_output {
    float *images;
    int64_t pitch;
    bool max_pool;
    fv_epilogue epilogue;
} fv_conv_output;

/* A Winograd tile is 4x4 outputs, from 6x6 inputs. Tiles are numbered in row-major order. */
enum { FV_TILE = 4, FV_TILE_IN = 6, FV_TILE_POINTS = 36 };

/* Transformed tiles: one matrix of tiles by channels for each point, padded to whole vectors. */
typedef struct fv_tile_matrices {
    float *data;
    int64_t tile_pitch, point_pitch;
} fv_tile_matrices;

enum { FV_GEMM_MAX_VECTORS = 4 };

typedef struct fv_conv_kernels {
    int lanes;
    int best_vectors, max_vectors; /* across a panel */

    /* By the vectors across the panel, from 1: the kernel, and the rows it takes at a time. */
    void (*gemm[FV_GEMM_MAX_VECTORS + 1])(const fv_gemm *gemm);
    int gemm_rows[FV_GEMM_MAX_VECTORS + 1];

    /* Writes the taps in `filter_rows` of each pixel's patch as one packed row of a matrix, and
     * up to a vector past its end. */
    void (*gather)(const fv_patches *in, fv_span pixels, fv_span filter_rows, float *matrix);

    /* Output `rows`, counted through the batch. The filter is taps by channels. */
    void (*depthwise)(const fv_patches *in, const float *filter, const fv_conv_output *out,
                      fv_span rows);

    /* `taps` is 9 vectors; writes one vector for each point. */
    void (*winograd_filter)(const float *taps, float *points, int64_t point_pitch);
    /* Row 0 of the matrices is the first of `tiles`, and column 0 the first of `channels`. */
    void (*winograd_in)(const fv_patches *in, fv_span tiles, const fv_tile_matrices *to);
    void (*winograd_out)(const fv_patches *in, const fv_tile_matrices *from, fv_span tiles,
                         fv_span channels, const fv_conv_output *out);
} fv_conv_kernels;

FV_SIMD_DECLARE(const fv_conv_kernels, fv_conv_kernels);

#endif
