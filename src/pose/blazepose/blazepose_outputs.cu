/* BlazePose's outputs to small results, written straight to pinned memory.
 * Matches: the CPU's loops in batch.c, but for the last bits of expf.
 * Launch:  one block for each tile or crop. */
#include "device/kernel.cuh"
#include "pose/blazepose/outputs.h"

/* Each thread has a run of anchors. It counts its hits, and after the barrier writes them behind
 * those of the threads before it, so the order is the CPU's. */
extern "C" __global__ void __launch_bounds__(FV_BLAZE_HIT_THREADS)
    fv_blaze_find_hits(const fv_blaze_outputs outputs)
{
    constexpr int SHARE = (FV_BLAZE_ANCHORS + FV_BLAZE_HIT_THREADS - 1) / FV_BLAZE_HIT_THREADS;
    __shared__ int counts[FV_BLAZE_HIT_THREADS];
    const int thread = threadIdx.x, first = thread * SHARE;
    const int end = fv_clamp_int(first + SHARE, 0, FV_BLAZE_ANCHORS);
    counts[thread] = fv_blaze_collect_hits(&outputs, blockIdx.x, first, end, nullptr);
    __syncthreads();

    int before = 0;
    for (int other = 0; other < thread; other++) before += counts[other];
    fv_blaze_hits *tile = static_cast<fv_blaze_hits *>(outputs.results) + blockIdx.x;
    if (counts[thread])
        fv_blaze_collect_hits(&outputs, blockIdx.x, first, end, tile->hits + before);
    if (thread == FV_BLAZE_HIT_THREADS - 1) tile->count = before + counts[thread];
}

extern "C" __global__ void __launch_bounds__(FV_BLAZE_BODY_THREADS)
    fv_blaze_read_bodies(const fv_blaze_outputs outputs)
{
    if (threadIdx.x < FV_BLAZE_LANDMARKS) fv_blaze_read_landmark(&outputs, blockIdx.x, threadIdx.x);
}
