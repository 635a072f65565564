/* One thread's progress with one ask. Many threads may serve the same ask, in any order. */
#ifndef FV_MATCH_CUDA_SEEKER_CUH
#define FV_MATCH_CUDA_SEEKER_CUH

#include "device/kernel.cuh"
#include "match/cuda/launch.h"

struct row_bits {
    uint4 low, high;
};

__device__ __forceinline__ row_bits load_row(const uint8_t *rows, uint32_t row)
{
    const uint4 *halves = (const uint4 *)rows + 2 * (size_t)row;
    return {__ldg(halves), __ldg(halves + 1)};
}

/* Leaves the sum's lower digit in `a`. */
__device__ __forceinline__ uint32_t carry_of(uint32_t &a, uint32_t b, uint32_t c)
{
    const uint32_t carry = (a & b) | (c & (a | b));
    a ^= b ^ c;
    return carry;
}

/* A bit for each field of `a` and `b` that is not zero. */
__device__ __forceinline__ uint32_t fields_of(uint32_t a, uint32_t b)
{
    return ((a | a >> 1) & 0x55555555) | ((b | b << 1) & 0xaaaaaaaa);
}

/* Counting bits runs at a quarter of the rate of logic, so words are added up first. */
__device__ __forceinline__ uint32_t distance(const row_bits &a, const row_bits &b,
                                             fv_match_norm norm)
{
    uint32_t w[8] = {a.low.x ^ b.low.x,   a.low.y ^ b.low.y,   a.low.z ^ b.low.z,
                     a.low.w ^ b.low.w,   a.high.x ^ b.high.x, a.high.y ^ b.high.y,
                     a.high.z ^ b.high.z, a.high.w ^ b.high.w};
    if (norm == FV_MATCH_HAMMING2)
        return __popc(fields_of(w[0], w[1])) + __popc(fields_of(w[2], w[3])) +
               __popc(fields_of(w[4], w[5])) + __popc(fields_of(w[6], w[7]));
    uint32_t twos = carry_of(w[0], w[1], w[2]);
    const uint32_t second = carry_of(w[0], w[3], w[4]), third = carry_of(w[0], w[5], w[6]);
    const uint32_t fours = carry_of(twos, second, third);
    return __popc(w[0]) + __popc(w[7]) + 2 * __popc(twos) + 4 * __popc(fours);
}

struct seeker {
    const fv_pass &pass;
    fv_ask *ask;
    uint32_t row, room;
    fv_match_key *keys;
    fv_match_key limit;
    fv_match_key best = UINT64_MAX, second = UINT64_MAX; /* not handed in yet */
    uint32_t found = 0;

    __device__ seeker(const fv_pass &of, uint32_t index)
        : pass(of), ask(of.asks + index), row(ask->row), room(ask->room),
          keys(of.keys + ask->first), limit(ask->limit)
    {
    }

    __device__ fv_match_key held(uint32_t place) const
    {
        return ((volatile fv_match_key *)keys)[place];
    }

    /* Each place keeps the lower of two keys and passes on the other, so whatever the order of
     * arrival they end as the lowest keys, sorted. A place only falls: a stale look is harmless. */
    __device__ void insert(fv_match_key key)
    {
        const fv_match_key last = held(room - 1);
        limit = min(limit, last);
        if (key >= last) return;
        uint32_t place = 0;
        for (uint32_t left = room - 1; left > 2; left /= 2)
            if (held(place + left / 2) < key) place += left - left / 2;
        for (; place < room && key < last; place++)
            key = max(key, (fv_match_key)atomicMin((unsigned long long *)keys + place, key));
    }

    __device__ void offer(uint32_t distance, uint32_t searched)
    {
        const fv_match_key key = fv_key(distance, searched);
        if (key >= limit || !fv_pass_allows(&pass, row, searched)) return;
        if (pass.goal == FV_PASS_COUNT) {
            found++;
        } else if (pass.goal == FV_PASS_COLLECT) {
            const uint32_t place = atomicAdd(&ask->found, 1u);
            if (place < room) keys[place] = key;
        } else if (room > 2) {
            insert(key);
        } else {
            second = min(second, max(best, key));
            best = min(best, key);
            limit = min(limit, room == 1 ? best : second);
        }
    }

    /* Also learns the limit that the other threads have reached. */
    __device__ void hand_in()
    {
        if (found) atomicAdd(&ask->found, found);
        found = 0;
        if (pass.goal != FV_PASS_NEAREST) return;
        insert(best);
        if (room == 2 && second <= limit) insert(second);
        best = second = UINT64_MAX;
    }
};

#endif
