/* Normalisation by the tensor's own statistics, in two launches of one shape: the first finds each
 * chunk's mean and the squared deviations from it; the second pools those (Chan, Golub and LeVeque,
 * 1979) and writes its chunk. No sum of raw squares is taken, so a large mean costs no precision,
 * and every sum has a fixed order.
 * Barriers: two in each block_sum; threads past the last channel reach them too. */
#include "ops/cuda/packs.cuh"
#include "ops/normalize/normalize_cuda.h"

/* A thread's share: pixels `row`, `row + rows` and so on of the chunk, at one pack. */
template <typename T, int N> struct share {
    const fv_normalize_args &args;
    int row, rows, channel, group, chunk, first_pixel;
    bool active;

    __device__ explicit share(const fv_normalize_args &of) : args(of)
    {
        uint32_t block = blockIdx.x;
        channel = (fv_split(block, args.bands) * args.lanes + threadIdx.x % args.lanes) * N;
        chunk = fv_split(block, args.chunks);
        group = block;
        row = threadIdx.x / args.lanes;
        rows = FV_OP_THREADS / args.lanes;
        first_pixel = group * args.group_pixels + chunk * args.chunk_pixels;
        active = channel < args.channels;
    }

    __device__ int pixels_in(int which) const
    {
        return min(args.chunk_pixels, args.group_pixels - which * args.chunk_pixels);
    }

    __device__ float *moments_of(int which) const
    {
        return args.moments + int64_t(group * args.chunks.value + which) * 2 * args.channels +
               channel;
    }

    template <typename Visit> __device__ void each_pixel(Visit visit) const
    {
        const int end = active ? first_pixel + pixels_in(chunk) : 0;
#pragma unroll 4
        for (int pixel = first_pixel + row; pixel < end; pixel += rows)
            visit(pixel,
                  fv_load<N>(static_cast<const T *>(args.x.data) + pixel * args.x.pitch + channel));
    }
};

/* Over the threads that have the same channels, each of which gets the sum times `factor`. */
template <int N> FV_DEVICE fv_floats<N> block_sum(fv_floats<N> own, int lanes, float factor)
{
    constexpr int WARPS = FV_OP_THREADS / 32;
    __shared__ float sums[WARPS][N][FV_NORMALIZE_MAX_LANES];
    const int lane = threadIdx.x % lanes;
    for (int reach = lanes; reach < 32; reach *= 2)
#pragma unroll
        for (float &x : own.v) x += __shfl_xor_sync(~0u, x, reach);
    __syncthreads();
    if (threadIdx.x % 32 == lane)
#pragma unroll
        for (int i = 0; i < N; i++) sums[threadIdx.x / 32][i][lane] = own.v[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < N; i++) {
        float sum = 0.0f;
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) sum += sums[warp][i][lane];
        own.v[i] = sum * factor;
    }
    return own;
}

template <typename T, int N> FV_DEVICE void measure(const fv_normalize_args &args)
{
    fv_release_next();
    const share<T, N> own(args);
    fv_wait_for_previous();

    fv_floats<N> mean = {}, squares = {};
    own.each_pixel([&](int, const fv_floats<N> &x) {
#pragma unroll
        for (int i = 0; i < N; i++) mean.v[i] += x.v[i];
    });
    mean = block_sum(mean, args.lanes, 1.0f / own.pixels_in(own.chunk));
    own.each_pixel([&](int, const fv_floats<N> &x) {
#pragma unroll
        for (int i = 0; i < N; i++) squares.v[i] += (x.v[i] - mean.v[i]) * (x.v[i] - mean.v[i]);
    });
    squares = block_sum(squares, args.lanes, 1.0f);
    if (!own.active || own.row) return;
    fv_store(own.moments_of(own.chunk), mean);
    fv_store(own.moments_of(own.chunk) + args.channels, squares);
}

template <typename T, int N>
FV_DEVICE void pool_moments(const share<T, N> &own, fv_floats<N> &mean, fv_floats<N> &variance)
{
    const fv_normalize_args &args = own.args;
    const int chunks = own.active ? args.chunks.value : 0;
    mean = variance = {};
    for (int chunk = own.row; chunk < chunks; chunk += own.rows) {
        const fv_floats<N> part = fv_load<N>(own.moments_of(chunk));
#pragma unroll
        for (int i = 0; i < N; i++) mean.v[i] += part.v[i] * own.pixels_in(chunk);
    }
    mean = block_sum(mean, args.lanes, 1.0f / args.group_pixels);
    for (int chunk = own.row; chunk < chunks; chunk += own.rows) {
        const fv_floats<N> part = fv_load<N>(own.moments_of(chunk));
        const fv_floats<N> squares = fv_load<N>(own.moments_of(chunk) + args.channels);
#pragma unroll
        for (int i = 0; i < N; i++) {
            const float shift = part.v[i] - mean.v[i];
            variance.v[i] += squares.v[i] + shift * shift * own.pixels_in(chunk);
        }
    }
    variance = block_sum(variance, args.lanes, 1.0f / args.group_pixels);
}

template <typename T, int N> FV_DEVICE void apply(const fv_normalize_args &args)
{
    fv_release_next();
    const share<T, N> own(args);
    fv_wait_for_previous();

    fv_floats<N> mean, variance, scale, bias;
    pool_moments(own, mean, variance);
    if (!own.active) return;
#pragma unroll
    for (int i = 0; i < N; i++) {
        scale.v[i] = fv_load<1>(args.scale, (own.channel + i) * args.scale.pitch).v[0];
        bias.v[i] = fv_load<1>(args.bias, (own.channel + i) * args.bias.pitch).v[0];
    }
#pragma unroll
    for (int i = 0; i < N; i++) scale.v[i] *= rsqrtf(variance.v[i] + args.epsilon);
    const fv_ramp ramp = fv_ramp_of(args.activation);
    own.each_pixel([&](int pixel, fv_floats<N> x) {
#pragma unroll
        for (int i = 0; i < N; i++)
            x.v[i] = fv_climb(ramp, (x.v[i] - mean.v[i]) * scale.v[i] + bias.v[i]);
        fv_store(args.out, pixel * args.out.pitch + own.channel, x, args.overflow);
    });
}

FV_PACKED_KERNELS(fv_normalize_measure, fv_normalize_args, measure)
FV_PACKED_KERNELS(fv_normalize_apply, fv_normalize_args, apply)
