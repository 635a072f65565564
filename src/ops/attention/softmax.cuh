/* What both attention kernels share: a block's place, and a softmax that takes its scores a tile at
 * a time (Milakov and Gimelshein, 2018), so that they never leave the registers. */
#ifndef FV_OPS_ATTENTION_SOFTMAX_CUH
#define FV_OPS_ATTENTION_SOFTMAX_CUH

#include "ops/attention/attention_cuda.h"
#include "ops/cuda/packs.cuh"

struct fv_attention_place {
    uint32_t item;
    int head, first_query, first_value;

    FV_METHOD fv_attention_place(const fv_attention_args &args, int queries) : item(blockIdx.x)
    {
        first_value = fv_split(item, args.value_tiles) * FV_TILE_LINES;
        first_query = fv_split(item, args.query_tiles) * queries;
        head = fv_split(item, args.heads);
    }

    FV_METHOD int64_t of(const fv_heads &heads, int token = 0) const
    {
        return item * heads.item_step + head * heads.head_step + token * heads.tokens.rows.pitch;
    }
};

/* One query's, held by LANES neighbouring lanes that all call each method. */
template <int LANES> struct fv_running_softmax {
    float best = -INFINITY, total = 0.0f; /* the total is this lane's share */

    FV_METHOD float shift() const
    {
        return best == -INFINITY ? 0.0f : best;
    }

    /* Turns scores into weights, and returns the factor for all that was summed before. */
    template <int N> FV_METHOD float weigh(float (&scores)[N])
    {
        const float before = best;
#pragma unroll
        for (float score : scores) best = fmaxf(best, score);
#pragma unroll
        for (int flip = 1; flip < LANES; flip *= 2)
            best = fmaxf(best, __shfl_xor_sync(~0u, best, flip));
        const float factor = __expf(before - shift());
        total *= factor;
#pragma unroll
        for (float &score : scores) total += score = __expf(score - shift());
        return factor;
    }

    /* Takes in the softmax of other keys. Gives the factors for the sums of each. */
    FV_METHOD float2 merge(const fv_running_softmax &other)
    {
        const float before = best;
        best = fmaxf(best, other.best);
        const float2 factors = make_float2(__expf(before - shift()), __expf(other.best - shift()));
        total = total * factors.x + other.total * factors.y;
        return factors;
    }

    FV_METHOD float last_factor(const fv_attention_args &args)
    {
#pragma unroll
        for (int flip = 1; flip < LANES; flip *= 2) total += __shfl_xor_sync(~0u, total, flip);
        return total == 0.0f && args.zeroes_masked_rows ? 0.0f : 1.0f / total;
    }
};

#endif
