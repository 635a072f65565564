/* RoIAlign, crops and grids. Launch: one thread for each pack of the output, so that a warp reads
 * each tap's channels in one piece. */
#include "ops/cuda/packs.cuh"
#include "ops/faults.h"
#include "ops/sample/sample_cuda.h"

template <typename T, int N> FV_DEVICE void sample(const fv_sample_args &args)
{
    fv_release_next();
    const fv_sampler *s = &args.sampler;
    uint32_t pixel = fv_thread_number();
    const uint32_t channel = fv_split(pixel, args.packs) * N;
    fv_wait_for_previous();
    if (fv_thread_number() >= args.count) return;

    const fv_probe probe = fv_probe_of(s, int32_t(pixel));
    const bool maximum = s->attrs.maximum;
    const float gain = maximum ? 1.0f : probe.gain;
    fv_floats<N> result = fv_repeat<N>(0.0f);
    if (probe.image < 0 || probe.image >= s->images) {
        *args.fault = FV_FAULT_INDEX;
    } else if (probe.outside) {
        result = fv_repeat<N>(s->attrs.outside);
    } else {
        if (maximum && !probe.has_zero) result = fv_repeat<N>(-INFINITY);
        const auto take = [&](int64_t source, float weight) {
            const fv_floats<N> value =
                fv_load<N>(static_cast<const T *>(args.x.data) + source * args.x.pitch + channel);
#pragma unroll
            for (int i = 0; i < N; i++)
                result.v[i] = maximum ? fmaxf(result.v[i], value.v[i] * weight)
                                      : fmaf(value.v[i], weight, result.v[i]);
        };
        FV_EACH_TAP(s, &probe, take(tap_pixel, tap_weight * gain))
    }
    fv_store(args.out, pixel * args.out.pitch + channel, result, args.fault);
}

FV_PACKED_KERNELS(fv_sample, fv_sample_args, sample)
