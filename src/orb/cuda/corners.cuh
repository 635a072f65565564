/* FAST and smoothing, on one tile of a level. A lane works on a word of 4 pixels, and a warp on a
 * row: the tile's 30 words, and one more at each side. */
#ifndef FV_ORB_CUDA_CORNERS_CUH
#define FV_ORB_CUDA_CORNERS_CUH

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

static __device__ __forceinline__ void load_tile(const uint8_t *plane, const tile_place &place,
                                                 tile_memory &memory)
{
    constexpr int TURNS = (PIXEL_ROWS + FV_ORB_CORNER_WARPS - 1) / FV_ORB_CORNER_WARPS;
    /* Mirrored or not, a word's pixels come from at most two aligned words. */
    int columns[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        columns[i] = fv_orb_mirror(min(place.x + i, place.width + FV_ORB_RING), place.width);
    const int first = min(min(columns[0], columns[1]), min(columns[2], columns[3])) & ~3;
    const int picks =
        columns[0] + (columns[1] << 4) + (columns[2] << 8) + (columns[3] << 12) - first * 0x1111;
    uint32_t low[TURNS], high[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        const int y = place.top - HALO + turn * FV_ORB_CORNER_WARPS + threadIdx.y;
        const int row = fv_orb_mirror(min(y, place.height + FV_ORB_RING), place.height);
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

/* Over the 16 arcs of 9, the largest of their minima; or with DARK the smallest of their maxima.
 * Arcs 2 i and 2 i + 1 share 8 pixels, which are two of the runs of 4. */
template <bool DARK> static __device__ __forceinline__ uint32_t best_arc(const uint32_t (&ring)[16])
{
    const auto worse = [](uint32_t a, uint32_t b) {
        return DARK ? __vmaxu2(a, b) : __vminu2(a, b);
    };
    const auto better = [](uint32_t a, uint32_t b) {
        return DARK ? __vminu2(a, b) : __vmaxu2(a, b);
    };
    uint32_t twos[8], fours[8], arcs[8];
#pragma unroll
    for (int i = 0; i < 8; i++) twos[i] = worse(ring[2 * i + 1], ring[(2 * i + 2) % 16]);
#pragma unroll
    for (int i = 0; i < 8; i++) fours[i] = worse(twos[i], twos[(i + 1) % 8]);
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const uint32_t end = better(ring[2 * i], ring[(2 * i + 9) % 16]);
        arcs[i] = DARK ? __vimax3_u16x2(fours[i], fours[(i + 2) % 8], end)
                       : __vimin3_u16x2(fours[i], fours[(i + 2) % 8], end);
    }
    uint32_t best = better(arcs[0], arcs[1]);
#pragma unroll
    for (int i = 2; i < 8; i += 2)
        best = DARK ? __vimin3_u16x2(best, arcs[i], arcs[i + 1])
                    : __vimax3_u16x2(best, arcs[i], arcs[i + 1]);
    return best;
}

/* FAST's score plus one, for pixels 1 and 3 of the word at `shift`, in bytes 0 and 2. They are
 * compared as the high bytes of 16-bit halves, where what the low bytes hold cannot matter. */
static __device__ __forceinline__ uint32_t contrast_of_pair(const uint32_t *word, int shift)
{
    constexpr int ACROSS[16] = {0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
    uint32_t ring[16];
#pragma unroll
    for (int i = 0; i < 16; i++)
        ring[i] = shifted(word + ACROSS[(i + 4) % 16] * ROW_WORDS, shift + ACROSS[i]);
    const uint32_t centre = __byte_perm(word[0], 0, shift ? 0x4240 : 0x4341);
    const uint32_t bright = __byte_perm(best_arc<false>(ring), 0, 0x4341);
    const uint32_t dark = __byte_perm(best_arc<true>(ring), 0, 0x4341);
    constexpr uint32_t ZERO = 0x01000100; /* keeps one half from borrowing of the other */
    return __vimax3_u16x2(ZERO + bright - centre, ZERO + centre - dark, ZERO);
}

static __device__ __forceinline__ void measure_contrasts(const tile_place &place, int edge,
                                                         tile_memory &memory)
{
#pragma unroll 1
    for (int row = threadIdx.y; row < FV_ORB_TILE_HEIGHT + 2; row += FV_ORB_CORNER_WARPS) {
        const int y = place.top - 1 + row;
        if (y < edge - 1 || y > place.height - edge) continue;
        const uint32_t *word = memory.pixels(row + FV_ORB_RING);
        memory.contrasts[row][threadIdx.x] =
            __byte_perm(contrast_of_pair(word, -1), contrast_of_pair(word, 0), 0x6240);
    }
}

/* Whether a pixel has neighbours before and after it, among those that are tested with it. */
struct neighbours {
    bool before, after;
};

static __device__ __forceinline__ neighbours neighbours_at(int at, int side, int edge, int cell)
{
    if (!cell) return {at > FV_ORB_RING, at + 1 < side - FV_ORB_RING};
    const int within = (at - edge) % cell;
    return {within > 0, within + 1 < cell && at + 1 < side - edge};
}

static __device__ __forceinline__ bool is_peak(const uint8_t *own, neighbours across,
                                               neighbours down)
{
    const auto column = [&](int x) {
        return max(down.before ? own[x - ROW_BYTES] : 0, down.after ? own[x + ROW_BYTES] : 0);
    };
    const int left = across.before ? max(column(-1), int(own[-1])) : 0;
    const int right = across.after ? max(column(1), int(own[1])) : 0;
    return *own > max(max(left, right), column(0));
}

/* Stores the score of each corner that survives, and 0 for every other pixel. A neighbour under the
 * threshold is under the corner too, so one pass serves both of the even spread's thresholds. */
static __device__ __forceinline__ void suppress(const level_work &work, const tile_place &place,
                                                tile_memory &memory)
{
    const fv_orb_level &level = work.layer.level;
    const int edge = level.edge, cell_width = level.grid.cell_width,
              cell_height = level.grid.cell_height;
    const uint32_t least = min(max(work.plan.low_threshold, 1) + 1, 255) * 0x01010101u;
    const uint8_t *mask =
        work.plan.masked ? work.arena + work.layer.pixels_at + work.plan.to_mask : nullptr;
    uint8_t *scores = work.arena + work.layer.pixels_at + work.plan.to_scores;
    uint32_t inside = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (place.x + i >= edge && place.x + i < place.width - edge) inside |= 1u << 8 * i;
    if (work.plan.low_threshold == 255) inside = 0;

    const int rows = min(FV_ORB_TILE_HEIGHT, place.height - place.top);
    for (int row = threadIdx.y; row < rows; row += FV_ORB_CORNER_WARPS) {
        const int y = place.top + row, offset = y * place.pitch + place.x;
        const uint32_t *contrasts = &memory.contrasts[row + 1][threadIdx.x];
        uint32_t corners = 0, survivors = 0;
        if (y >= edge && y < place.height - edge) corners = __vcmpgeu4(*contrasts, least) & inside;
        if (corners && mask)
            corners &= __vcmpgeu4(*reinterpret_cast<const uint32_t *>(mask + offset), 0x01010101);
        const neighbours down = neighbours_at(y, place.height, edge, cell_height);
        for (; corners; corners &= corners - 1) {
            const int i = __ffs(corners) / 8, x = place.x + i;
            const uint8_t *own = reinterpret_cast<const uint8_t *>(contrasts) + i;
            if (!is_peak(own, neighbours_at(x, place.width, edge, cell_width), down)) continue;
            const uint32_t score = *own - 1;
            survivors |= score << 8 * i;
            if (!cell_width)
                atomicAdd(&memory.scores[score], 1);
            else if (*own > work.plan.threshold)
                work.arena[work.layer.strong_cells_at + cell_of(level, x, y)] = 1;
        }
        *reinterpret_cast<uint32_t *>(scores + offset) = survivors;
    }
}

/* By distance from the centre. ORB-SLAM3's integer sums are exact in float, so both kinds of
 * smoothing differ only in these, and in how a half is rounded. */
struct gaussian {
    float weights[4];
    bool halves_up;
};

static __device__ __forceinline__ gaussian gaussian_for(bool spread)
{
    if (!spread) return {{FV_ORB_G0, FV_ORB_G1, FV_ORB_G2, FV_ORB_G3}, false};
    return {{FV_ORB_W0 / 256.0f, FV_ORB_W1 / 256.0f, FV_ORB_W2 / 256.0f, FV_ORB_W3 / 256.0f}, true};
}

static __device__ __forceinline__ void smooth_rows(const gaussian &filter, tile_memory &memory)
{
#pragma unroll 1
    for (int row = 1 + threadIdx.y; row < PIXEL_ROWS - 1; row += FV_ORB_CORNER_WARPS) {
        const uint32_t *word = memory.pixels(row);
        float pixels[10], sums[4];
#pragma unroll
        for (int i = 0; i < 10; i++) pixels[i] = uint8_t(word[(i + 1) / 4 - 1] >> (i + 1) % 4 * 8);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            sums[i] = __fmul_rn(filter.weights[3], pixels[i]);
#pragma unroll
            for (int tap = 1; tap < 7; tap++)
                sums[i] = __fmaf_rn(filter.weights[abs(tap - 3)], pixels[i + tap], sums[i]);
        }
        memory.smoothed_rows[row][threadIdx.x] = make_float4(sums[0], sums[1], sums[2], sums[3]);
    }
}

static __device__ __forceinline__ void smooth_columns(const gaussian &filter,
                                                      const tile_place &place, uint8_t *plane,
                                                      const tile_memory &memory)
{
    const int first = threadIdx.y * ROWS_PER_WARP;
    const int rows = min(FV_ORB_TILE_HEIGHT, place.height - place.top);
    float sums[ROWS_PER_WARP + 6][4];
#pragma unroll
    for (int row = 0; row < ROWS_PER_WARP + 6; row++) {
        const float4 four = memory.smoothed_rows[min(1 + first + row, PIXEL_ROWS - 2)][threadIdx.x];
        sums[row][0] = four.x, sums[row][1] = four.y, sums[row][2] = four.z, sums[row][3] = four.w;
    }
#pragma unroll
    for (int row = 0; row < ROWS_PER_WARP; row++) {
        uint32_t word = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float sum = __fmul_rn(filter.weights[0], sums[row + 3][i]);
#pragma unroll
            for (int j = 1; j <= 3; j++)
                sum =
                    __fmaf_rn(filter.weights[j], sums[row + 3 + j][i] + sums[row + 3 - j][i], sum);
            word |= uint32_t(filter.halves_up ? __float2int_rd(sum + 0.5f) : __float2int_rn(sum))
                    << 8 * i;
        }
        if (first + row < rows)
            *reinterpret_cast<uint32_t *>(
                plane + ((place.top + first + row) * place.pitch + place.x)) = word;
    }
}

/* Every level's plane of surviving scores with their tally, and its smoothed plane.
 * Launch:   32 x 8 threads for each 120 x 30 pixels of each level.
 * Memory:   29 KiB shared. Planes are written up to their pitch.
 * Barriers: after loading, after the contrasts and smoothed rows, and before the tally is added.
 * Bound by: integer minima and maxima. Every pixel gets its full score, two to an instruction on
 *           Hopper, so the time hardly depends on the picture. */
extern "C" __global__ void __launch_bounds__(32 * FV_ORB_CORNER_WARPS)
    fv_orb_corners(const fv_orb_args args)
{
    static_assert(32 * FV_ORB_CORNER_WARPS == FV_ORB_SCORES, "a thread for each score");
    __shared__ tile_memory memory;
    const level_work work = work_of_block(args);
    const fv_orb_layer &layer = work.layer;
    const int lane = threadIdx.x, thread = threadIdx.y * warpSize + lane;
    const int x = work.block % layer.tile_columns * FV_ORB_TILE_WIDTH - HALO + 4 * lane;
    const tile_place place = {x,
                              work.block / layer.tile_columns * FV_ORB_TILE_HEIGHT,
                              layer.level.width,
                              layer.level.height,
                              layer.pitch,
                              lane > 0 && lane < ROW_WORDS - 1 && x < layer.pitch};
    const bool finds = work.plan.finds, describes = work.plan.describes;
    const gaussian filter = gaussian_for(work.plan.spread);
    uint8_t *plane = work.arena + layer.pixels_at;
    memory.scores[thread] = 0;
    fv_wait_for_previous();

    load_tile(plane, place, memory);
    __syncthreads();
    if (finds) measure_contrasts(place, layer.level.edge, memory);
    if (describes) smooth_rows(filter, memory);
    __syncthreads();
    if (place.stores && finds) suppress(work, place, memory);
    if (place.stores && describes)
        smooth_columns(filter, place, plane + work.plan.to_smooth, memory);
    __syncthreads();
    if (memory.scores[thread]) atomicAdd(&work.tally().scores[thread], memory.scores[thread]);
}

#endif
