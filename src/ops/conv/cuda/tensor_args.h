/* What the host hands the tensor-core kernels. Both C and CUDA read this file.
 *
 * All three kernels take pixels as the rows of a matrix product and output channels as its columns.
 * Within each group of 32, the packed filters hold the channels in the order that leaves a thread
 * with the sums of 8 neighbouring ones, which it stores as 16 bytes with no exchange.
 *
 * Filters, except the stem's, are [chunk][tap][column][64 input channels] in float16. The eight
 * 16-byte pieces of each line are already swizzled (piece ^ column % 8) as shared memory wants
 * them, so any tile is one straight copy, and one packing serves every tile. */
#ifndef FV_OPS_CONV_CUDA_TENSOR_ARGS_H
#define FV_OPS_CONV_CUDA_TENSOR_ARGS_H

#include "device/cuda.h"
#include "ops/conv/cuda/gate.h"
#include "ops/cuda/operands.h"

enum {
    FV_CONV_GROUP = 32,       /* output channels that four threads finish together */
    FV_CONV_STEP = 16,        /* input channels of one matrix instruction */
    FV_CONV_CHUNK = 64,       /* input channels of one line */
    FV_CONV_LINE_BYTES = 128, /* one chunk of one pixel or one column */
    FV_CONV_PIECE_BYTES = 16,
    FV_CONV_MAX_COLUMNS = 128
};

/* All that happens to a sum on its way out. */
typedef struct fv_conv_ending {
    void *y;
    const void *residual;       /* float16 */
    const float *bias, *slopes; /* either may be NULL */
    uint32_t *overflow;
    int32_t channels, pitch;
    int32_t residual_channels, residual_pitch; /* 0 channels without a residual */
    int32_t coarse_width;                      /* the result's, if the residual has half of it */
    int32_t height, width;                     /* before pooling */
    fv_gate gate;
    fv_ramp ramp; /* if there is no gate */
    bool clips;   /* otherwise the slope applies */
    bool pools, is_float32;
} fv_conv_ending;

typedef struct fv_conv_axis {
    int32_t in, taps, stride, dilation, before;
} fv_conv_axis;

typedef struct fv_conv_source {
    const void *x, *filters;
    int32_t channels, pitch;
    int32_t columns;   /* of the packed filters */
    int32_t band_mask; /* a tile's first column and this give its first input channel */
    fv_conv_axis down, across;
} fv_conv_source;

enum { FV_GEMM_STAGES = 3, FV_GEMM_STAGES_BEFORE_AMPERE = 2 };

typedef struct fv_conv_gemm_args {
    fv_conv_source source;
    fv_conv_ending ending;
    int32_t pixels; /* of the whole batch, before pooling */
    int32_t column_tiles;
} fv_conv_gemm_args;

enum {
    FV_STEM_CHANNELS = 4,
    FV_STEM_STEP_TAPS = FV_CONV_STEP / FV_STEM_CHANNELS,
    FV_STEM_HEIGHT = 8, /* of a block's tile; a warp for each row */
    FV_STEM_WIDTH = 32,
    FV_STEM_COLUMNS = 64,
    FV_STEM_RESIDENT_BLOCKS = 2, /* on a multiprocessor */
    FV_STEM_MAX_TAPS = 256
};

/* The stem's filters are [group][step][half][lane][2 blocks of 8 columns][4 channels]: each lane's
 * own operands, as it takes tap 4 * step + lane % 4. A warp reads a half in one piece. */
typedef struct fv_conv_stem_args {
    fv_conv_source source;
    fv_conv_ending ending;
    fv_pixel_grid tiles;
    fv_divisor halo_width;
    int32_t halo_pixels;
    bool reads_float32;
} fv_conv_stem_args;

enum {
    FV_PATCH_PIXELS = 64,
    FV_PATCH_MAX_PATCHES = 4, /* of a tile */
    FV_PATCH_MAX_SLICES = 4,
    FV_PATCH_MAX_HALO_STAGES = 8,
    FV_PATCH_MAX_FILTER_STAGES = 24,
    FV_PATCH_LOADER_THREADS = 64
};

/* In a Hopper block's shared memory, after its halos and filters. The sums of its other slices
 * follow. */
typedef struct fv_patch_control {
    float bias[FV_CONV_MAX_COLUMNS], slopes[FV_CONV_MAX_COLUMNS];
    uint64_t halo_full[FV_PATCH_MAX_HALO_STAGES], halo_free[FV_PATCH_MAX_HALO_STAGES];
    uint64_t filter_full[FV_PATCH_MAX_FILTER_STAGES], filter_free[FV_PATCH_MAX_FILTER_STAGES];
    uint64_t slices_sent, padding;
} fv_patch_control;

typedef struct fv_conv_patch_args {
    fv_cuda_tensor_map halos; /* x as channels, width, height, batch; a box is one patch's halo */
    fv_conv_source source;
    fv_conv_ending ending;
    int32_t width_shift; /* a patch is 8x8 (3), or 64 pixels in a row (6) */
    int32_t patches_down, patches_across, batch;
    int32_t tile_patches, tiles;
    /* The taps that share a halo: all, or one. And how many halos that makes for each chunk. */
    int32_t halo_taps_down, halo_taps_across;
    fv_divisor halos_down, halos_across;
    int32_t halo_count; /* of a patch, in all its chunks */
    struct {
        int32_t whole, half; /* a last chunk may be half full */
    } slice_halos[FV_PATCH_MAX_SLICES];
    int32_t halo_bytes;
    int32_t halo_spacing; /* halo_bytes, rounded up to the swizzle's period */
    int32_t halo_stages, filter_stages, stage_taps;
    uint32_t filter_lap_mask; /* 1, or 0 where all the filters fit and are loaded once */
    /* Within a halo: from 8 pixels of a patch to the next 8, from a tap to the next, and from past
     * a row of taps to the next row. */
    int32_t group_bytes, next_tap_pieces, next_row_pieces;
    int32_t settled_halos; /* how many of a patch's first halos may be read without waiting */
} fv_conv_patch_args;

#endif
