/* Products of 64 x 32 tiles of matrices that lie either way round, in either type, by a block of
 * FV_OP_THREADS. */
#ifndef FV_OPS_MATMUL_TILES_CUH
#define FV_OPS_MATMUL_TILES_CUH

#include "ops/cuda/packs.cuh"
#include "ops/matmul/matmul_cuda.h"

using fv_quad = fv_floats<4>;

/* Both are padded, so that neighbouring rows start in other banks. */
struct alignas(16) fv_float_tile {
    float at[FV_TILE_DEPTH][FV_TILE_LINES + 4];

    FV_METHOD void put(int line, int depth, bool along_depth, const fv_quad &quad)
    {
        if (!along_depth) return fv_store(&at[depth][line], quad);
#pragma unroll
        for (int i = 0; i < 4; i++) at[depth + i][line] = quad.v[i];
    }
};

struct alignas(16) fv_half_tile {
    uint16_t at[FV_TILE_LINES][FV_TILE_DEPTH + 8];

    FV_METHOD void put(int line, int depth, bool along_depth, const fv_quad &quad)
    {
        if (along_depth) return fv_store(&at[line][depth], quad, nullptr);
#pragma unroll
        for (int i = 0; i < 4; i++) at[line + i][depth] = __half_as_ushort(__float2half(quad.v[i]));
    }
};

/* A tile on its way from global to shared memory. What lies past the matrix's edge is zero. */
struct fv_tile_fetch {
    static constexpr int PASSES = FV_TILE_LINES * FV_TILE_DEPTH / 4 / FV_OP_THREADS;
    const fv_factor &factor;
    int64_t start; /* of the first line */
    int lines;
    fv_quad held[PASSES];

    FV_METHOD fv_tile_fetch(const fv_factor &of, int64_t matrix, int first_line, int line_count)
        : factor(of), start(matrix + first_line * (of.lines_are_rows ? of.rows.pitch : 1)),
          lines(line_count - first_line)
    {
    }

    /* Of rows, a warp takes 8 numbers each from 16, which it can turn without a bank conflict. */
    FV_METHOD int line() const
    {
        const int t = threadIdx.x;
        return factor.lines_are_rows ? t % 16 + t / 32 % 4 * 16 : t % 16 * 4;
    }

    FV_METHOD int depth(int pass) const
    {
        const int t = threadIdx.x;
        return pass * 16 + (factor.lines_are_rows ? t / 16 % 2 * 4 + t / 128 * 8 : t / 16);
    }

    FV_METHOD void fetch(int first_depth, int depth_count)
    {
#pragma unroll
        for (int pass = 0; pass < PASSES; pass++) {
            const int lines_left = lines - line(), left = depth_count - first_depth - depth(pass);
            const int64_t k = int64_t{first_depth} + depth(pass), pitch = factor.rows.pitch;
            const int64_t at = factor.lines_are_rows ? line() * pitch + k : k * pitch + line();
            const int count = factor.lines_are_rows ? left : lines_left;
            held[pass] =
                fv_load_part<4>(factor.rows, start + at, min(left, lines_left) > 0 ? count : 0);
        }
    }

    template <typename Tile> FV_METHOD void share(Tile &to) const
    {
#pragma unroll
        for (int pass = 0; pass < PASSES; pass++)
            to.put(line(), depth(pass), factor.lines_are_rows, held[pass]);
    }
};

/* A thread's 4 x 4 sums on CUDA cores. Half a warp has whole rows. */
struct fv_tile_sums {
    fv_quad rows[4] = {};

    static FV_METHOD int row()
    {
        return threadIdx.x / 16 * 4;
    }

    static FV_METHOD int column()
    {
        return threadIdx.x % 16 * 4;
    }

    FV_METHOD void add(const fv_float_tile &a, const fv_float_tile &b)
    {
#pragma unroll 8
        for (int k = 0; k < FV_TILE_DEPTH; k++) {
            const fv_quad left = fv_load<4>(&a.at[k][row()]),
                          right = fv_load<4>(&b.at[k][column()]);
#pragma unroll
            for (int i = 0; i < 16; i++) rows[i / 4].v[i % 4] += left.v[i / 4] * right.v[i % 4];
        }
    }
};

/* Adds up the whole depth, fetching each pair of tiles while the one before is multiplied. The
 * tiles may still be in use by other threads on entry, and on return. */
template <typename Sums, typename Tile>
FV_DEVICE void fv_multiply_tiles(Sums &sums, fv_tile_fetch a, fv_tile_fetch b, int depth,
                                 Tile (&tiles)[2])
{
    a.fetch(0, depth);
    b.fetch(0, depth);
#pragma unroll 1
    for (int left = depth; left > 0; left -= FV_TILE_DEPTH) {
        __syncthreads();
        a.share(tiles[0]);
        b.share(tiles[1]);
        if (left > FV_TILE_DEPTH) {
            a.fetch(depth - left + FV_TILE_DEPTH, depth);
            b.fetch(depth - left + FV_TILE_DEPTH, depth);
        }
        __syncthreads();
        sums.add(tiles[0], tiles[1]);
    }
}

#endif
