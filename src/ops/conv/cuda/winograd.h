/* Winograd's F(4x4, 3x3) and F(2x2, 7x7) in float32 on CUDA cores. */
#ifndef FV_OPS_CONV_CUDA_WINOGRAD_H
#define FV_OPS_CONV_CUDA_WINOGRAD_H

#include "ops/conv/conv.h"
#include "ops/conv/cuda/winograd_args.h"

/* Whether it suits the call, and should be quicker than the direct sums. */
bool fv_winograd_pays_on_cuda(const fv_planner *planner, const fv_call *call);

/* Declines a call that it does not suit. `most_scratch_bytes` is kept to where a tile allows. */
fv_status fv_winograd_plan_cuda(const fv_planner *planner, const fv_call *call,
                                size_t most_scratch_bytes, fv_kernel *kernel, fv_error *err);

typedef struct fv_winograd_form {
    int32_t taps, tile, side;                /* side = tile + taps - 1 */
    double points[FV_WINOGRAD_MAX_SIDE - 1]; /* and infinity */
    const char *name, *input_kernel, *product_kernel;
} fv_winograd_form;

/* From pixels to points, and from their products to pixels. */
fv_winograd_matrix fv_winograd_input_matrix(const fv_winograd_form *form);
fv_winograd_matrix fv_winograd_product_matrix(const fv_winograd_form *form);

/* The filter at every point, as [input channel][point][output channel]. */
fv_status fv_winograd_pack_filter(const fv_planner *planner, const fv_call *call,
                                  const fv_winograd_form *form, const void **packed, fv_error *err);

#endif
