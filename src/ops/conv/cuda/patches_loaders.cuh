/* The two warps of conv_patches_sm90.cu that fill its rings. */
#ifndef FV_OPS_CONV_CUDA_PATCHES_LOADERS_CUH
#define FV_OPS_CONV_CUDA_PATCHES_LOADERS_CUH

#include "ops/conv/cuda/patches.cuh"
#include "ops/cuda/packs.cuh"

/* Lane i loads for the tile's patch i. */
template <int COLUMNS>
__device__ __forceinline__ void load_halos(const fv_conv_patch_args &args, ring halos)
{
    const int lane = threadIdx.x % 32;
    if (lane >= args.tile_patches) return;
    const fv_conv_axis &down = args.source.down, &across = args.source.across;
    const int first_channel = blockIdx.y * COLUMNS & args.source.band_mask;
    patch at = patch_at(args, blockIdx.x * args.tile_patches + lane);
    constexpr int ALL = INT32_MAX;
    int settled = args.settled_halos;
    for (int tile = blockIdx.x; tile < args.tiles;) {
        const int top = at.top * down.stride - down.before;
        const int left = at.left * across.stride - across.before;
#pragma unroll 1
        for (int index = blockIdx.z; index < args.halo_count; index += gridDim.z) {
            uint32_t chunk = index;
            const int x = fv_split(chunk, args.halos_across), y = fv_split(chunk, args.halos_down);
            barrier_wait(halos.free(), halos.lap ^ 1);
            barrier_arrive_expecting(halos.full(), args.halo_bytes);
            if (index >= settled) {
                take_over();
                settled = ALL;
            }
            copy_box(halos.data() + lane * args.halo_spacing, &args.halos,
                     first_channel + chunk * FV_CONV_CHUNK, left + x * across.dilation,
                     top + y * down.dilation, at.image, halos.full());
            halos.advance();
        }
        if (settled != ALL) take_over();
        settled = ALL;
        tile += gridDim.x;
        at = patch_at(args, tile * args.tile_patches + lane);
    }
}

/* Each block asks for its share, so that all the filters are on their way from DRAM at once. */
__device__ __forceinline__ void prefetch_filters(const fv_conv_source &source, int slabs)
{
    constexpr unsigned MOST_LINES = 512;
    const unsigned lines = slabs * source.columns, blocks = gridDim.x * gridDim.y * gridDim.z;
    const unsigned share = min((lines + blocks - 1) / blocks, MOST_LINES);
    const unsigned first = ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * share;
    if (first < lines)
        prefetch_to_l2((const char *)source.filters + (size_t)first * LINE,
                       min(share, lines - first) * LINE);
}

template <int COLUMNS>
__device__ __forceinline__ void load_filters(const fv_conv_patch_args &args, ring filters)
{
    if (threadIdx.x % 32 != 0) return;
    const fv_conv_source &source = args.source;
    const int halo_taps = args.halo_taps_down * args.halo_taps_across;
    const size_t slab_bytes = (size_t)source.columns * LINE;
    const char *first = (const char *)source.filters + (size_t)blockIdx.y * COLUMNS * LINE;
    if (args.filter_lap_mask) prefetch_filters(source, args.halo_count * halo_taps);
    for (int tile = blockIdx.x; tile < args.tiles; tile += gridDim.x) {
        for (int halo = blockIdx.z; halo < args.halo_count; halo += gridDim.z) {
            const char *from = first + halo * halo_taps * slab_bytes;
            for (int done = 0; done < halo_taps; done += args.stage_taps) {
                barrier_wait(filters.free(), filters.lap ^ 1);
                barrier_arrive_expecting(filters.full(), filters.stage_bytes);
#pragma unroll 1
                for (int tap = 0; tap < args.stage_taps; tap++, from += slab_bytes)
                    copy_bytes(filters.data() + tap * COLUMNS * LINE, from, COLUMNS * LINE,
                               filters.full());
                filters.advance();
            }
        }
        if (!args.filter_lap_mask) return;
    }
}

#endif
