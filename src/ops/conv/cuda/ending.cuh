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

/* All 8 or none, which needs no branch. */
__device__ __forceinline__ uint4 load_8_halves(const uint16_t *from, int count)
{
    uint4 halves = make_uint4(0, 0, 0, 0);
    if (count > 0) halves = *(const uint4 *)from;
    return halves;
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

__device__ __forceinline__ int residual_pixel(const fv_conv_ending &ending, int pixel)
{
    const unsigned width = ending.coarse_width;
    if (!width || pixel == NO_PIXEL) return pixel;
    const unsigned line = pixel / width;
    return line / 2 * (width / 2) + (pixel - line * width) / 2;
}

/* The values of a lane's channels, in two loads. */
struct lane_constants {
    float4 low, high;

    __device__ __forceinline__ explicit lane_constants(const float *from)
        : low(((const float4 *)from)[0]), high(((const float4 *)from)[1])
    {
    }
    /* For the channel of a unit's sum `i`. */
    __device__ __forceinline__ float of_sum(int i) const
    {
        const float values[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        return values[i / 4 * 2 + i % 2];
    }
};

/* Starts at 0, and has a bit of NOT_FINITE set once either half of a pair was infinite or NaN. */
#if __CUDA_ARCH__ >= 800
constexpr uint32_t NOT_FINITE = 0x7fff7fffu;
__device__ __forceinline__ uint32_t watch(uint32_t seen, uint32_t pair)
{
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(seen) : "r"(pair), "r"(0));
    return seen;
}
#else
constexpr uint32_t NOT_FINITE = 0x80008000u;
__device__ __forceinline__ uint32_t watch(uint32_t seen, uint32_t pair)
{
    return seen | ((pair & 0x7c007c00u) + 0x04000400u);
}
#endif

/* Each of these stores up to `count` channels of a pixel, whose first sum is at `sums`, and returns
 * what watch() saw. The first one stores all 8 or none. */
__device__ __forceinline__ uint32_t store_8_halves(uint16_t *to, const float *sums, int count)
{
    uint32_t pairs[4], seen = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        pairs[i] = pack_halves(sums[4 * i], sums[4 * i + 1]);
        seen = watch(seen, pairs[i]);
    }
    if (count > 0) *(uint4 *)to = make_uint4(pairs[0], pairs[1], pairs[2], pairs[3]);
    return count > 0 ? seen : 0;
}

__device__ __forceinline__ uint32_t store_halves(uint16_t *to, const float *sums, int count)
{
    uint32_t seen = 0;
#pragma unroll
    for (int c = 0; c < LANE_CHANNELS; c += 2) {
        const uint32_t pair = pack_halves(sums[2 * c], c + 1 < count ? sums[2 * c + 1] : 0.0f);
        if (c + 1 < count) *(uint32_t *)(to + c) = pair;
        if (c + 1 == count) to[c] = (uint16_t)pair;
        if (c < count) seen = watch(seen, pair);
    }
    return seen;
}

__device__ __forceinline__ uint32_t store_floats(float *to, const float *sums, int count)
{
#pragma unroll
    for (int c = 0; c < LANE_CHANNELS; c++)
        if (c < count) to[c] = sums[sum_index(0, c)];
    return 0;
}

/* A warp's sums: DOWN sets of pixels by ACROSS groups of channels. Each choice is made once for all
 * of them, as a small layer has one warp for each scheduler, and nothing to hide a branch behind.
 * `channel` is the lane's first; `bias` and `slopes` point at its values, aligned to 16 bytes. */
template <int DOWN, int ACROSS> struct warp_sums {
    static constexpr int COUNT = DOWN * ACROSS * UNIT_SUMS;
    float values[COUNT];

    __device__ __forceinline__ float *unit(int down, int across = 0)
    {
        return values + (down * ACROSS + across) * UNIT_SUMS;
    }

    /* Starting from the residual hides its latency behind that of the first operands. */
    __device__ __forceinline__ void start(const fv_conv_ending &ending, const lane_pixels *pixels,
                                          int channel, const float *bias)
    {
        if (!ending.residual_channels) return set_to(bias);
        uint4 pieces[DOWN * 2][ACROSS];
        if (ending.residual_channels % LANE_CHANNELS)
            load_residual<load_halves>(ending, pixels, channel, pieces);
        else
            load_residual<load_8_halves>(ending, pixels, channel, pieces);
        set_to(bias);
#pragma unroll
        for (int i = 0; i < DOWN * 2 * ACROSS; i++) {
            const int row = i % (DOWN * 2), across = i / (DOWN * 2);
            const uint4 &piece = pieces[row][across];
            const uint32_t pairs[4] = {piece.x, piece.y, piece.z, piece.w};
#pragma unroll
            for (int c = 0; c < LANE_CHANNELS; c++)
                unit(row / 2, across)[sum_index(row % 2, c)] += unpack_half(pairs[c / 2], c % 2);
        }
    }

    /* Activates, pools and stores. The whole warp must call it. */
    __device__ __forceinline__ void finish(const fv_conv_ending &ending, const lane_pixels *pixels,
                                           int channel, const float *slopes)
    {
        if (ending.gate.kind)
            pass_gate(ending.gate);
        else if (ending.clips)
            clip(ending.ramp);
        else
            scale_negatives(slopes);
        if (ending.pools) pool();
        uint32_t seen = 0;
        if (!ending.is_float32 && ending.channels % LANE_CHANNELS == 0)
            seen = store<uint16_t, store_8_halves>(ending, pixels, channel);
        else if (!ending.is_float32)
            seen = store<uint16_t, store_halves>(ending, pixels, channel);
        else
            store<float, store_floats>(ending, pixels, channel);
        if (seen & NOT_FINITE) *ending.overflow = 1;
    }

  private:
    __device__ __forceinline__ void set_to(const float *bias)
    {
#pragma unroll
        for (int across = 0; across < ACROSS; across++) {
            const lane_constants constants(bias + across * FV_CONV_GROUP);
#pragma unroll
            for (int i = 0; i < DOWN * UNIT_SUMS; i++)
                unit(i / UNIT_SUMS, across)[i % UNIT_SUMS] = constants.of_sum(i % UNIT_SUMS);
        }
    }

    /* All of it before any is used, so that the loads wait together. */
    template <uint4 get(const uint16_t *, int)>
    __device__ __forceinline__ void load_residual(const fv_conv_ending &ending,
                                                  const lane_pixels *pixels, int channel,
                                                  uint4 (&pieces)[DOWN * 2][ACROSS])
    {
#pragma unroll
        for (int row = 0; row < DOWN * 2; row++) {
            const int pixel =
                residual_pixel(ending, row % 2 ? pixels[row / 2].lower : pixels[row / 2].upper);
            const int count = pixel == NO_PIXEL ? 0 : ending.residual_channels - channel;
            const uint16_t *from = (const uint16_t *)ending.residual +
                                   (int64_t)pixel * ending.residual_pitch + channel;
#pragma unroll
            for (int across = 0; across < ACROSS; across++)
                pieces[row][across] =
                    get(from + across * FV_CONV_GROUP, count - across * FV_CONV_GROUP);
        }
    }

    /* A few at a time: the compiler would start on all at once, and run out of registers. */
    __device__ __forceinline__ void pass_gate(fv_gate gate)
    {
#pragma unroll
        for (int i = 0; i < COUNT; i += 8) {
#if __CUDA_ARCH__ >= 750
            asm volatile("" : "+r"((int &)gate.kind));
#endif
            fv_pass_gate<8>(gate, values + i);
        }
    }

    __device__ __forceinline__ void clip(const fv_ramp &ramp)
    {
#pragma unroll
        for (int i = 0; i < COUNT; i++) values[i] = max_or_nan(values[i], ramp.low);
        if (ramp.high == INFINITY) return;
#pragma unroll
        for (int i = 0; i < COUNT; i++) values[i] = min_or_nan(values[i], ramp.high);
    }

    __device__ __forceinline__ void scale_negatives(const float *slopes)
    {
#pragma unroll
        for (int across = 0; across < ACROSS; across++) {
            const lane_constants constants(slopes + across * FV_CONV_GROUP);
#pragma unroll
            for (int i = 0; i < DOWN * UNIT_SUMS; i++) {
                float &sum = unit(i / UNIT_SUMS, across)[i % UNIT_SUMS];
                sum = sum < 0.0f ? sum * constants.of_sum(i % UNIT_SUMS) : sum;
            }
        }
    }

    /* Leaves each window's maximum in place of the upper pixel. */
    __device__ __forceinline__ void pool()
    {
#pragma unroll
        for (int i = 0; i < COUNT / 2; i++) {
            const float column = max_or_nan(values[sum_index(0, i)], values[sum_index(1, i)]);
            values[sum_index(0, i)] = max_or_nan(column, __shfl_xor_sync(~0u, column, 4));
        }
    }

    template <typename T, uint32_t put(T *, const float *, int)>
    __device__ __forceinline__ uint32_t store(const fv_conv_ending &ending,
                                              const lane_pixels *pixels, int channel)
    {
        uint32_t seen = 0;
#pragma unroll
        for (int is_lower = 0; is_lower < 2; is_lower++) {
            if (is_lower && ending.pools) break;
#pragma unroll
            for (int down = 0; down < DOWN; down++) {
                const int first = ending.pools ? pixels[down].pooled : pixels[down].upper;
                const int pixel = is_lower ? pixels[down].lower : first;
                const int count = pixel == NO_PIXEL ? 0 : ending.channels - channel;
                T *to = (T *)ending.y + (int64_t)pixel * ending.pitch + channel;
#pragma unroll
                for (int across = 0; across < ACROSS; across++)
                    seen |= put(to + across * FV_CONV_GROUP,
                                unit(down, across) + sum_index(is_lower, 0),
                                count - across * FV_CONV_GROUP);
            }
        }
        return seen;
    }
};

#endif
