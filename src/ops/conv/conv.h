#ifndef FV_OPS_CONV_CONV_H
#define FV_OPS_CONV_CONV_H

#include "ops/op.h"
#include "ops/window.h"

typedef struct fv_conv_geometry {
    int32_t batch, groups;
    int32_t in_channels, out_channels; /* of all groups together */
    fv_sweep y, x;                     /* `out` is the size before a fused pool */
    /* Weight (o, ky, kx, i) is at the sum of each index times its stride; i is within the group.
     * They honour the filter's pitch, except for a depthwise_hwcm one. */
    struct {
        int64_t o, y, x, i;
    } filter_strides;
} fv_conv_geometry;

/* Room for a convolution that stands for another operator, or for a part of one. */
typedef struct fv_conv_call {
    fv_call call;
    fv_attrs attrs;
    fv_view inputs[FV_CONV_OPERANDS], output;
} fv_conv_call;

fv_conv_geometry fv_conv_geometry_of(const fv_call *call);

/* The axis of the filter along which output channels are next to each other: 0 or 3. */
int fv_conv_output_axis(const fv_conv_attrs *attrs);

/* Multiply-adds. */
double fv_conv_work(const fv_conv_geometry *geometry);

/* Whether the result may be written over the residual. Every kernel for a dense 1x1 filter reads an
 * element of that only before it writes the same one of the result. */
bool fv_conv_may_replace_residual(const fv_call *call);

/* Whether the residual has half the height and width, and each of its pixels serves four. */
bool fv_conv_has_coarse_residual(const fv_call *call);

extern const fv_op fv_op_conv;
fv_plan_fn fv_conv_plan_cpu;
fv_plan_fn fv_conv_plan_cuda;

/* Whether the kernel for `call` can also do attrs.max_pool, and gains by it. The call is as it
 * stands before: no pool, even output sides, and types and pitches not yet chosen. */
typedef bool fv_conv_pools_fn(const fv_planner *planner, const fv_call *call);
fv_conv_pools_fn fv_conv_pools_on_cpu;
fv_conv_pools_fn fv_conv_pools_on_cuda;

/* Likewise for a coarse residual, which the tensor cores' kernels alone take. */
bool fv_conv_takes_coarse_residual_on_cuda(const fv_planner *planner, const fv_call *call);

/* Ramps, sigmoid and swish, hard or not, and both forms of GELU. */
bool fv_conv_activates_on_cuda(fv_activation activation);

#endif
