/* What a one-dimensional block of whole warps does together. Every thread must make each call. */
#ifndef FV_ORB_CUDA_BLOCK_CUH
#define FV_ORB_CUDA_BLOCK_CUH

#include "orb/cuda/work.cuh"

struct running_sum {
    int before, total; /* of the threads before this one, and of all */
};

static __device__ __forceinline__ int sum_through_lane(int value)
{
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const int earlier = __shfl_up_sync(ALL_LANES, value, step);
        if (threadIdx.x % 32 >= step) value += earlier;
    }
    return value;
}

static __device__ __forceinline__ running_sum sum_over_block(int value)
{
    __shared__ int warp_totals[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int through = sum_through_lane(value);
    __syncthreads();
    if (lane == 31) warp_totals[warp] = through;
    __syncthreads();
    const int own = lane < blockDim.x / 32 ? warp_totals[lane] : 0, warps = sum_through_lane(own);
    return {__shfl_sync(ALL_LANES, warps - own, warp) + through - value,
            __shfl_sync(ALL_LANES, warps, 31)};
}

constexpr int IN_FLIGHT = 4;

/* use(i, load(i)) for each i below `count`. A thread loads several before it uses one, since a lone
 * block has little else to do while it waits for memory. */
template <typename Load, typename Use>
static __device__ __forceinline__ void for_each(int count, Load load, Use use)
{
    for (int first = threadIdx.x; first < count; first += IN_FLIGHT * blockDim.x) {
        decltype(load(0)) items[IN_FLIGHT];
#pragma unroll
        for (int turn = 0; turn < IN_FLIGHT; turn++) {
            const int i = first + turn * blockDim.x;
            items[turn] = load(i < count ? i : first);
        }
#pragma unroll
        for (int turn = 0; turn < IN_FLIGHT; turn++) {
            const int i = first + turn * blockDim.x;
            if (i < count) use(i, items[turn]);
        }
    }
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

/* Such that one sum counts both kinds. */
enum class verdict { DROP = 0, KEEP = 1, TIE = 1 << 16 };

/* Closes up the corners that `judge(index, corner)` keeps, and the first `ties` that it calls a
 * tie. Gives their count. */
template <typename Judge>
static __device__ __forceinline__ int keep_corners(fv_orb_corner *corners, int count, int ties,
                                                   Judge judge)
{
    int kept = 0;
    for (int start = 0; start < count; start += IN_FLIGHT * blockDim.x) {
        const int first = start + IN_FLIGHT * threadIdx.x;
        fv_orb_corner own[IN_FLIGHT];
        verdict verdicts[IN_FLIGHT] = {};
        int both = 0;
#pragma unroll
        for (int j = 0; first < count && j < IN_FLIGHT; j++) {
            const int i = min(first + j, count - 1);
            own[j] = corners[i];
            const verdict judged = judge(i, own[j]);
            verdicts[j] = first + j < count ? judged : verdict::DROP;
            both += int(verdicts[j]);
        }
        /* The sum's barriers part the reads from the writes. */
        running_sum sum = sum_over_block(both);
#pragma unroll
        for (int j = 0; j < IN_FLIGHT; j++) {
            if (verdicts[j] == verdict::KEEP ||
                (verdicts[j] == verdict::TIE && sum.before >> 16 < ties))
                corners[kept + (sum.before & 0xffff) + min(sum.before >> 16, ties)] = own[j];
            sum.before += int(verdicts[j]);
        }
        const int tied = min(sum.total >> 16, ties);
        kept += (sum.total & 0xffff) + tied;
        ties -= tied;
    }
    __syncthreads();
    return kept;
}

#endif
