/* The inner loops of convolution, as one table for each CPU level. They know nothing of threads,
 * and touch no memory outside the rows and channels that they are given. */
#ifndef FV_OPS_CONV_CPU_KERNELS_H
#define FV_OPS_CONV_CPU_KERNELS_H

#include "device/simd.h"
#include "ops/cpu/tasks.h"
#include "ops/window.h"

/* What becomes of a sum: function(ramp(sum + bias + residual)). Any pointer may be NULL. A hard
 * swish is short enough to stand in for the ramp. */
typedef struct fv_epilogue {
    const float *bias, *slopes, *residual;
    int64_t residual_pitch, residual_channels;
    fv_ramp ramp;
    bool leaks, clips; /* whether the slope, and the limits, change anything */
    bool is_hard_swish;
    fv_activation function; /* any quick one; not with a pool */
} fv_epilogue;

/* c = epilogue(a * b), for one panel of columns. */
typedef struct fv_gemm {
    const float *a;
    const float *b; /* `depth` rows of `columns`, each padded to whole vectors */
    float *c;
    int64_t a_pitch, c_pitch, rows, depth;
    int columns;
    fv_epilogue epilogue;
    /* In place of `a`: each row in runs of `run_depth`. Run i of row r starts at
     * runs[i * rows + r]. Not for a single column. */
    const float *const *runs;
    int64_t run_depth;
    /* What the next product reads, to be fetched into the cache meanwhile. */
    const float *next_a, *next_b;
    int64_t next_b_floats;
    bool is_far; /* c and the residual are too large for the cache, so they are fetched too */
} fv_gemm;

typedef struct fv_matrix {
    const float *data;
    int64_t rows, columns, row_step, column_step;
} fv_matrix;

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

/* Transformed tiles: one matrix of tiles by channels for each point, padded to whole vectors. */
typedef struct fv_tile_matrices {
    float *data;
    int64_t tile_pitch, point_pitch;
} fv_tile_matrices;

/* Winograd's transforms for one size of square filter. Tiles are numbered in row-major order. */
typedef struct fv_winograd_kernels {
    int taps, tile; /* the sides of the filter, and of a tile's outputs */
    int points;     /* of a transformed tile */
    /* Reads one vector for each tap, and writes one for each point. */
    void (*filter)(const float *taps, float *points, int64_t point_pitch);
    /* Row 0 of the matrices is the first of `tiles`, and column 0 the first of `channels`. */
    void (*in)(const fv_patches *in, fv_span tiles, const fv_tile_matrices *to);
    void (*out)(const fv_patches *in, const fv_tile_matrices *from, fv_span tiles, fv_span channels,
                const fv_conv_output *out);
} fv_winograd_kernels;

enum { FV_WINOGRAD_FORMS = 3, FV_WINOGRAD_MAX_TAPS = 7 };
enum { FV_GEMM_MAX_VECTORS = 4 };

typedef struct fv_conv_kernels {
    int lanes;
    int best_vectors, max_vectors; /* across a panel */

    /* By the vectors across the panel: the kernel, and the rows it takes at a time. Entry 0 is for
     * a single column, which is not padded. */
    void (*gemm[FV_GEMM_MAX_VECTORS + 1])(const fv_gemm *gemm);
    int gemm_rows[FV_GEMM_MAX_VECTORS + 1];

    /* Writes rows that are `pitch` apart, each padded with zeros to whole vectors. */
    void (*pack)(const fv_matrix *matrix, float *to, int64_t pitch);

    /* Writes the taps in `filter_rows` of each pixel's patch as one packed row of a matrix, and
     * up to a vector past its end. */
    void (*gather)(const fv_patches *in, fv_span pixels, fv_span filter_rows, float *matrix);

    /* Likewise for a 1x1 window, with each channel times its factor for that image. */
    void (*scale)(const fv_patches *in, fv_span pixels, const float *factors, int64_t factor_pitch,
                  float *matrix);

    /* Output `rows`, counted through the batch. The filter is vectors of channels, by taps, by
     * lanes. Its last vector overlaps the one before, or is padded if there is none. */
    void (*depthwise)(const fv_patches *in, const float *filter, const fv_conv_output *out,
                      fv_span rows);

    fv_winograd_kernels winograd[FV_WINOGRAD_FORMS];
} fv_conv_kernels;

FV_SIMD_DECLARE(const fv_conv_kernels, fv_conv_kernels);

#endif
