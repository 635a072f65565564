/* activation(a), or activation(a combined with b), with broadcasting.
 * Launch: one thread for each pack of the walk, which has checked the alignment. */
#include "ops/cuda/packs.cuh"
#include "ops/elementwise/elementwise_cuda.h"

template <int N> FV_DEVICE fv_floats<N> read(const fv_rows &rows, int64_t at, int64_t step)
{
    return N > 1 && step == 0 ? fv_repeat<N>(fv_load<1>(rows, at).v[0]) : fv_load<N>(rows, at);
}

template <int N> FV_DEVICE void apply(const fv_elementwise_args &args)
{
    fv_release_next();
    int64_t at[3];
    fv_walk_to(args.walk, fv_thread_number(), at);
    fv_wait_for_previous();
    if (fv_thread_number() >= args.walk.count) return;

    fv_floats<N> value = read<N>(args.a, at[1], args.walk.axes[0].strides[1]);
    if (args.b.data) {
        const fv_floats<N> other = read<N>(args.b, at[2], args.walk.axes[0].strides[2]);
#pragma unroll
        for (int i = 0; i < N; i++) value.v[i] = fv_combine(args.kind, value.v[i], other.v[i]);
    }
    if (fv_activation_is_fusable(args.activation)) {
        const fv_ramp ramp = fv_ramp_of(args.activation);
#pragma unroll
        for (float &x : value.v) x = fv_climb(ramp, x);
    } else {
#pragma unroll
        for (float &x : value.v) x = fv_activate(args.activation, x);
    }
    fv_store(args.out, at[0], value, args.overflow);
}

#define KERNEL(N)                                         \
    FV_OP_KERNEL(fv_elementwise_##N, fv_elementwise_args) \
    {                                                     \
        apply<N>(args);                                   \
    }
KERNEL(1)
KERNEL(2)
KERNEL(4)
KERNEL(8)
