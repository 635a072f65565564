/* What a one-dimensional block of whole warps does together. Every thread must make each call. */
#ifndef FV_ORB_CUDA_BLOCK_CUH
#define FV_ORB_CUDA_BLOCK_CUH

#include "orb/cuda/work.cuh"

struct running_sum {
    int before, total; /* of the threads before this one, and of all */
};

static __device__ __forceinline__ running_sum sum_over_block(int value)
{
    __shared__ int warp_totals[32];
    const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    int through = value;
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const int earlier = __shfl_up_sync(ALL_LANES, through, step);
        if (lane >= step) through += earlier;
    }
    __syncthreads();
    if (lane == warpSize - 1) warp_totals[warp] = through;
    __syncthreads();
    running_sum sum = {through - value, 0};
    for (int other = 0; other < blockDim.x / warpSize; other++) {
        sum.total += warp_totals[other];
        if (other < warp) sum.before += warp_totals[other];
    }
    return sum;
}

/* The bin at which a count from the top reaches what was wanted, and how much of it that takes. */
struct cut {
    int bin, taken;
};

/* Thread i < 256 brings the weight of bin 255 - i. Where all of them fall short the cut is at 0. */
static __device__ __forceinline__ cut cut_bins(int weight, int wanted)
{
    __shared__ cut found;
    const int above = sum_over_block(weight).before, bin = 255 - int(threadIdx.x);
    if (bin >= 0 && above < wanted && (above + weight >= wanted || bin == 0))
        found = {bin, wanted - above};
    __syncthreads();
    return found;
}

template <typename Key> struct weighted {
    Key key;
    int weight;
};

/* The largest key such that the items with that key or more weigh `wanted`, which is 1 or more; 0
 * if all weigh less. Its weight is what is needed of the items with that very key. This is a radix
 * selection, a byte at a time. */
template <typename Key, typename Item>
static __device__ __forceinline__ weighted<Key> cut_keys(int count, int wanted, Item item)
{
    __shared__ int bins[256];
    Key known = 0, prefix = 0;
#pragma unroll 1
    for (int shift = 8 * sizeof(Key) - 8; shift >= 0; shift -= 8) {
        if (threadIdx.x < 256) bins[threadIdx.x] = 0;
        __syncthreads();
        for (int i = threadIdx.x; i < count; i += blockDim.x) {
            const weighted<Key> one = item(i);
            if ((one.key & known) == prefix) atomicAdd(&bins[one.key >> shift & 255], one.weight);
        }
        __syncthreads();
        const cut at = cut_bins(threadIdx.x < 256 ? bins[255 - threadIdx.x] : 0, wanted);
        wanted = at.taken;
        prefix |= Key(at.bin) << shift;
        known |= Key(255) << shift;
    }
    return {prefix, wanted};
}

enum class verdict { DROP, TIE, KEEP };

/* Closes up the corners that `judge(index, corner)` keeps, and the first `ties` that it calls a
 * tie. Gives their count. */
template <typename Judge>
static __device__ __forceinline__ int keep_corners(fv_orb_corner *corners, int count, int ties,
                                                   Judge judge)
{
    int kept = 0;
    for (int first = 0; first < count; first += blockDim.x) {
        const int i = first + threadIdx.x;
        const fv_orb_corner corner = i < count ? corners[i] : fv_orb_corner{};
        const verdict own = i < count ? judge(i, corner) : verdict::DROP;
        /* One sum counts both kinds, and its barriers part the reads from the writes. */
        const running_sum sum =
            sum_over_block((own == verdict::TIE) << 16 | (own == verdict::KEEP));
        if (own == verdict::KEEP || (own == verdict::TIE && sum.before >> 16 < ties))
            corners[kept + (sum.before & 0xffff) + min(sum.before >> 16, ties)] = corner;
        const int tied = min(sum.total >> 16, ties);
        kept += (sum.total & 0xffff) + tied;
        ties -= tied;
    }
    __syncthreads();
    return kept;
}

#endif
