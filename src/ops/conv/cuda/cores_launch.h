/* What the host's files for cores_*.cu share. */
#ifndef FV_OPS_CONV_CUDA_CORES_LAUNCH_H
#define FV_OPS_CONV_CUDA_CORES_LAUNCH_H

#include "ops/conv/conv.h"
#include "ops/conv/cuda/cores_args.h"

/* A family of kernels. Its variants are numbered from 0. */
typedef struct fv_cores_family {
    int variant_count;
    int32_t channel_padding; /* of its filters */
    const char *(*name)(int variant);
    bool (*suits)(int variant, const fv_conv_geometry *geometry);
    /* The fastest that suits, or -1. */
    int (*choose)(const fv_conv_geometry *geometry, const fv_cuda_info *card);
    /* Completes `args`, in which all that the families share is set. */
    fv_cuda_kernel (*launch)(int variant, const fv_conv_geometry *geometry, fv_cores_args *args);
} fv_cores_family;

extern const fv_cores_family fv_cores_depthwise, fv_cores_product;

/* An estimate of the quickest product's time. */
double fv_cores_product_ns(const fv_conv_geometry *geometry, const fv_cuda_info *card);

/* Whether these kernels can add the call's bias, and activate as it asks. */
bool fv_cores_can_end(const fv_call *call);

/* Sets what follows from the call: all but the filter and the grid. */
void fv_cores_bind(const fv_call *call, const fv_step *step, const fv_conv_geometry *geometry,
                   fv_cores_args *args);

/* The filter as fv_cores_args describes it. Of a computed one it only sets the sizes. */
fv_status fv_cores_pack_filter(const fv_planner *planner, const fv_call *call, int32_t padding,
                               fv_cores_args *args, fv_error *err);

/* Packs a computed filter into the step's scratch memory. */
fv_status fv_cores_arrange_filter(const fv_call *call, const fv_step *step, int32_t padding,
                                  fv_error *err);

#endif
