/* Top-k and suppression, either side of sort.cu, and the search for what is not zero. */
#include "ops/cuda/packs.cuh"
#include "ops/order/order_cuda.h"

enum { WARP = 32 };

/* Launch: a thread for each element. */
FV_OP_KERNEL(fv_rank_items, fv_rank_args)
{
    fv_release_next();
    const fv_lanes &lanes = args.ranking.lanes;
    const uint32_t lane = fv_thread_number() / lanes.length, i = fv_thread_number() % lanes.length;
    fv_wait_for_previous();
    if (lane >= uint32_t(lanes.count)) return;
    const uint64_t key =
        fv_ranking_key(&args.ranking, fv_lane_start(&lanes, lane) + i * lanes.step);
    args.items[fv_thread_number()] = key << 32 | i;
}

/* Launch: a thread for each result. */
FV_OP_KERNEL(fv_top_indices, fv_rank_args)
{
    fv_release_next();
    const fv_lanes &out = args.out;
    const uint32_t lane = fv_thread_number() / out.length, i = fv_thread_number() % out.length;
    fv_wait_for_previous();
    if (lane >= uint32_t(out.count)) return;
    fv_element_set_integer(out.data, out.type, fv_lane_start(&out, lane) + i * out.step,
                           uint32_t(args.items[int64_t{lane} * args.ranking.lanes.length + i]));
}

FV_DEVICE fv_corners from_member(fv_corners box, int member)
{
    return {__shfl_sync(~0u, box.top, member), __shfl_sync(~0u, box.left, member),
            __shfl_sync(~0u, box.bottom, member), __shfl_sync(~0u, box.right, member)};
}

/* Takes the candidates 32 at a time, best first, until it has enough or they score too low. A warp
 * holds one of them against the boxes kept so far and against the other 31; the first warp then
 * settles who stays. Memory grows with the boxes, not with their pairs.
 * Launch:   a block for each class of each image.
 * Barriers: one before the settling, and one after it. */
extern "C" __global__ void __launch_bounds__(FV_SUPPRESS_THREADS)
    fv_suppress_sorted(const fv_suppress_args args)
{
    __shared__ uint32_t covered_by[WARP]; /* with a candidate's own bit if it is out already */
    __shared__ int32_t total;
    const fv_suppression &rules = args.rules;
    const int lane = blockIdx.x, warp = threadIdx.x / WARP, member = threadIdx.x % WARP;
    const int64_t n = rules.scores.lanes.length, start = lane * args.out.outer_step;
    fv_corners *kept = args.kept + int64_t{lane} * rules.most;
    fv_release_next();
    fv_wait_for_previous();

    int32_t count = 0;
    for (int64_t first = 0; first < n && count < rules.most; first += WARP) {
        const bool exists = first + member < n;
        const int32_t index = exists ? int32_t(args.items[lane * n + first + member]) : 0;
        const float score = fv_score_of(&rules, lane, index);
        if (!__ballot_sync(~0u, exists && !(score <= rules.floor))) break;
        const fv_corners box = fv_corners_of(&rules, lane, index), own = from_member(box, warp);
        bool out = !(__ballot_sync(~0u, exists && fv_score_counts(&rules, score)) >> warp & 1);
        for (int32_t k = member; k < count && !out; k += WARP)
            out = fv_overlap(own, kept[k]) > rules.overlap;
        const uint32_t better =
            __ballot_sync(~0u, member < warp && fv_overlap(own, box) > rules.overlap);
        const uint32_t itself = __ballot_sync(~0u, out) ? 1u << warp : 0;
        if (!member) covered_by[warp] = better | itself;
        __syncthreads();
        if (!warp) {
            uint32_t staying = 0;
            for (int i = 0; i < WARP; i++)
                if (!(covered_by[i] & (staying | 1u << i))) staying |= 1u << i;
            const int32_t slot = count + __popc(staying & ((1u << member) - 1));
            if (staying >> member & 1 && slot < rules.most) {
                kept[slot] = box;
                fv_element_set_real(args.out.data, args.out.type, start + slot,
                                    args.gives_scores ? double(score) : double(index));
            }
            if (!member) total = count + __popc(staying);
        }
        __syncthreads();
        count = total;
    }
    for (int64_t slot = count + threadIdx.x; slot < rules.most; slot += FV_SUPPRESS_THREADS)
        fv_element_set_real(args.out.data, args.out.type, start + slot, args.gives_scores ? 0 : -1);
}

FV_DEVICE bool is_set(const fv_nonzero_args &args, uint32_t i)
{
    if (i >= args.count) return false;
    const int64_t at = i / args.row_length * args.pitch + i % args.row_length;
    return fv_element_real(args.x, args.type, at) != 0;
}

struct tally {
    int32_t before, all;
};

/* The sums of the warps' own numbers, over those before this one and over all. */
FV_DEVICE tally tally_warps(int32_t own)
{
    __shared__ int32_t numbers[FV_OP_THREADS / WARP];
    __syncthreads();
    if (threadIdx.x % WARP == 0) numbers[threadIdx.x / WARP] = own;
    __syncthreads();
    tally sums = {0, 0};
    for (uint32_t warp = 0; warp < FV_OP_THREADS / WARP; warp++) {
        if (warp == threadIdx.x / WARP) sums.before = sums.all;
        sums.all += numbers[warp];
    }
    return sums;
}

FV_DEVICE int32_t block_sum(int32_t own)
{
    for (int reach = 1; reach < WARP; reach *= 2) own += __shfl_xor_sync(~0u, own, reach);
    return tally_warps(own).all;
}

/* Launch, for both: a block for each share of the elements. */
FV_OP_KERNEL(fv_nonzero_count, fv_nonzero_args)
{
    fv_release_next();
    fv_wait_for_previous();
    int32_t own = 0;
    for (uint32_t i = threadIdx.x; i < args.share; i += FV_OP_THREADS)
        own += is_set(args, blockIdx.x * args.share + i);
    own = block_sum(own);
    if (!threadIdx.x) args.found[blockIdx.x] = own;
}

FV_OP_KERNEL(fv_nonzero_list, fv_nonzero_args)
{
    fv_release_next();
    fv_wait_for_previous();
    int32_t next = 0, total = 0;
    for (uint32_t block = threadIdx.x; block < gridDim.x; block += FV_OP_THREADS) {
        total += args.found[block];
        if (block < blockIdx.x) next += args.found[block];
    }
    next = block_sum(next);
    total = block_sum(total);
    for (uint32_t turn = 0; turn < args.share; turn += FV_OP_THREADS) {
        const uint32_t i = blockIdx.x * args.share + turn + threadIdx.x;
        const bool set = is_set(args, i);
        const uint32_t votes = __ballot_sync(~0u, set), below = (1u << threadIdx.x % WARP) - 1;
        const tally sums = tally_warps(__popc(votes));
        if (set) args.places[next + sums.before + __popc(votes & below)] = int32_t(i);
        if (i >= uint32_t(total) && i < args.count) args.places[i] = 0;
        next += sums.all;
    }
    if (!fv_thread_number()) args.places[args.count] = total;
}
