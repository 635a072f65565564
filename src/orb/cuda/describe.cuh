/* Angles and descriptors, a warp to a keypoint. */
#ifndef FV_ORB_CUDA_DESCRIBE_CUH
#define FV_ORB_CUDA_DESCRIBE_CUH

#include "orb/cuda/work.cuh"

struct patch {
    const uint8_t *plane;
    int width, height, pitch, x, y;

    __device__ bool holds(int radius) const
    {
        return x >= radius && y >= radius && x + radius < width && y + radius < height;
    }

    /* Outside the level it is the mirrored pixel, unsmoothed. */
    template <bool INSIDE> __device__ int sample(int u, int v, size_t to_plane) const
    {
        const int column = INSIDE ? x + u : fv_orb_mirror(x + u, width);
        const int row = INSIDE ? y + v : fv_orb_mirror(y + v, height);
        return (plane + (column == x + u && row == y + v ? to_plane : 0))[row * pitch + column];
    }
};

static __device__ __forceinline__ patch patch_at(const uint8_t *arena, const fv_orb_layer &layer,
                                                 int x, int y)
{
    return {arena + layer.pixels_at, layer.level.width, layer.level.height, layer.pitch, x, y};
}

template <bool INSIDE>
static __device__ __forceinline__ float angle_of(const patch &at, const fv_orb_tables &tables)
{
    const int radius = tables.radius;
    int x_moment = 0, y_moment = 0;
    for (int u = int(threadIdx.x) - radius; u <= radius; u += warpSize) {
        const int extent = tables.disc[abs(u)]; /* the disc is symmetric */
        int column = 0;
#pragma unroll(INSIDE ? 16 : 1)
        for (int v = -radius; v <= radius; v++) {
            const int pixel = at.sample<INSIDE>(u, v, 0) * (abs(v) <= extent);
            column += pixel;
            y_moment += v * pixel;
        }
        x_moment += u * column;
    }
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        x_moment += __shfl_xor_sync(ALL_LANES, x_moment, step);
        y_moment += __shfl_xor_sync(ALL_LANES, y_moment, step);
    }
    return fv_orb_angle(x_moment, y_moment);
}

/* This lane's byte, two bits at a time: from two groups of 2, or one of 3 or 4. */
template <bool INSIDE>
static __device__ __forceinline__ uint8_t byte_of(const patch &at, const fv_orb_plan &plan,
                                                  fv_orb_rotation rotation)
{
    const int k = plan.tables.k, step = k == 3 ? 3 : 4;
    uint32_t byte = 0;
#pragma unroll(INSIDE ? 4 : 1)
    for (int pair = 0; pair < 4; pair++) {
        int samples[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int8_t *point = plan.tables.points[(4 * threadIdx.x + pair) * step + i];
            const float u = point[0], v = point[1];
            samples[i] = at.sample<INSIDE>(fv_orb_rotated_x(rotation, u, v),
                                           fv_orb_rotated_y(rotation, u, v), plan.to_smooth);
        }
        uint32_t bits = fv_orb_compare(k, samples[0], samples[1], samples[2], samples[3]);
        if (k == 2) bits |= fv_orb_compare(k, samples[2], samples[3], 0, 0) << 1;
        byte |= bits << 2 * pair;
    }
    return byte;
}

static __device__ __forceinline__ void describe(const patch &at, const fv_orb_plan &plan,
                                                float angle, uint8_t *descriptor)
{
    static_assert(FV_ORB_DESCRIPTOR_BYTES == 32, "a byte for each lane");
    const fv_orb_rotation rotation = fv_orb_rotation_by(angle);
    descriptor[threadIdx.x] = at.holds(plan.tables.reach) ? byte_of<true>(at, plan, rotation)
                                                          : byte_of<false>(at, plan, rotation);
}

/* As one store of the warp's, since each store to pinned memory crosses the bus by itself. */
static __device__ __forceinline__ void store_feature(fv_feature *to, const fv_feature &feature)
{
    constexpr int WORDS = sizeof feature / 4;
    uint32_t words[WORDS], own = 0;
    memcpy(words, &feature, sizeof feature);
#pragma unroll
    for (int i = 0; i < WORDS; i++)
        if (threadIdx.x == i) own = words[i];
    if (threadIdx.x < WORDS) reinterpret_cast<uint32_t *>(to)[threadIdx.x] = own;
}

/* Writes a frame's keypoints, descriptors and count to its delivery, as far as they fit.
 * Launch:   32 x 4 threads a block; any number of blocks, which take the keypoints in turn.
 * Bound by: the latency of its dependent loads. */
extern "C" __global__ void __launch_bounds__(32 * FV_ORB_DESCRIBE_WARPS)
    fv_orb_describe_found(const fv_orb_args args)
{
    const fv_orb_plan &plan = *args.plan;
    const uint8_t *arena = args.arena + blockIdx.y * args.frame_bytes;
    const auto *tallies = reinterpret_cast<const fv_orb_tally *>(arena + FV_ORB_TALLIES_AT);
    const int levels = plan.levels;
    fv_wait_for_previous();

    const fv_orb_delivery delivery = *reinterpret_cast<const fv_orb_delivery *>(arena);
    const fv_feature_buffers &out = delivery.buffers;
    int64_t found = 0;
    for (int octave = 0; octave < levels; octave++) found += tallies[octave].kept;
    const int64_t count = uint64_t(found) < out.capacity ? found : int64_t(out.capacity);
    int64_t index = blockIdx.x * FV_ORB_DESCRIBE_WARPS + threadIdx.y, level_start = 0;
    if (index == 0 && threadIdx.x == 0) {
        if (out.count) *out.count = {uint32_t(count), count < found};
        if (delivery.found) *delivery.found = found;
    }

    for (int octave = 0; index < count; index += gridDim.x * FV_ORB_DESCRIBE_WARPS) {
        while (index - level_start >= tallies[octave].kept) level_start += tallies[octave++].kept;
        const fv_orb_layer &layer = plan.layers[octave];
        const fv_orb_corner corner =
            reinterpret_cast<const fv_orb_corner *>(arena + layer.kept_at)[index - level_start];
        const patch at = patch_at(arena, layer, corner.x, corner.y);
        const float angle = at.holds(plan.tables.radius) ? angle_of<true>(at, plan.tables)
                                                         : angle_of<false>(at, plan.tables);
        store_feature(&out.keypoints[index],
                      fv_orb_feature(&layer.level, octave, at.x, at.y, angle, corner.response));
        if (plan.describes) describe(at, plan, angle, out.descriptors + index * 32);
    }
}

/* Describes the caller's points.
 * Launch: 32 x 4 threads for each 4 sites. */
extern "C" __global__ void __launch_bounds__(32 * FV_ORB_DESCRIBE_WARPS)
    fv_orb_describe_sites(const fv_orb_sites_args args)
{
    const int64_t index = int64_t{blockIdx.x} * FV_ORB_DESCRIBE_WARPS + threadIdx.y;
    if (index >= args.count) return;
    const fv_orb_site site = args.sites[index];
    describe(patch_at(args.arena, args.plan->layers[site.level], site.x, site.y), *args.plan,
             site.angle, args.descriptors + index * 32);
}

#endif
