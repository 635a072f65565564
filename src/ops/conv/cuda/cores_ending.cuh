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

/* A pitch is no more than the elements of a tensor, so it fits 32 bits. */
FV_DEVICE int64_t fv_offset_in(const fv_rows &rows, uint32_t pixel, int channel)
{
    return uint64_t{pixel} * uint32_t(rows.pitch) + channel;
}

template <int N>
FV_DEVICE fv_floats<N> fv_activated(const fv_cores_args &args, fv_floats<N> sums,
                                    const fv_floats<N> &slopes)
{
    if (args.gate.kind) {
        fv_pass_gate<N>(args.gate, sums.v);
        return sums;
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        sums.v[i] = fv_climb({slopes.v[i], args.ramp.low, args.ramp.high}, sums.v[i]);
    return sums;
}

/* Adds the residual to sums that have their bias, and activates them. */
template <int N>
FV_DEVICE fv_floats<N> fv_ending(const fv_cores_args &args, int pixel, int channel,
                                 fv_floats<N> sums, const fv_floats<N> &slopes)
{
    if (channel < args.residual_channels) {
        const fv_floats<N> residual =
            fv_load_part<N>(args.residual, fv_offset_in(args.residual, pixel, channel),
                            args.residual_channels - channel);
#pragma unroll
        for (int i = 0; i < N; i++) sums.v[i] += residual.v[i];
    }
    return fv_activated(args, sums, slopes);
}

#endif
