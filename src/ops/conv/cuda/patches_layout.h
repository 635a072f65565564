/* How one tile of conv_patches_sm90.cu cuts the picture into patches, and shared memory into
 * stages. */
#ifndef FV_OPS_CONV_CUDA_PATCHES_LAYOUT_H
#define FV_OPS_CONV_CUDA_PATCHES_LAYOUT_H

#include "ops/conv/cuda/tensor.h"

enum { FV_PATCH_SQUARE_SHIFT = 3, FV_PATCH_ROW_SHIFT = 6 }; /* of a patch's width */

typedef struct fv_patch_layout {
    fv_conv_geometry geometry; /* a plain 1x1 filter sees all the pixels as one row */
    int64_t width_shift, patches_down, patches_across, tile_patches, tiles;
    int64_t halo_height, halo_width, halo_spacing;
    int64_t halos, slabs; /* of a patch; a slab is one tap of one chunk */
    int64_t grid_width, grid_height;
    int64_t slices, halo_stages, filter_stages, stage_taps;
    bool keeps_filters;
    int64_t shared_bytes;
} fv_patch_layout;

/* Whether the filter is a plain 1x1, for which it does not matter where rows end. */
bool fv_patches_lie_in_a_row(const fv_conv_problem *problem);

/* False if the tile cannot serve the problem. */
bool fv_patches_lay_out(const fv_conv_problem *problem, const fv_conv_tile *tile,
                        fv_patch_layout *l);

#endif
