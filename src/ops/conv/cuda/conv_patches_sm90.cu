/* Convolution on Hopper: wgmma, fed by the copy engine.
 *
 * A warpgroup computes a patch of 8x8 pixels. The patch's halo (10x10 for a 3x3 filter) is copied
 * once for each chunk of channels, and every tap multiplies a shifted view of it: a row of the
 * patch is one group of 8 lines, and groups lie a halo row apart. So the picture crosses from L2
 * 1.6 times, not 9. A block's tile is up to four consecutive patches, which share the filters.
 * With a stride or a wide dilation, each tap's 8x8 pixels are copied apart, as a halo of their own.
 *
 * A layer with too few tiles for the card is cut into slices: the blocks of a cluster take turns at
 * a tile's halos, and the first one gathers their sums.
 *
 * Matches:  the reference, within float16 rounding; sums are float32, in a fixed order.
 * Launch:   a warpgroup for each patch of a tile, then a warp that loads halos and one that loads
 *           filters. A block keeps its columns (grid.y) and its slice (grid.z), and takes every
 *           grid.x-th tile.
 * Memory:   a ring of halo stages, a ring of filter stages, then fv_patch_control.
 * Barriers: "full" and "free" for each stage. Neither filters nor settled halos wait for the kernel
 *           before this one, so products can begin before it ends.
 * Bound by: the tensor cores in large layers. In small ones, by shared memory and L2, and by the
 *           1.4 us between one layer's last product and the next one's first.
 *           A halo costs 0.2 us however few taps use it, so 1x1 layers stack several chunks in one.
 * Measured: H200, 3x3: 770 TFLOP/s for 256 to 256 channels at 8x92x164; 3.4 us for 128 to 128 at
 *           46x82, where conv_gemm.cu takes 9.
 * Dropped:  a wait after every tap (12% slower in small layers); two blocks to a multiprocessor for
 *           a single wave of them, which land unevenly (up to 65% slower); halves of a batch as
 *           kernels that overlap (5% slower); a ring of halos for each warpgroup, polled by the
 *           loader (2% slower); slices as warpgroups of one block (half the gain); 256 columns
 *           (no quicker, and its long ending misses the instruction cache). */
#include "ops/conv/cuda/patches_loaders.cuh"
#include "ops/conv/cuda/patches_products.cuh"

namespace
{

__device__ __forceinline__ lane_pixels pixels_of_lane(const fv_conv_patch_args &args,
                                                      const patch &at)
{
    const fv_conv_ending &ending = args.ending;
    const int row = threadIdx.x % GROUP_THREADS / 32 * 16 + threadIdx.x % 32 / 4;
    const int mask = (1 << args.width_shift) - 1;
    int pixels[2];
#pragma unroll
    for (int is_lower = 1; is_lower >= 0; is_lower--) {
        const int y = at.top + ((row + 8 * is_lower) >> args.width_shift);
        const int x = at.left + ((row + 8 * is_lower) & mask);
        const bool exists = at.image < args.batch && y < ending.height && x < ending.width;
        pixels[is_lower] = exists ? (at.image * ending.height + y) * ending.width + x : NO_PIXEL;
    }
    const int x = at.left + row % 8;
    const bool stores_window = pixels[0] != NO_PIXEL && x % 2 == 0;
    return {pixels[0], pixels[1], stores_window ? (pixels[0] - x) / 4 + x / 2 : NO_PIXEL};
}

template <int COLUMNS, int SLICES>
__device__ __forceinline__ void compute_patches(const fv_conv_patch_args &args,
                                                const fv_patch_control &control, int group,
                                                ring halos, const ring &filters)
{
    halos.memory += group * args.halo_spacing;
    multiplier<COLUMNS> work = {args, halos, filters};
    const int slice = SLICES > 1 ? blockIdx.z : 0;
    const int column = threadIdx.x % 4 * LANE_CHANNELS, channel = blockIdx.y * COLUMNS + column;
    for (int tile = blockIdx.x; tile < args.tiles; tile += gridDim.x) {
        const lane_pixels pixels =
            pixels_of_lane(args, patch_at(args, tile * args.tile_patches + group));
        warp_sums<1, COLUMNS / FV_CONV_GROUP> sums = {};
        if (args.ending.residual_channels) take_over();
        if (!slice) sums.start(args.ending, &pixels, channel, control.bias + column);
        work.multiply_patch(sums.values, args.slice_halos[slice].whole,
                            args.slice_halos[slice].half);
        if (SLICES > 1) gather_slices<SLICES>(sums.values, control);
        if (slice) return;
        take_over();
        sums.finish(args.ending, &pixels, channel, control.slopes + column);
        if (SLICES > 1) break;
    }
}

template <int COLUMNS, int SLICES>
__device__ __forceinline__ void convolve(const fv_conv_patch_args &args)
{
    extern __shared__ __align__(1024) char shared[];
    const uint32_t halo_stage = args.tile_patches * args.halo_spacing;
    const uint32_t filter_stage = args.stage_taps * COLUMNS * LINE;
    const uint32_t filters_offset = args.halo_stages * halo_stage;
    auto &control =
        *(fv_patch_control *)(shared + filters_offset + args.filter_stages * filter_stage);
    const ring halos = {shared_address(shared), halo_stage, shared_address(control.halo_full),
                        shared_address(control.halo_free), args.halo_stages};
    const ring filters = {shared_address(shared + filters_offset), filter_stage,
                          shared_address(control.filter_full), shared_address(control.filter_free),
                          args.filter_stages};

    /* The shuffle tells the compiler that a warp agrees, so descriptors stay in uniform registers.
     */
    const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0), readers = args.tile_patches * 4;
    if (threadIdx.x % 32 == 0) {
        if (warp == readers) prefetch_map(&args.halos);
        init_ring(halos, blockDim.x / 32 - 1 - warp, args.tile_patches, readers);
        init_ring(filters, warp, 1, readers);
        if (SLICES > 1 && warp == 0) barrier_init(shared_address(&control.slices_sent), 1);
        publish_barriers();
    }
    __syncthreads();
    if (SLICES > 1) sync_cluster();
    if (warp < readers) {
        stage_constants(args.ending, blockIdx.y * COLUMNS, COLUMNS, readers * 32, control.bias,
                        control.slopes);
        sync_first_threads(readers * 32);
        compute_patches<COLUMNS, SLICES>(args, control, warp / 4, halos, filters);
    } else if (warp == readers) {
        load_halos<COLUMNS>(args, halos);
    } else {
        load_filters<COLUMNS>(args, filters);
    }
}

constexpr int threads_for(int patches)
{
    return patches * GROUP_THREADS + FV_PATCH_LOADER_THREADS;
}

} // namespace

#define PATCH_KERNEL(COLUMNS)                                                       \
    extern "C" __global__ void __launch_bounds__(threads_for(FV_PATCH_MAX_PATCHES)) \
        fv_conv_patches_##COLUMNS(const __grid_constant__ fv_conv_patch_args args)  \
    {                                                                               \
        convolve<COLUMNS, 1>(args);                                                 \
    }

#define SLICED_KERNEL(COLUMNS, SLICES)                                                             \
    extern "C" __global__ void __launch_bounds__(threads_for(1), 3) __cluster_dims__(1, 1, SLICES) \
        fv_conv_patches_##COLUMNS##x##SLICES(const __grid_constant__ fv_conv_patch_args args)      \
    {                                                                                              \
        convolve<COLUMNS, SLICES>(args);                                                           \
    }

PATCH_KERNEL(32)
PATCH_KERNEL(64)
PATCH_KERNEL(96)
PATCH_KERNEL(128)
SLICED_KERNEL(32, 2)
SLICED_KERNEL(32, 4)
SLICED_KERNEL(64, 2)
