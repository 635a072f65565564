/* Convolution as a matrix product in float32: pixels by (taps x input channels) by output channels.
 * The left matrix is never made: its quads of channels are gathered from the image.
 * Launch:   one block for each tile of each group.
 * Memory:   two steps of both matrices are in shared memory; the next is fetched into registers
 *           while one is multiplied.
 * Slices:   a small tile needs fewer threads than a block has, so teams of threads each take a
 *           slice of every step, and their sums are added in a fixed order. That keeps the GPU busy
 *           on layers with few pixels and many channels.
 * Barriers: one for each step, and two for each round of the ending. All threads reach them.
 * Dropped:  a 128x128 tile, which was at best as fast as 128x64. */
#include "ops/conv/cuda/cores_ending.cuh"

constexpr int QUAD = FV_CORES_QUAD;
using quad = fv_floats<QUAD>;

template <int ROWS, int COLUMNS, int DEPTH, int OWN_ROWS, int OWN_COLUMNS> struct product {
    static constexpr int OWN_QUADS = OWN_COLUMNS / QUAD;
    static constexpr int TEAM_WIDTH = COLUMNS / OWN_COLUMNS, TEAM_HEIGHT = ROWS / OWN_ROWS;
    static constexpr int TEAM = TEAM_WIDTH * TEAM_HEIGHT, SLICES = FV_OP_THREADS / TEAM;
    static constexpr int SLICE_DEPTH = DEPTH / SLICES;
    static constexpr int X_PASS = FV_OP_THREADS / (DEPTH / QUAD); /* rows fetched at once */
    static constexpr int FILTER_PASS = FV_OP_THREADS / (COLUMNS / QUAD);
    static constexpr int X_PASSES = ROWS / X_PASS;
    static constexpr int FILTER_PASSES = (DEPTH + FILTER_PASS - 1) / FILTER_PASS;
    static constexpr int ROUND = 4; /* quads that each thread hands over at once */
    static_assert(SLICES * TEAM == FV_OP_THREADS && SLICE_DEPTH % QUAD == 0, "whole slices");
    static_assert(ROWS % X_PASS == 0 && OWN_ROWS % ROUND == 0, "whole passes and rounds");

    struct step {
        float x[ROWS][DEPTH + QUAD]; /* padded, so that neighbouring rows are in other banks */
        float filter[DEPTH][COLUMNS];
    };

    struct alignas(16) memory {
        union {
            step steps[2];
            float handed[ROUND][FV_OP_THREADS][QUAD];
        };
        float bias[COLUMNS], slopes[COLUMNS];
    };

    /* A window's corner on the image, and that pixel's number. */
    struct corner {
        int y, x;
        uint32_t pixel;
    };

    const fv_cores_args &args;
    memory &shared;
    int group, first_row, first_column;
    corner corners[X_PASSES];
    int64_t x_at[X_PASSES]; /* -1 in the padding */
    int channels_left = 0;  /* of the tap that x_at is in */
    const float *filter;    /* this thread's first quad, and the rows from there on */
    int filter_rows;
    quad next_x[X_PASSES], next_filter[FILTER_PASSES], sums[OWN_QUADS][OWN_ROWS] = {};

    FV_METHOD product(const fv_cores_args &of, memory &in) : args(of), shared(in)
    {
        uint32_t block = blockIdx.x;
        first_column = fv_split(block, args.column_tiles) * COLUMNS;
        first_row = fv_split(block, args.row_tiles) * ROWS;
        group = block;
        const int padded = (args.group_outputs.value + QUAD - 1) / QUAD * QUAD;
        const int column = first_column + threadIdx.x % (COLUMNS / QUAD) * QUAD;
        const int filter_row = threadIdx.x / (COLUMNS / QUAD);
        filter = args.filter + int64_t{filter_row} * args.filter_pitch + (group * padded + column);
        filter_rows = column < padded ? args.filter_rows - filter_row : 0;
#pragma unroll
        for (int i = 0; i < X_PASSES; i++) {
            /* Rows past the end repeat the last, and are not stored. */
            const uint32_t row = first_row + threadIdx.x / (DEPTH / QUAD) + i * X_PASS;
            const fv_place at = fv_place_in(args.grid, min(row, args.grid.count - 1));
            const int y = at.y * args.down.stride - args.down.before;
            const int x = at.x * args.across.stride - args.across.before;
            corners[i] = {y, x, (uint32_t(at.image) * args.down.in + y) * args.across.in + x};
        }
    }

    /* Finds the tap and the channel of this thread's quad in the step at `depth`. */
    FV_METHOD void seek(int depth)
    {
        uint32_t tap = depth / QUAD + threadIdx.x % (DEPTH / QUAD);
        const int channel = fv_split(tap, args.quads) * QUAD;
        const uint32_t right = fv_split(tap, args.taps_across) * args.across.dilation;
        const uint32_t down = tap * args.down.dilation;
        channels_left = args.group_inputs - channel;
#pragma unroll
        for (int i = 0; i < X_PASSES; i++) {
            const uint32_t pixel = corners[i].pixel + down * args.across.in + right;
            const bool inside = tap < args.down.taps && corners[i].y + down < args.down.in &&
                                corners[i].x + right < args.across.in;
            x_at[i] =
                inside ? fv_offset_in(args.x, pixel, group * args.group_inputs + channel) : -1;
        }
    }

    template <bool FLOAT_QUADS> FV_METHOD void fetch_x(int depth)
    {
        if (channels_left <= 0) seek(depth);
#pragma unroll
        for (int i = 0; i < X_PASSES; i++) {
            const bool inside = x_at[i] >= 0;
            const float *floats = static_cast<const float *>(args.x.data) + x_at[i];
            next_x[i] = FLOAT_QUADS
                            ? fv_widen(fv_load_if<QUAD>(inside, floats))
                            : fv_load_part<QUAD>(args.x, x_at[i], inside ? channels_left : 0);
            if (inside) x_at[i] += DEPTH;
        }
        channels_left -= DEPTH;
    }

    FV_METHOD void fetch_filter(int depth)
    {
#pragma unroll
        for (int i = 0; i < FILTER_PASSES; i++) {
            const int row = depth + i * FILTER_PASS;
            next_filter[i] =
                fv_widen(fv_load_if<QUAD>(row < filter_rows, filter + row * args.filter_pitch));
        }
    }

    FV_METHOD void share(step &to) const
    {
#pragma unroll
        for (int i = 0; i < X_PASSES; i++)
            fv_store(&to.x[threadIdx.x / (DEPTH / QUAD) + i * X_PASS]
                          [threadIdx.x % (DEPTH / QUAD) * QUAD],
                     next_x[i]);
#pragma unroll
        for (int i = 0; i < FILTER_PASSES; i++) {
            const int row = threadIdx.x / (COLUMNS / QUAD) + i * FILTER_PASS;
            if (DEPTH % FILTER_PASS == 0 || row < DEPTH)
                fv_store(&to.filter[row][threadIdx.x % (COLUMNS / QUAD) * QUAD], next_filter[i]);
        }
    }

    /* A team's rows and quads are interleaved, so that a warp's reads do not share a bank. */
    static FV_METHOD int own_row(int i)
    {
        return threadIdx.x % TEAM / TEAM_WIDTH + i * TEAM_HEIGHT;
    }

    static FV_METHOD int own_column(int j)
    {
        return (threadIdx.x % TEAM_WIDTH + j * TEAM_WIDTH) * QUAD;
    }

    static FV_METHOD int slice()
    {
        return SLICES > 1 ? threadIdx.x / TEAM : 0;
    }

    FV_METHOD void multiply(const step &from)
    {
#pragma unroll
        for (int offset = 0; offset < SLICE_DEPTH; offset += QUAD) {
            const int depth = slice() * SLICE_DEPTH + offset;
            quad x[OWN_ROWS];
#pragma unroll
            for (int i = 0; i < OWN_ROWS; i++) x[i] = fv_load<QUAD>(&from.x[own_row(i)][depth]);
#pragma unroll
            for (int k = 0; k < QUAD; k++)
#pragma unroll
                for (int j = 0; j < OWN_QUADS; j++) {
                    const quad weights = fv_load<QUAD>(&from.filter[depth + k][own_column(j)]);
#pragma unroll
                    for (int i = 0; i < OWN_ROWS; i++)
#pragma unroll
                        for (int c = 0; c < QUAD; c++) sums[j][i].v[c] += x[i].v[k] * weights.v[c];
                }
        }
    }

    /* The slices take turns to add up and store the quads that were handed over. */
    FV_METHOD void finish_round(int first, int column) const
    {
        const int count = int(args.group_outputs.value) - first_column - column;
#pragma unroll 1
        for (int i = slice(); i < ROUND; i += SLICES) {
            const uint32_t pixel = uint32_t(first_row) + own_row(first + i);
            if (pixel >= args.grid.count || count <= 0) continue;
            quad sum = fv_load<QUAD>(shared.bias + column);
#pragma unroll
            for (int other = 0; other < SLICES; other++) {
                const quad part =
                    fv_load<QUAD>(shared.handed[i][other * TEAM + threadIdx.x % TEAM]);
#pragma unroll
                for (int c = 0; c < QUAD; c++) sum.v[c] += part.v[c];
            }
            const int channel = group * args.group_outputs.value + first_column + column;
            sum = fv_ending(args, pixel, channel, sum, fv_load<QUAD>(shared.slopes + column));
            fv_store_part(args.out, fv_offset_in(args.out, pixel, channel), sum, count,
                          args.overflow);
        }
    }

    FV_METHOD void finish() const
    {
#pragma unroll
        for (int j = 0; j < OWN_QUADS; j++)
#pragma unroll
            for (int first = 0; first < OWN_ROWS; first += ROUND) {
                __syncthreads();
#pragma unroll
                for (int i = 0; i < ROUND; i++)
                    fv_store(shared.handed[i][threadIdx.x], sums[j][first + i]);
                if (SLICES > 1) __syncthreads();
                finish_round(first, own_column(j));
            }
    }

    FV_METHOD void share_vectors() const
    {
        if (threadIdx.x >= COLUMNS) return;
        const int channel = group * args.group_outputs.value +
                            min(first_column + threadIdx.x, args.group_outputs.value - 1);
        const float bias = fv_bias_of(args, channel), slope = fv_slope_of(args, channel);
        shared.bias[threadIdx.x] = bias;
        shared.slopes[threadIdx.x] = slope;
    }

    /* The usual form of x has a loop of its own, in which nothing waits for a load. */
    template <bool FLOAT_QUADS> FV_METHOD void sum_up()
    {
        fetch_x<FLOAT_QUADS>(0);
        share_vectors();
#pragma unroll 1
        for (uint32_t depth = 0; depth < args.filter_rows; depth += DEPTH) {
            step &current = shared.steps[depth / DEPTH % 2];
            share(current);
            if (depth + DEPTH < args.filter_rows) {
                fetch_filter(depth + DEPTH);
                fetch_x<FLOAT_QUADS>(depth + DEPTH);
            }
            __syncthreads(); /* after the loads, or the compiler delays them */
            multiply(current);
        }
    }

    FV_METHOD void run()
    {
        fetch_filter(0);
        seek(0);
        fv_wait_for_previous();
        if (args.x_is_float_quads)
            sum_up<true>();
        else
            sum_up<false>();
        finish();
    }
};

#define KERNEL(rows, columns, depth, own_rows, own_columns, resident, ...) \
    extern "C" __global__ void __launch_bounds__(FV_OP_THREADS, resident)  \
        fv_product_##rows##x##columns(const fv_cores_args args)            \
    {                                                                      \
        using tile = product<rows, columns, depth, own_rows, own_columns>; \
        __shared__ tile::memory shared;                                    \
        fv_release_next();                                                 \
        tile(args, shared).run();                                          \
    }
FV_CORES_TILES(KERNEL)
