/* Attention in float16 with mma.sync, after FlashAttention-2 (Dao, 2023).
 * Matches:  the reference, with the weights rounded to float16; scores and sums are float32.
 * Launch:   a block for each 64 queries of a head, and a warp for 16 of them. Both depths are
 *           multiples of 8, up to the kernel's own, and every token is aligned to 16 bytes.
 * Shares:   where that would leave the GPU idle, a block has 16 queries, and its warps share out
 *           the keys of each stage.
 * Memory:   two stages of keys and values; one is copied while the other is multiplied.
 * Barriers: one for each stage, which both publishes it and frees the other.
 * Measured: H100, 12 heads of 197 tokens by 64: 6.4 us, where attention_cores.cu takes 32. */
#include "ops/attention/softmax.cuh"
#include "ops/conv/cuda/mma.cuh"

namespace
{

constexpr int THREADS = FV_ATTENTION_TENSOR_THREADS;

template <int DEPTH, int KEYS, int SHARES> struct attention {
    static constexpr int OWN_KEYS = KEYS / SHARES;
    using tile = uint16_t[KEYS][DEPTH + 8]; /* padded, so that rows start in other banks */
    struct alignas(16) stage {
        tile keys, values;
    };

    /* A thread always copies the same piece of the same rows. */
    struct tile_copy {
        static constexpr int PASS_ROWS = THREADS / (DEPTH / 8), PASSES = KEYS / PASS_ROWS;
        const int row = threadIdx.x / (DEPTH / 8), column = threadIdx.x % (DEPTH / 8) * 8;
        piece_copy pieces[PASSES];

        FV_METHOD void start(tile &to, const fv_rows &from, int64_t at, int rows, int depth)
        {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++) {
                const int own = row + pass * PASS_ROWS;
                const bool reads = own < rows && column < depth;
                pieces[pass].start_all_or_none((char *)&to[own][column],
                                               (const uint16_t *)from.data +
                                                   (reads ? at + own * from.pitch + column : 0),
                                               reads);
            }
        }

        FV_METHOD void land(tile &to) const
        {
#pragma unroll
            for (int pass = 0; pass < PASSES; pass++)
                pieces[pass].land((char *)&to[row + pass * PASS_ROWS][column]);
        }
    };

    const fv_attention_args &args;
    const fv_attention_place at;
    /* The lane's upper query; its lower one is 8 further on. */
    const int lane = threadIdx.x % 32,
              query = at.first_query + threadIdx.x / 32 / SHARES * 16 + lane / 4;
    const int own_key = threadIdx.x / 32 % SHARES * OWN_KEYS;
    tile_copy key_copy, value_copy;
    uint4 queries[DEPTH / 16];
    float sums[DEPTH / 8][4] = {};
    fv_running_softmax<4> softmax[2];

    explicit FV_METHOD attention(const fv_attention_args &of)
        : args(of), at(of, FV_ATTENTION_QUERIES / SHARES)
    {
    }

    FV_METHOD void start_copies(stage &to, int key)
    {
        const int rows = args.keys - key;
        key_copy.start(to.keys, args.k.tokens.rows, at.of(args.k, key), rows, args.depth);
        value_copy.start(to.values, args.v.tokens.rows, at.of(args.v, key), rows, args.value_depth);
        close_copy_batch();
    }

    FV_METHOD uint32_t query_pair(int token, int depth) const
    {
        const uint16_t *row = (const uint16_t *)args.q.tokens.rows.data + at.of(args.q, token);
        return token < args.queries && depth < args.depth ? *(const uint32_t *)(row + depth) : 0;
    }

    FV_METHOD void load_queries()
    {
#pragma unroll
        for (int step = 0; step < DEPTH / 16; step++) {
            const int depth = step * 16 + lane % 4 * 2;
            queries[step] =
                make_uint4(query_pair(query, depth), query_pair(query + 8, depth),
                           query_pair(query, depth + 8), query_pair(query + 8, depth + 8));
        }
    }

    /* A lane's scores for each of its queries: two from every 8 keys. */
    using lane_scores = float[2][OWN_KEYS / 4];

    FV_METHOD uint32_t key_of(int score, uint32_t first_key) const
    {
        return first_key + own_key + score / 2 * 8 + lane % 4 * 2 + score % 2;
    }

    FV_METHOD void add_scores(const tile &keys, lane_scores &scores) const
    {
        float blocks[OWN_KEYS / 8][4] = {};
#pragma unroll
        for (int step = 0; step < DEPTH / 16; step++)
#pragma unroll
            for (int block = 0; block < OWN_KEYS / 8; block += 2) {
                const uint4 b = load_matrices(
                    &keys[own_key + (block + lane / 16) * 8 + lane % 8][step * 16 + (lane & 8)]);
                multiply_16x8x16(blocks[block], queries[step], b.x, b.y);
                multiply_16x8x16(blocks[block + 1], queries[step], b.z, b.w);
            }
#pragma unroll
        for (int i = 0; i < OWN_KEYS / 2; i++)
            scores[i / 2 % 2][i / 4 * 2 + i % 2] += blocks[i / 4][i % 4] * args.scale;
    }

    /* Places past the end read the last one, as a branch would make each load wait. */
    FV_METHOD void load_mask(lane_scores &mask, int first_key) const
    {
#pragma unroll
        for (int is_lower = 0; is_lower < 2; is_lower++) {
            const float *row = (const float *)args.mask.tokens.rows.data +
                               at.of(args.mask, min(query + 8 * is_lower, args.queries - 1));
#pragma unroll
            for (int i = 0; i < OWN_KEYS / 4; i++)
                mask[is_lower][i] = row[min(key_of(i, first_key), args.keys - 1u)];
        }
    }

    FV_METHOD void add_values(const tile &values, const lane_scores &weights)
    {
#pragma unroll
        for (int step = 0; step < OWN_KEYS / 16; step++) {
            const float *upper = weights[0] + 4 * step, *lower = weights[1] + 4 * step;
            const uint4 a =
                make_uint4(pack_halves(upper[0], upper[1]), pack_halves(lower[0], lower[1]),
                           pack_halves(upper[2], upper[3]), pack_halves(lower[2], lower[3]));
#pragma unroll
            for (int block = 0; block < DEPTH / 8; block += 2) {
                const uint4 b = load_turned_matrices(
                    &values[own_key + step * 16 + lane % 16][(block + lane / 16) * 8]);
                multiply_16x8x16(sums[block], a, b.x, b.y);
                multiply_16x8x16(sums[block + 1], a, b.z, b.w);
            }
        }
    }

    FV_METHOD void scale(int is_lower, float factor)
    {
#pragma unroll
        for (int i = 0; i < DEPTH / 4; i++) sums[i / 2][is_lower * 2 + i % 2] *= factor;
    }

    FV_METHOD void attend(const stage &from, int key)
    {
        lane_scores scores = {};
        if (args.mask.tokens.rows.data) load_mask(scores, key);
        add_scores(from.keys, scores);
        if (args.keys - key < KEYS) {
#pragma unroll
            for (int i = 0; i < OWN_KEYS / 4; i++)
                if (key_of(i, key) >= args.keys) scores[0][i] = scores[1][i] = -INFINITY;
        }
#pragma unroll
        for (int is_lower = 0; is_lower < 2; is_lower++)
            scale(is_lower, softmax[is_lower].weigh(scores[is_lower]));
        add_values(from.values, scores);
    }

    struct share {
        float sums[DEPTH / 2][32];
        fv_running_softmax<4> softmax[2][32];
    };

    /* Leaves the whole result with the first warp, and tells whether this is it. */
    FV_METHOD bool gather(share *shares)
    {
        static_assert(SHARES * sizeof(share) <= 2 * sizeof(stage));
        const int warp = threadIdx.x / 32;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < DEPTH / 2; i++) shares[warp].sums[i][lane] = sums[i / 4][i % 4];
#pragma unroll
        for (int i = 0; i < 2; i++) shares[warp].softmax[i][lane] = softmax[i];
        __syncthreads();
        if (warp) return false;
#pragma unroll 1
        for (const share *other = shares + 1; other < shares + SHARES; other++) {
            const float2 factors[] = {softmax[0].merge(other->softmax[0][lane]),
                                      softmax[1].merge(other->softmax[1][lane])};
#pragma unroll
            for (int i = 0; i < DEPTH / 2; i++) {
                const float2 &by = factors[i / 2 % 2];
                sums[i / 4][i % 4] = sums[i / 4][i % 4] * by.x + other->sums[i][lane] * by.y;
            }
        }
        return true;
    }

    FV_METHOD void finish(int is_lower)
    {
        scale(is_lower, softmax[is_lower].last_factor(args));
        const int token = query + 8 * is_lower;
        const int64_t start = at.of(args.y, token) + lane % 4 * 2;
#pragma unroll
        for (int block = 0; block < DEPTH / 8; block++) {
            const float *pair = sums[block] + 2 * is_lower;
            if (token < args.queries && block * 8 < args.value_depth)
                fv_store(args.y.tokens.rows, start + block * 8, fv_floats<2>{{pair[0], pair[1]}},
                         args.overflow);
        }
    }

    FV_METHOD void run(stage (&stages)[2])
    {
        fv_wait_for_previous();
        fv_release_next();
        start_copies(stages[0], 0);
        load_queries();
#pragma unroll 1
        for (uint32_t key = 0; key < args.keys; key += KEYS) {
            stage &current = stages[key / KEYS % 2];
            key_copy.land(current.keys);
            value_copy.land(current.values);
            wait_for_copies<0>();
            __syncthreads();
            if (key + KEYS < args.keys) start_copies(stages[(key / KEYS + 1) % 2], key + KEYS);
            if (query - lane / 4 < args.queries) attend(current, key);
        }
        if constexpr (SHARES > 1)
            if (!gather(reinterpret_cast<share *>(stages))) return;
        finish(0);
        finish(1);
    }
};

} // namespace

#define KERNEL(name, ...)                                        \
    extern "C" __global__ void __launch_bounds__(THREADS, 2)     \
        fv_attention_tensor_##name(const fv_attention_args args) \
    {                                                            \
        __shared__ attention<__VA_ARGS__>::stage stages[2];      \
        attention<__VA_ARGS__>(args).run(stages);                \
    }

KERNEL(32, 32, 64, 1)
KERNEL(64, 64, 64, 1)
KERNEL(128, 128, 32, 1)
KERNEL(32_shared, 32, 128, FV_ATTENTION_SHARES)
KERNEL(64_shared, 64, 64, FV_ATTENTION_SHARES)
