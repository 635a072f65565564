/* A block's level, and its memory. */
#ifndef FV_ORB_CUDA_WORK_CUH
#define FV_ORB_CUDA_WORK_CUH

#include "device/kernel.cuh"
#include "orb/cuda/plan.h"
#include "orb/formulas.h"

constexpr unsigned ALL_LANES = ~0u;

struct level_work {
    const fv_orb_plan &plan;
    const fv_orb_layer &layer;
    uint8_t *arena;    /* the frame's part */
    int octave, block; /* the block is counted within the level */

    template <typename T> __device__ T *at(size_t offset) const
    {
        return reinterpret_cast<T *>(arena + offset);
    }

    __device__ fv_orb_tally &tally() const
    {
        return at<fv_orb_tally>(FV_ORB_TALLIES_AT)[octave];
    }
};

static __device__ __forceinline__ level_work work_of_block(const fv_orb_args &args)
{
    const int block = blockIdx.x;
    int octave = 0, first = 0;
    while (block >= args.block_ends[octave]) first = args.block_ends[octave++];
    return {*args.plan, args.plan->layers[octave], args.arena + blockIdx.y * args.frame_bytes,
            octave, block - first};
}

/* With `spread`: the cell that tests a pixel. */
static __device__ __forceinline__ int cell_of(const fv_orb_level &level, int x, int y)
{
    return (y - level.edge) / level.grid.cell_height * level.grid.columns +
           (x - level.edge) / level.grid.cell_width;
}

#endif
