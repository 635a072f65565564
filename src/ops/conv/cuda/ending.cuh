/* The start and the end of a convolution's sums, for every tensor-core kernel.
 *
 * The unit is 16 pixels by 32 channels, held by one warp. Lane l has the pixels l / 4 ("upper") and
 * l / 4 + 8 ("lower"), and for each the 8 channels from l % 4 * 8. A pooling kernel makes the 16
 * pixels two image rows of 8, so that a window lies in two lanes. */
#ifndef FV_OPS_CONV_CUDA_ENDING_CUH
#define FV_OPS_CONV_CUDA_ENDING_CUH

#include "device/kernel.cuh"
#include "ops/conv/cuda/tensor_args.h"

enum { UNIT_SUMS = 16, LANE_CHANNELS = 8, NO_PIXEL = -1 };

/* Indices over the whole batch, or NO_PIXEL. */
struct lane_pixels {
    int upper, lower;
    int pooled; /* set where this lane stores the window's maximum */
};

/* Where the matrix instructions keep the sum of a lane's channel `c`. */
__device__ __forceinline__ constexpr int sum_index(int is_lower, int c)
{
    return c / 2 * 4 + is_lower * 2 + c % 2;
}

__device__ __forceinline__ uint32_t pack_halves(float low, float high)
{
#if __CUDA_ARCH__ >= 800
    uint32_t pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return __half_as_ushort(__float2half_rn(low)) |
           (uint32_t)__half_as_ushort(__float2half_rn(high)) << 16;
#endif
}

__device__ __forceinline__ float unpack_half(uint32_t pair, int which)
{
    return __half2float(__ushort_as_half((unsigned short)(pair >> 16 * which)));
}

__device__ __forceinline__ float max_or_nan(float a, float b)
{
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return fv_combine(FV_MAXIMUM, a, b);
#endif
}

__device__ __forceinline__ float min_or_nan(float a, float b)
{
#if __CUDA_ARCH__ >= 800
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return fv_combine(FV_MINIMUM, a, b);
#endif
}

/* The first `count` of 8 float16 values, and zeros for the rest. */
__device__ __forceinline__ uint4 load_halves(const uint16_t *from, int count)
{
    if (count >= 8) return *(const uint4 *)from;
    uint32_t pairs[4] = {};
#pragma unroll
    for (int i = 0; i < 7; i++)
        if (i < count) pairs[i / 2] |= (uint32_t)from[i] << i % 2 * 16;
    return make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
}

/* Copies a tile's constants to shared memory, by `threads` threads; a barrier must follow. */
__device__ __forceinline__ void stage_constants(const fv_conv_ending &ending, int first_channel,
                                                int count, int threads, float *bias, float *slopes)
{
    for (int i = threadIdx.x; i < count; i += threads) {
        const int channel = first_channel + i;
        const bool exists = channel < ending.channels;
        bias[i] = exists && ending.bias ? ending.bias[channel] : 0.0f;
        slopes[i] = exists && ending.slopes ? ending.slopes[channel] : ending.ramp.slope;
    }
}

__device__ __forceinline__ void add_residual(const fv_conv_ending &ending, float *sums,
                                             int is_lower, int pixel, int channel)
{
    if (pixel == NO_PIXEL) return;
    const uint16_t *row =
        (const uint16_t *)ending.residual + (int64_t)pixel * ending.residual_pitch;
    const uint4 loaded = load_halves(row + channel, ending.residual_channels - channel);
    const uint32_t pairs[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
    for (int c = 0; c < LANE_CHANNELS; c++)
        sums[sum_index(is_lower, c)] += unpack_half(pairs[c / 2], c % 2);
}

/* Sums start as bias plus residual, which hides the residual's latency behind the first tile's.
 * `channel` is the lane's first, and `bias` points at its value. */
__device__ __forceinline__ void start_unit(const fv_conv_ending &ending, float *sums,
                                           const lane_pixels &pixels, int channel,
                                           const float *bias)
{
#pragma unroll
    for (int c = 0; c < LANE_CHANNELS; c++) sums[sum_index(0, c)] = sums[sum_index(1, c)] = bias[c];
    if (channel >= ending.residual_channels) return;
    add_residual(ending, sums, 0, pixels.upper, channel);
    add_residual(ending, sums, 1, pixels.lower, channel);
}

/* Has a bit of NOT_FINITE set if either half is infinite or NaN. */
constexpr uint32_t NOT_FINITE = 0x80008000u;
__device__ __forceinline__ uint32_t exponent_carries(uint32_t pair)
{
    return (pair & 0x7c007c00u) + 0x04000400u;
}

__device__ __forceinline__ void store_channels(const fv_conv_ending &ending, const float *values,
                                               int pixel, int channel, uint32_t &carries)
{
    const int count = ending.channels - channel;
    if (pixel == NO_PIXEL || count <= 0) return;
    const int64_t offset = (int64_t)pixel * ending.pitch + channel;
    if (ending.is_float32) {
#pragma unroll
        for (int c = 0; c < LANE_CHANNELS; c++)
            if (c < count) ((float *)ending.y)[offset + c] = values[c];
        return;
    }
    uint16_t *to = (uint16_t *)ending.y + offset;
    uint32_t pairs[4];
#pragma unroll
    for (int i = 0; i < 4; i++) pairs[i] = pack_halves(values[2 * i], values[2 * i + 1]);
    if (count >= LANE_CHANNELS) {
        *(uint4 *)to = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
#pragma unroll
        for (int i = 0; i < 4; i++) carries |= exponent_carries(pairs[i]);
        return;
    }
#pragma unroll
    for (int c = 0; c < LANE_CHANNELS - 1; c++) {
        if (c >= count) break;
        const uint16_t value = (uint16_t)(pairs[c / 2] >> c % 2 * 16);
        to[c] = value;
        carries |= exponent_carries(value);
    }
}

/* Activates, pools and stores. The whole warp must call it. */
__device__ __forceinline__ void finish_unit(const fv_conv_ending &ending, const float *sums,
                                            const lane_pixels &pixels, int channel,
                                            const float *slopes, uint32_t &carries)
{
    float values[2][LANE_CHANNELS];
    if (ending.clips) {
#pragma unroll
        for (int i = 0; i < UNIT_SUMS; i++) {
            const float raised = max_or_nan(sums[sum_index(i % 2, i / 2)], ending.ramp.low);
            values[i % 2][i / 2] = min_or_nan(raised, ending.ramp.high);
        }
    } else {
#pragma unroll
        for (int i = 0; i < UNIT_SUMS; i++) {
            const float sum = sums[sum_index(i % 2, i / 2)];
            values[i % 2][i / 2] = sum < 0.0f ? sum * slopes[i / 2] : sum;
        }
    }
    if (ending.pools) {
#pragma unroll
        for (int c = 0; c < LANE_CHANNELS; c++) {
            const float column = max_or_nan(values[0][c], values[1][c]);
            values[0][c] = max_or_nan(column, __shfl_xor_sync(~0u, column, 4));
        }
    }
    store_channels(ending, values[0], ending.pools ? pixels.pooled : pixels.upper, channel,
                   carries);
    if (!ending.pools) store_channels(ending, values[1], pixels.lower, channel, carries);
}

__device__ __forceinline__ void report_overflow(const fv_conv_ending &ending, uint32_t carries)
{
    if (carries & NOT_FINITE) *ending.overflow = 1;
}

#endif
