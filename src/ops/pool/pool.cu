/* Maximum and average pooling.
 * Launch: `team` neighbouring threads for each pack of the output. They take turns along each row
 * of the window, so that a global pool is not one long chain of loads. */
#include "ops/cuda/packs.cuh"
#include "ops/pool/maxima.h"
#include "ops/pool/pool_cuda.h"

/* The taps of one window along one axis: those from `first` to before `end` are on the image. */
struct span {
    int origin, first, end, padded_end;
};

FV_DEVICE int taps_before(const fv_sweep &sweep, int distance)
{
    if (distance <= 0) return 0;
    return min(sweep.taps, sweep.dilation == 1 ? distance : (distance - 1) / sweep.dilation + 1);
}

FV_DEVICE span span_of(const fv_sweep &sweep, int output)
{
    const int origin = output * sweep.stride - sweep.before;
    return {origin, taps_before(sweep, -origin), taps_before(sweep, sweep.in - origin),
            taps_before(sweep, sweep.in + sweep.after - origin)};
}

template <typename T, int N> FV_DEVICE void pool(const fv_pool_args &args)
{
    fv_release_next();
    const uint32_t index = fv_thread_number() / args.team, member = threadIdx.x % args.team;
    const bool active = index < args.grid.count; /* the others stay for the shuffles */
    const fv_place at = fv_place_in(args.grid, active ? index : 0);
    const span rows = span_of(args.down, at.y), columns = span_of(args.across, at.x);
    const auto merge = [&](float a, float b) { return args.average ? a + b : fmaxf(a, b); };
    fv_wait_for_previous();

    fv_floats<N> result = fv_repeat<N>(args.average ? 0.0f : -INFINITY);
    for (int ky = rows.first; ky < rows.end; ky++) {
        const int y = at.image * args.down.in + rows.origin + ky * args.down.dilation;
        const T *row = static_cast<const T *>(args.x.data) + at.pack * N +
                       int64_t{y} * args.across.in * args.x.pitch;
#pragma unroll 2
        for (int kx = columns.first + member; kx < columns.end; kx += args.team) {
            const fv_floats<N> value =
                fv_load<N>(row + (columns.origin + kx * args.across.dilation) * args.x.pitch);
#pragma unroll
            for (int i = 0; i < N; i++) result.v[i] = merge(result.v[i], value.v[i]);
        }
    }
    for (int reach = 1; reach < args.team; reach *= 2)
#pragma unroll
        for (float &x : result.v) x = merge(x, __shfl_xor_sync(~0u, x, reach));
    if (!active || member) return;

    if (args.divides) {
        const float count = args.counts_padding
                                ? float(rows.padded_end) * columns.padded_end
                                : float(rows.end - rows.first) * (columns.end - columns.first);
        const float share = 1.0f / fmaxf(count, 1.0f);
#pragma unroll
        for (float &x : result.v) x *= share;
    }
    const int pixel = (at.image * args.down.out + at.y) * args.across.out + at.x;
    fv_store(args.out, pixel * args.out.pitch + at.pack * N, result, args.overflow);
}

FV_PACKED_KERNELS(fv_pool, fv_pool_args, pool)

/* Launch: one thread for each output. */
FV_OP_KERNEL(fv_pool_maxima, fv_maxima)
{
    fv_release_next();
    fv_wait_for_previous();
    if (fv_thread_number() < uint32_t(args.count)) fv_find_maximum(&args, fv_thread_number());
}
