/* Plain resizing, and one axis of any other. Launch: one thread for each pack of the output. */
#include "ops/cuda/packs.cuh"
#include "ops/resize/resize_cuda.h"

/* A weight of 0 keeps an infinity as it is. */
template <int N>
FV_DEVICE fv_floats<N> mix(fv_floats<N> first, const fv_floats<N> &second, float weight)
{
#pragma unroll
    for (int i = 0; i < N; i++)
        if (weight > 0.0f) first.v[i] += (second.v[i] - first.v[i]) * weight;
    return first;
}

template <typename T, int N> FV_DEVICE void resize(const fv_resize_args &args)
{
    fv_release_next();
    const fv_place at = fv_place_in(args.grid, fv_thread_number());
    const fv_resize_taps down = fv_resize_taps_at(args.down, at.y);
    const fv_resize_taps across = fv_resize_taps_at(args.across, at.x);
    const auto read = [&](int y, int x) {
        const int pixel = (at.image * args.down.in + y) * args.across.in + x;
        return fv_load<N>(static_cast<const T *>(args.x.data) + pixel * args.x.pitch + at.pack * N);
    };
    fv_wait_for_previous();
    if (fv_thread_number() >= args.grid.count) return;

    fv_floats<N> result;
    if (args.down.interpolation == FV_LINEAR)
        result = mix(
            mix(read(down.first, across.first), read(down.first, across.second), across.weight),
            mix(read(down.second, across.first), read(down.second, across.second), across.weight),
            down.weight);
    else
        result = read(down.first, across.first);
    const int pixel = (at.image * args.grid.height.value + at.y) * args.grid.width.value + at.x;
    fv_store(args.out, pixel * args.out.pitch + at.pack * N, result, args.overflow);
}

FV_PACKED_KERNELS(fv_resize, fv_resize_args, resize)

/* Its packs are single elements. */
FV_OP_KERNEL(fv_resize_along, fv_resize_pass_args)
{
    fv_release_next();
    const fv_resize_pass &pass = args.pass;
    uint32_t outer = fv_thread_number();
    const uint32_t column = fv_split(outer, args.columns), row = fv_split(outer, args.rows);
    const uint32_t i = fv_split(outer, args.size);
    const auto at = [&](int side, int64_t place) {
        return outer * pass.outer_strides[side] + place * pass.steps[side] +
               row * pass.pitches[side] + column;
    };
    const fv_resize_window window = fv_resize_window_at(pass.axis, i);
    fv_wait_for_previous();
    if (fv_thread_number() >= args.count) return;

    float sum = 0.0f, total = 0.0f;
    for (int32_t tap = window.first; tap < window.end; tap++) {
        const float weight = fv_resize_weight(pass.axis, window, tap);
        sum += weight * fv_load<1>(args.x, at(0, fv_resize_input(pass.axis, tap))).v[0];
        total += weight;
    }
    const float result = window.first < window.end ? sum / total : args.outside;
    fv_store(args.out, at(1, i), fv_repeat<1>(result), args.overflow);
}
