/* The ways to convolve on the CPU, and what they share. Each declines what it cannot do. */
#ifndef FV_OPS_CONV_CPU_VARIANTS_H
#define FV_OPS_CONV_CPU_VARIANTS_H

#include "ops/conv/conv.h"
#include "ops/conv/cpu/upcoming.h"
#include "ops/conv/dots/dots.h"
#include "ops/cpu/plan.h"
#include "ops/weights.h"

fv_plan_fn fv_conv_plan_direct, fv_conv_plan_depthwise, fv_conv_plan_winograd;
fv_plan_fn fv_conv_plan_scaled;       /* for a chain that has FV_CHAIN_SCALES */
fv_plan_fn fv_conv_plan_direct_stage; /* of a chain, where each thread reads all of the filter */

bool fv_conv_winograd_pays(const fv_conv_geometry *geometry);

/* For products whose vectors run along so many channels. */
const fv_conv_kernels *fv_conv_kernels_for(const fv_planner *planner, int64_t channels);

/* For fv_packing: tells apart the ways in which one constant can be read as a filter. */
static inline int64_t fv_conv_filter_order(const fv_call *call)
{
    return call->attrs->conv.layout * 2 + call->attrs->conv.depthwise_hwcm;
}

/* What a variant's fv_packing.fill is given. It writes every byte, and may use `packed` itself. */
typedef struct fv_filter_work {
    const void *plan;
    const float *filter;
    float *packed;
} fv_filter_work;

/* Like fv_kernel_keep, and packs the filter. A constant one is then in *filter, which is part of
 * the state. For any other its data stays NULL, and a run finds it packed in place of its operand.
 */
fv_status fv_conv_keep(const fv_planner *planner, fv_kernel chosen, size_t state_bytes,
                       fv_packing packing, fv_filter *filter, fv_kernel *kernel, fv_error *err);

static inline const float *fv_conv_packed_filter(const fv_call *call, const fv_filter *filter)
{
    return filter->data ? filter->data : call->inputs[FV_CONV_FILTER].data;
}

/* Packs the taps of one input channel as rows, for the output channels that start at `from`. */
void fv_conv_pack_taps(const fv_conv_kernels *kernels, const fv_conv_geometry *g, const float *from,
                       int64_t channels, float *to, int64_t pitch);

/* The operands of a running call, as the kernels take them. */
fv_patches fv_conv_patches_of(const fv_call *call, const fv_conv_geometry *geometry);
fv_conv_output fv_conv_output_of(const fv_call *call);

/* As seen by a kernel whose first output is that pixel and channel. A pooled output only from pixel
 * 0. */
fv_conv_output fv_conv_output_from(const fv_conv_output *whole, int64_t pixel, int64_t channel);

/* Sends one pass of a product to `out`. Passes after the first add to what is there, and the last
 * applies the activation. */
void fv_gemm_aim(fv_gemm *gemm, const fv_conv_output *out, int columns, bool is_first,
                 bool is_last);

/* A direct or depthwise kernel as one stage of a chain: given the state from its planning, it
 * convolves one small image on the calling thread. */
typedef void fv_conv_stage_fn(const void *state, const fv_patches *in, const fv_conv_output *out,
                              float *scratch, int worker);
fv_conv_stage_fn fv_conv_stage_direct, fv_conv_stage_depthwise;

/* Likewise for at least a vector of the channels, from `first`, which starts a vector. */
void fv_conv_depthwise_slice(const void *state, int64_t first, const fv_patches *in,
                             const fv_conv_output *out);

static inline bool fv_conv_is_depthwise(const fv_conv_geometry *g)
{
    return g->groups == g->in_channels && g->groups == g->out_channels;
}

/* Output channels are multiplied in panels of equal width, but for the last. */
typedef struct fv_panels {
    int64_t count, width;
    int64_t channels, padded_channels;
    int rows; /* that the kernel for a full panel takes at a time */
} fv_panels;

fv_panels fv_panels_of(const fv_conv_kernels *kernels, int64_t channels);
fv_panels fv_panels_across(const fv_conv_kernels *kernels, int64_t channels, int64_t most_vectors);

typedef struct fv_panel {
    int64_t first;
    int channels, padded_channels, vectors;
} fv_panel;

static inline fv_panel fv_panel_at(const fv_conv_kernels *kernels, const fv_panels *panels,
                                   int64_t index)
{
    const int64_t first = index * panels->width;
    const int padded = (int)fv_min(panels->width, panels->padded_channels - first);
    return (fv_panel){first, (int)fv_min(padded, panels->channels - first), padded,
                      padded / kernels->lanes};
}

#endif
