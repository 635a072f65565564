/* One tile of a level, in shared memory. A lane works on a word of 4 pixels, and a warp on a row:
 * the tile's 30 words, and one more at each side. */
#ifndef FV_ORB_CUDA_TILE_CUH
#define FV_ORB_CUDA_TILE_CUH

#include "orb/cuda/work.cuh"

constexpr int ROW_WORDS = 32, ROW_BYTES = 4 * ROW_WORDS;
constexpr int HALO = FV_ORB_RING + 1; /* the ring of a neighbour */
constexpr int ROWS_PER_WARP = (FV_ORB_TILE_HEIGHT + 2) / FV_ORB_CORNER_WARPS;
constexpr int PIXEL_ROWS = FV_ORB_TILE_HEIGHT + 2 * HALO;
static_assert(FV_ORB_TILE_WIDTH + 2 * HALO == ROW_BYTES, "a warp spans a row");
static_assert(ROWS_PER_WARP * FV_ORB_CORNER_WARPS == FV_ORB_TILE_HEIGHT + 2, "warps share rows");

struct tile_memory {
    float4 smoothed_rows[PIXEL_ROWS][ROW_WORDS];
    /* The outer lanes read a word past their rows, for results that nobody uses. */
    uint32_t padded_pixels[1 + PIXEL_ROWS * ROW_WORDS + 1];
    uint32_t contrasts[FV_ORB_TILE_HEIGHT + 2][ROW_WORDS];
    int32_t scores[FV_ORB_SCORES];

    /* This lane's word, in a row counted from the top of the halo. */
    __device__ uint32_t *pixels(int row)
    {
        return &padded_pixels[1 + row * ROW_WORDS + threadIdx.x];
    }
};

struct tile_place {
    int x, top; /* of this lane's word, and of the tile */
    int width, height, pitch;
    bool stores; /* the word is in the tile, and in the plane */
};

/* fv_orb_mirror without its division, as far out as a ring reaches. */
static __device__ __forceinline__ int mirror_near(int at, int side)
{
    at = abs(min(at, side + FV_ORB_RING));
    while (at >= side) at = abs(max(2 * side - 2, 1) - at);
    return at;
}

static __device__ __forceinline__ void load_tile(const uint8_t *plane, const tile_place &place,
                                                 tile_memory &memory)
{
    constexpr int TURNS = (PIXEL_ROWS + FV_ORB_CORNER_WARPS - 1) / FV_ORB_CORNER_WARPS;
    /* Mirrored or not, a word's pixels come from at most two aligned words. */
    int columns[4];
#pragma unroll
    for (int i = 0; i < 4; i++) columns[i] = mirror_near(place.x + i, place.width);
    const int first = min(min(columns[0], columns[1]), min(columns[2], columns[3])) & ~3;
    const int picks =
        columns[0] + (columns[1] << 4) + (columns[2] << 8) + (columns[3] << 12) - first * 0x1111;
    uint32_t low[TURNS], high[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int y = place.top - HALO + turn * FV_ORB_CORNER_WARPS + threadIdx.y;
        const int row = mirror_near(y, place.height);
        const uint32_t *words =
            reinterpret_cast<const uint32_t *>(plane + (row * place.pitch + first));
        low[turn] = words[0];
        high[turn] = picks & 0x4444 ? words[1] : 0;
    }
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int row = turn * FV_ORB_CORNER_WARPS + threadIdx.y;
        if (row < PIXEL_ROWS) *memory.pixels(row) = __byte_perm(low[turn], high[turn], picks);
    }
}

/* The 4 pixels that start `shift` to the right of the lane's own, from -4 to 3. */
static __device__ __forceinline__ uint32_t shifted(const uint32_t *word, int shift)
{
    if (shift % 4 == 0) return word[shift / 4];
    return shift < 0 ? __byte_perm(word[-1], word[0], 0x3210 + 0x1111 * (shift + 4))
                     : __byte_perm(word[0], word[1], 0x3210 + 0x1111 * shift);
}

#endif
