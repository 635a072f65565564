/* The threads that share a line: see lines_cuda.h.
 * Barriers: two for each bit of a team that lies above the warp, in every join. Teams past the last
 *           line have no steps, and reach them too. */
#ifndef FV_OPS_REDUCE_TEAM_CUH
#define FV_OPS_REDUCE_TEAM_CUH

#include "ops/cuda/packs.cuh"
#include "ops/reduce/folds.h"
#include "ops/reduce/lines_cuda.h"

template <int WORDS> FV_DEVICE auto fv_team_exchange()
{
    __shared__ uint32_t words[WORDS][FV_OP_THREADS];
    return words;
}

struct fv_team {
    const fv_lines_args &args;
    uint32_t member, size, steps; /* it takes member, member + size and so on, below steps */
    int64_t start[2];
    bool leads; /* the one that writes a result of the whole line */

    /* Returns once the kernel before this one has ended. */
    FV_METHOD explicit fv_team(const fv_lines_args &of) : args(of)
    {
        fv_release_next();
        size = 1u << args.team_bits;
        member = threadIdx.x >> args.team_shift & (size - 1);
        const uint32_t within = (threadIdx.x & ((1u << args.team_shift) - 1)) |
                                threadIdx.x >> (args.team_shift + args.team_bits);
        const uint32_t line = blockIdx.x * (FV_OP_THREADS >> args.team_bits) + within;
        fv_walk_to(args.across, line, start);
        steps = line < args.across.count ? args.along.count : 0;
        leads = line < args.across.count && !member;
        fv_wait_for_previous();
    }

    /* Gives every member the join of all their values, in a fixed order. */
    template <typename T, typename Join> FV_METHOD T join(T own, Join both) const
    {
        constexpr int WORDS = sizeof(T) / sizeof(uint32_t);
        uint32_t(*exchange)[FV_OP_THREADS] = fv_team_exchange<WORDS>();
        const uint32_t end = size << args.team_shift;
        for (uint32_t bit = 1u << args.team_shift; bit < end; bit *= 2) {
            uint32_t words[WORDS];
            memcpy(words, &own, sizeof own);
            if (bit < 32) {
#pragma unroll
                for (uint32_t &word : words) word = __shfl_xor_sync(~0u, word, bit);
            } else {
#pragma unroll
                for (int i = 0; i < WORDS; i++) exchange[i][threadIdx.x] = words[i];
                __syncthreads();
#pragma unroll
                for (int i = 0; i < WORDS; i++) words[i] = exchange[i][threadIdx.x ^ bit];
                __syncthreads();
            }
            T other;
            memcpy(&other, words, sizeof other);
            own = both(own, other);
        }
        return own;
    }
};

#endif
