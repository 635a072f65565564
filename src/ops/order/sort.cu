/* A bitonic network sorts short runs in shared memory. Then each launch merges pairs of runs: an
 * item's new place is its old one plus the number of lesser items in the other run. Runs are cut
 * off at what is wanted, so for a top-k each launch has half the work of the one before. */
#include "ops/cuda/packs.cuh"
#include "ops/order/sort.h"

/* Where a slot of the grid's padded runs is among the items; -1 for padding. */
FV_DEVICE int64_t item_at(const fv_sort_args &args, uint32_t slot)
{
    const uint32_t padded = args.runs * args.width, lane = slot / padded, place = slot % padded;
    return lane < args.lanes && place < args.length ? int64_t{lane} * args.length + place : -1;
}

/* Launch: a thread for each two slots, and a block for each FV_SORT_RUN, which may be many runs. */
extern "C" __global__ void __launch_bounds__(FV_SORT_RUN / 2) fv_sort_runs(const fv_sort_args args)
{
    __shared__ uint64_t slots[FV_SORT_RUN];
    fv_release_next();
    const uint32_t own = 2 * threadIdx.x, first = blockIdx.x * FV_SORT_RUN + own;
    const int64_t at[2] = {item_at(args, first), item_at(args, first + 1)};
    fv_wait_for_previous();
    for (int i = 0; i < 2; i++) slots[own + i] = at[i] < 0 ? UINT64_MAX : args.items[at[i]];
    for (uint32_t size = 2; size <= args.width; size *= 2)
        for (uint32_t gap = size / 2; gap; gap /= 2) {
            const uint32_t low = own - (threadIdx.x & (gap - 1));
            const uint32_t high = low ^ (gap == size / 2 ? size - 1 : gap);
            __syncthreads();
            const uint64_t a = slots[low], b = slots[high];
            if (a < b) continue;
            slots[low] = b;
            slots[high] = a;
        }
    __syncthreads();
    for (int i = 0; i < 2; i++)
        if (at[i] >= 0) args.items[at[i]] = slots[own + i];
}

/* Launch: a thread for each wanted place of each run. */
FV_OP_KERNEL(fv_merge_runs, fv_sort_args)
{
    fv_release_next();
    const uint32_t most = min(args.width, args.wanted), place = fv_thread_number() % most;
    const uint32_t run = fv_thread_number() / most % args.runs;
    const uint32_t lane = fv_thread_number() / most / args.runs;
    fv_wait_for_previous();
    if (lane >= args.lanes || run * args.width + place >= args.length) return;

    const int64_t start = int64_t{lane} * args.length;
    const uint64_t item = args.items[start + run * args.width + place];
    const uint32_t other = (run ^ 1) * args.width;
    uint32_t lesser = 0, end = (run ^ 1) < args.runs ? min(most, args.length - other) : 0;
    while (lesser < end) {
        const uint32_t middle = (lesser + end) / 2;
        if (args.items[start + other + middle] < item)
            lesser = middle + 1;
        else
            end = middle;
    }
    if (place + lesser < args.wanted)
        args.spare[start + (run & ~1u) * args.width + place + lesser] = item;
}
