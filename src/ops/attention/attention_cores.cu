/* Attention in float32, on operands of either type and any depth.
 * Launch:   a block for each 64 queries of a head, and each 64 numbers of their results.
 * Memory:   tiles of queries and keys; then the weights of 64 keys, and a tile of values.
 * Barriers: two for each tile. All threads reach them.
 * Dropped:  a variant for aligned float32 with no branches round its loads, which was no faster. */
#include "ops/attention/softmax.cuh"
#include "ops/matmul/tiles.cuh"

namespace
{

constexpr int KEYS = FV_TILE_LINES, HALVES = KEYS / FV_TILE_DEPTH;
static_assert(FV_ATTENTION_QUERIES == FV_TILE_LINES);

FV_DEVICE void scale_and_mask(const fv_attention_args &args, const fv_attention_place &at,
                              int query, int key, fv_quad &scores)
{
    const int count = args.keys - key;
    const bool is_masked = args.mask.tokens.rows.data && query < args.queries;
    const fv_quad mask = fv_load_part<4>(args.mask.tokens.rows, at.of(args.mask, query) + key,
                                         is_masked ? count : 0);
#pragma unroll
    for (int i = 0; i < 4; i++)
        scores.v[i] = i < count ? scores.v[i] * args.scale + mask.v[i] : -INFINITY;
}

FV_DEVICE void scale(fv_quad &quad, float factor)
{
#pragma unroll
    for (float &value : quad.v) value *= factor;
}

} // namespace

FV_OP_KERNEL(fv_attention_cores, fv_attention_args)
{
    __shared__ fv_float_tile tiles[2], weights[HALVES];
    fv_release_next();
    const fv_attention_place at(args, FV_ATTENTION_QUERIES);
    const int row = fv_tile_sums::row(), column = fv_tile_sums::column();
    fv_tile_fetch values(args.v.tokens, at.of(args.v), at.first_value, args.value_depth);
    fv_running_softmax<16> softmax[4];
    fv_tile_sums sums;
    fv_wait_for_previous();

#pragma unroll 1
    for (uint32_t key = 0; key < args.keys; key += KEYS) {
        fv_tile_sums scores;
        values.fetch(key, args.keys);
        fv_multiply_tiles(scores, {args.q.tokens, at.of(args.q), at.first_query, args.queries},
                          {args.k.tokens, at.of(args.k), int(key), args.keys}, args.depth, tiles);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            scale_and_mask(args, at, at.first_query + row + i, key + column, scores.rows[i]);
            scale(sums.rows[i], softmax[i].weigh(scores.rows[i].v));
            weights[column / FV_TILE_DEPTH].put(row + i, column % FV_TILE_DEPTH, true,
                                                scores.rows[i]);
        }
#pragma unroll 1
        for (int half = 0; half < HALVES; half++) {
            __syncthreads();
            values.share(tiles[0]);
            if (half + 1 < HALVES) values.fetch(key + FV_TILE_DEPTH, args.keys);
            __syncthreads();
            sums.add(weights[half], tiles[0]);
        }
    }

#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int query = at.first_query + row + i, value = at.first_value + column;
        scale(sums.rows[i], softmax[i].last_factor(args));
        if (query < args.queries)
            fv_store_part(args.y.tokens.rows, at.of(args.y, query) + value, sums.rows[i],
                          args.value_depth - value, args.overflow);
    }
}
