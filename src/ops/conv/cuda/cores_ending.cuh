/* What follows the sums, in every kernel of cores_*.cu. */
#ifndef FV_OPS_CONV_CUDA_CORES_ENDING_CUH
#define FV_OPS_CONV_CUDA_CORES_ENDING_CUH

#include "ops/conv/cuda/cores_args.h"
#include "ops/cuda/packs.cuh"

FV_DEVICE float fv_bias_of(const fv_cores_args &args, int channel)
{
    return args.bias ? args.bias[channel] : 0.0f;
}

FV_DEVICE float fv_slope_of(const fv_cores_args &args, int channel)
{
    return args.slopes ? args.slopes[channel] : args.ramp.slope;
}

/* Adds the residual to sums that have their bias, activates them, and stores the first `count`. */
template <int N>
FV_DEVICE void fv_finish(const fv_cores_args &args, int pixel, int channel, int count,
                         fv_floats<N> sums, const fv_floats<N> &slopes)
{
    if (channel < args.residual_channels) {
        const fv_floats<N> residual = fv_load_part<N>(
            args.residual, pixel * args.residual.pitch + channel, args.residual_channels - channel);
#pragma unroll
        for (int i = 0; i < N; i++) sums.v[i] += residual.v[i];
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        sums.v[i] = fv_climb({slopes.v[i], args.ramp.low, args.ramp.high}, sums.v[i]);
    fv_store_part(args.out, pixel * args.out.pitch + channel, sums, count, args.overflow);
}

#endif
