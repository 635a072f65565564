/* Convolution in which each output channel reads one input channel.
 * Launch: one thread for each pack of channels of each strip of an output row. A block takes a
 *         narrow band of channels over many pixels, so that its threads read the same weights.
 * The 3x3 and 5x5 kernels are unrolled, so that their loads are in flight together. With strips of
 * one pixel a small layer takes little more than one trip to the cache; with longer ones,
 * neighbours share their loads, which is what bounds a large layer. */
#include "ops/conv/cuda/cores_ending.cuh"

template <int N, int STRIP> struct strip {
    fv_place at;
    int channel, top, left;
    fv_floats<N> sums[STRIP], slopes;

    explicit FV_METHOD strip(const fv_cores_args &args)
    {
        at = fv_place_in(args.grid, fv_thread_number());
        at.x *= STRIP;
        uint32_t image = at.image;
        channel = (fv_split(image, args.bands) * args.grid.packs.value + at.pack) * N;
        at.image = image;
        top = at.y * args.down.stride - args.down.before;
        left = at.x * args.across.stride - args.across.before;
    }

    FV_METHOD void start(const fv_cores_args &args)
    {
#pragma unroll
        for (int i = 0; i < N; i++) {
            slopes.v[i] = fv_slope_of(args, channel + i);
            const float bias = fv_bias_of(args, channel + i);
#pragma unroll
            for (fv_floats<N> &sum : sums) sum.v[i] = bias;
        }
    }

    FV_METHOD fv_floats<N> weights(const fv_cores_args &args, int tap) const
    {
        return fv_load<N>(args.filter + (tap * args.filter_pitch + channel));
    }

    /* Zero in the padding. */
    template <typename T>
    FV_METHOD fv_stored<T, N> read(const fv_cores_args &args, int y, int x, int from) const
    {
        const uint32_t pixel = (uint32_t(at.image) * args.down.in + y) * args.across.in + x;
        const T *address =
            static_cast<const T *>(args.x.data) + from + uint64_t{pixel} * uint32_t(args.x.pitch);
        const bool inside = uint32_t(y) < args.down.in && uint32_t(x) < args.across.in;
        return fv_load_if<N>(inside, address);
    }

    FV_METHOD void finish(const fv_cores_args &args) const
    {
        const int pixel = (at.image * args.down.out + at.y) * args.across.out + at.x;
#pragma unroll
        for (int i = 0; i < STRIP; i++)
            if (at.x + i < args.across.out) fv_finish(args, pixel + i, channel, N, sums[i], slopes);
    }
};

template <int N>
FV_DEVICE void accumulate(fv_floats<N> &sum, const fv_floats<N> &x, const fv_floats<N> &weight)
{
#pragma unroll
    for (int i = 0; i < N; i++) sum.v[i] += x.v[i] * weight.v[i];
}

/* STRIDE is that across a strip; a strip of one pixel may have any stride and dilation. */
template <typename T, int TAPS, int STRIP, int STRIDE>
FV_DEVICE void square(const fv_cores_args &args)
{
    constexpr int N = FV_CORES_QUAD, SPAN = (STRIP - 1) * STRIDE + TAPS;
    fv_release_next();
    strip<N, STRIP> own(args);
    const int dilation = STRIP > 1 ? 1 : args.across.dilation;
    fv_wait_for_previous();
    if (fv_thread_number() >= args.grid.count) return;

    own.start(args);
#pragma unroll
    for (int ky = 0; ky < TAPS; ky++) {
        fv_floats<N> row[SPAN];
#pragma unroll
        for (int i = 0; i < SPAN; i++)
            row[i] = fv_widen(own.template read<T>(args, own.top + ky * args.down.dilation,
                                                   own.left + i * dilation, own.channel));
#pragma unroll
        for (int kx = 0; kx < TAPS; kx++) {
            const fv_floats<N> weight = own.weights(args, ky * TAPS + kx);
#pragma unroll
            for (int i = 0; i < STRIP; i++) accumulate(own.sums[i], row[i * STRIDE + kx], weight);
        }
    }
    own.finish(args);
}

/* With packs of one channel, several outputs may read the same input channel. */
template <typename T, int N> FV_DEVICE void any_window(const fv_cores_args &args)
{
    fv_release_next();
    strip<N, 1> own(args);
    uint32_t from = own.channel;
    fv_split(from, args.group_outputs);
    fv_wait_for_previous();
    if (fv_thread_number() >= args.grid.count) return;

    own.start(args);
#pragma unroll 1
    for (int ky = 0; ky < args.down.taps; ky++)
#pragma unroll 4
        for (int kx = 0; kx < args.across.taps; kx++)
            accumulate(own.sums[0],
                       fv_widen(own.template read<T>(args, own.top + ky * args.down.dilation,
                                                     own.left + kx * args.across.dilation, from)),
                       own.weights(args, ky * args.across.taps + kx));
    own.finish(args);
}

/* Asking for few resident blocks lets the compiler spend registers on loads in flight. */
#define KERNEL(name, resident, ...)                                              \
    extern "C" __global__ void __launch_bounds__(FV_DEPTHWISE_THREADS, resident) \
        fv_depthwise_##name(const fv_cores_args args)                            \
    {                                                                            \
        __VA_ARGS__(args);                                                       \
    }
#define KERNELS(name, resident, body, ...)                   \
    KERNEL(name##_float, resident, body<float, __VA_ARGS__>) \
    KERNEL(name##_half, resident, body<uint16_t, __VA_ARGS__>)

constexpr int ANY = 0;
KERNELS(3x3, 4, square, 3, 1, 1)
KERNELS(5x5, 4, square, 5, 1, 1)
KERNELS(3x3_strips, ANY, square, 3, FV_CORES_STRIP, 1)
KERNELS(5x5_strips, ANY, square, 5, FV_CORES_STRIP, 1)
KERNELS(3x3_strips_by_2, ANY, square, 3, FV_CORES_STRIP, 2)
KERNELS(5x5_strips_by_2, ANY, square, 5, FV_CORES_STRIP, 2)
KERNELS(quads, ANY, any_window, FV_CORES_QUAD)
KERNELS(singles, ANY, any_window, 1)
