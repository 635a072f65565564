/* Convolution in which each output channel reads one input channel.
 * Launch: one thread for each pack of channels of each strip of an output row. A block takes a
 *         narrow band of channels over many pixels, so that its threads read the same weights.
 * The square kernels are unrolled, so that their loads are in flight together. With strips of
 * one pixel a small layer takes little more than one trip to the cache; with longer ones,
 * neighbours share their loads, which is what bounds a large layer.
 * Dropped: strips with a stride of 2, which were slower than single pixels at every size. */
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

    /* Row `y` at the strip's left edge, which may both be in the padding. */
    template <typename T> FV_METHOD const T *row(const fv_cores_args &args, int y, int from) const
    {
        const int64_t pixel = int64_t{at.image * args.down.in + y} * args.across.in + left;
        return static_cast<const T *>(args.x.data) + pixel * args.x.pitch + from;
    }

    /* The pixel `right` along that row, or zeros. */
    template <typename T>
    FV_METHOD fv_floats<N> read(const fv_cores_args &args, const T *row, int y, int right) const
    {
        const bool inside = uint32_t(y) < args.down.in && uint32_t(left + right) < args.across.in;
        return fv_widen(fv_load_if<N>(inside, row + fv_offset_in(args.x, right, 0)));
    }

    FV_METHOD void finish(const fv_cores_args &args) const
    {
        const int pixel = (at.image * args.down.out + at.y) * args.across.out + at.x;
#pragma unroll
        for (int i = 0; i < STRIP; i++)
            if (i == 0 || at.x + i < args.across.out)
                fv_store(args.out, fv_offset_in(args.out, pixel + i, channel),
                         fv_ending(args, pixel + i, channel, sums[i], slopes), args.overflow);
    }
};

template <int N>
FV_DEVICE void accumulate(fv_floats<N> &sum, const fv_floats<N> &x, const fv_floats<N> &weight)
{
#pragma unroll
    for (int i = 0; i < N; i++) sum.v[i] += x.v[i] * weight.v[i];
}

/* Only a strip of one pixel may have a stride or a dilation across. */
template <typename T, int TAPS, int STRIP> FV_DEVICE void square(const fv_cores_args &args)
{
    constexpr int N = FV_CORES_QUAD, SPAN = STRIP - 1 + TAPS;
    /* Weights that are fetched while the kernel before is finishing. */
    constexpr int EARLY = TAPS < 7 ? 9 : STRIP == 1 ? 21 : 3;
    fv_release_next();
    strip<N, STRIP> own(args);
    const int dilation = STRIP > 1 ? 1 : args.across.dilation;
    fv_floats<N> early[EARLY];
#pragma unroll
    for (int tap = 0; tap < EARLY; tap++) early[tap] = own.weights(args, tap);
    fv_wait_for_previous();
    if (fv_thread_number() >= args.grid.count) return;

    own.start(args);
#pragma unroll
    for (int ky = 0; ky < TAPS; ky++) {
        const int y = own.top + ky * args.down.dilation;
        const T *start = own.template row<T>(args, y, own.channel);
        fv_floats<N> row[SPAN];
#pragma unroll
        for (int i = 0; i < SPAN; i++) row[i] = own.read(args, start, y, i * dilation);
#pragma unroll
        for (int kx = 0; kx < TAPS; kx++) {
            const int tap = ky * TAPS + kx;
            const fv_floats<N> weight = tap < EARLY ? early[tap] : own.weights(args, tap);
#pragma unroll
            for (int i = 0; i < STRIP; i++) accumulate(own.sums[i], row[i + kx], weight);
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
    for (int ky = 0; ky < args.down.taps; ky++) {
        const int y = own.top + ky * args.down.dilation;
        const T *start = own.template row<T>(args, y, from);
#pragma unroll 4
        for (int kx = 0; kx < args.across.taps; kx++)
            accumulate(own.sums[0], own.read(args, start, y, kx * args.across.dilation),
                       own.weights(args, ky * args.across.taps + kx));
    }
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

KERNELS(3x3, 4, square, 3, 1)
KERNELS(5x5, 4, square, 5, 1)
KERNELS(7x7, 2, square, 7, 1)
KERNELS(3x3_strips, 4, square, 3, FV_CORES_STRIP)
KERNELS(5x5_strips, 3, square, 5, FV_CORES_STRIP)
KERNELS(7x7_strips, 2, square, 7, FV_CORES_STRIP)
KERNELS(quads, 8, any_window, FV_CORES_QUAD)
KERNELS(singles, 8, any_window, 1)
