/* What the loaders and the warpgroups of conv_patches_sm90.cu share. */
#ifndef FV_OPS_CONV_CUDA_PATCHES_CUH
#define FV_OPS_CONV_CUDA_PATCHES_CUH

#include "ops/conv/cuda/hopper.cuh"

constexpr int LINE = FV_CONV_LINE_BYTES, PIECE = FV_CONV_PIECE_BYTES, GROUP_THREADS = 128;
constexpr int STEP_PIECES = FV_CONV_STEP * sizeof(__half) / PIECE;

/* In this order, which is what the next kernel relies on: see device/cuda/overlap.h. */
__device__ __forceinline__ void take_over()
{
    fv_wait_for_previous();
    fv_release_next();
}

/* One side's place in a ring of stages. */
struct ring {
    uint32_t memory, stage_bytes, full_barriers, free_barriers;
    int stages;
    int stage = 0;
    uint32_t lap = 0;

    __device__ __forceinline__ uint32_t data() const
    {
        return memory + stage * stage_bytes;
    }
    __device__ __forceinline__ uint32_t full() const
    {
        return full_barriers + stage * sizeof(uint64_t);
    }
    __device__ __forceinline__ uint32_t free() const
    {
        return free_barriers + stage * sizeof(uint64_t);
    }
    __device__ __forceinline__ void advance()
    {
        if (++stage == stages) stage = 0, lap ^= 1;
    }
};

/* Its image is past the batch for the spare patches of the last tile, which read zeros. */
struct patch {
    int image, top, left;
};

__device__ __forceinline__ patch patch_at(const fv_conv_patch_args &args, unsigned index)
{
    const unsigned band = index / args.patches_across, image = band / args.patches_down;
    return {(int)image,
            (int)(band - image * args.patches_down) * (FV_PATCH_PIXELS >> args.width_shift),
            (int)(index - band * args.patches_across) << args.width_shift};
}

/* A warp can set up only one barrier at a time, so all of them share the work. */
__device__ __forceinline__ void init_ring(ring stages, int first, int loaders, int readers)
{
#pragma unroll 1
    for (stages.stage = first; stages.stage < stages.stages; stages.stage += blockDim.x / 32) {
        barrier_init(stages.full(), loaders);
        barrier_init(stages.free(), readers);
    }
}

#endif
