/* FAST with suppression on one tile, and the kernel that also smooths it. */
#ifndef FV_ORB_CUDA_CORNERS_CUH
#define FV_ORB_CUDA_CORNERS_CUH

#include "orb/cuda/smooth.cuh"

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

/* A byte of ones for each of a word's pixels that has a neighbour at that side, or may be a corner.
 */
struct column_masks {
    uint32_t before, after, inside;
};

static __device__ __forceinline__ column_masks masks_at(const tile_place &place,
                                                        const fv_orb_level &level)
{
    column_masks masks = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int x = place.x + i;
        const neighbours across = neighbours_at(x, place.width, level.edge, level.grid.cell_width);
        if (across.before) masks.before |= 255u << 8 * i;
        if (across.after) masks.after |= 255u << 8 * i;
        if (x >= level.edge && x < place.width - level.edge) masks.inside |= 255u << 8 * i;
    }
    return masks;
}

/* A row's contrasts; and in high bytes, for its even and its odd pixels, the most of the threshold
 * and the two beside each, then of those and the pixel itself. */
struct row_of_rivals {
    uint32_t own, beside[2], all[2];
};

static __device__ __forceinline__ row_of_rivals rivals_in(const uint32_t *word,
                                                          const column_masks &masks, int threshold)
{
    const uint32_t left = shifted(word, -1) & masks.before, right = shifted(word, 1) & masks.after;
    row_of_rivals row = {*word};
#pragma unroll
    for (int odd = 0; odd < 2; odd++) {
        const int up = odd ? 0 : 8;
        row.beside[odd] = __vimax3_u16x2(left << up, right << up, threshold * 0x01000100u);
        row.all[odd] = __vmaxu2(row.beside[odd], row.own << up);
    }
    return row;
}

/* A byte of ones for each pixel of the middle row that beats all its rivals. */
static __device__ __forceinline__ uint32_t peaks_of(const row_of_rivals *rows, neighbours down)
{
    const auto most = [&](int odd) {
        return __vimax3_u16x2(down.before ? rows[0].all[odd] : 0, rows[1].beside[odd],
                              down.after ? rows[2].all[odd] : 0);
    };
    return ~__vcmpgeu4(__byte_perm(most(0), most(1), 0x7351), rows[1].own);
}

/* Stores the score of each corner that survives, and 0 for every other pixel. A neighbour under the
 * threshold is under the corner too, so one pass serves both of the even spread's thresholds. */
static __device__ __forceinline__ void suppress(const level_work &work, const tile_place &place,
                                                tile_memory &memory)
{
    const fv_orb_level &level = work.layer.level;
    const int edge = level.edge, cell_height = level.grid.cell_height;
    const int first = threadIdx.y * ROWS_PER_WARP, threshold = max(work.plan.low_threshold, 1);
    const uint8_t *mask =
        work.plan.masked ? work.arena + work.layer.pixels_at + work.plan.to_mask : nullptr;
    uint8_t *plane = work.arena + work.layer.pixels_at + work.plan.to_scores;
    const column_masks masks = masks_at(place, level);
    row_of_rivals rows[ROWS_PER_WARP + 2];
#pragma unroll
    for (int row = 0; row < ROWS_PER_WARP + 2; row++)
        rows[row] =
            rivals_in(&memory.contrasts[min(first + row, FV_ORB_TILE_HEIGHT + 1)][threadIdx.x],
                      masks, threshold);
#pragma unroll
    for (int row = 0; row < ROWS_PER_WARP; row++) {
        const int y = place.top + first + row, offset = y * place.pitch + place.x;
        if (first + row >= FV_ORB_TILE_HEIGHT || y >= place.height) break;
        uint32_t peaks = 0;
        if (y >= edge && y < place.height - edge)
            peaks = peaks_of(rows + row, neighbours_at(y, place.height, edge, cell_height)) &
                    masks.inside;
        const uint32_t scores = (rows[row + 1].own & peaks) - (peaks & 0x01010101);
        uint32_t allowed = scores;
        if (mask)
            allowed &= __vcmpgeu4(*reinterpret_cast<const uint32_t *>(mask + offset), 0x01010101);
        *reinterpret_cast<uint32_t *>(plane + offset) = allowed;

        /* A strong corner spares its cell the lower threshold even where it is masked. */
        for (uint32_t rest = cell_height ? scores : allowed; rest;) {
            const int i = 3 - __clz(rest) / 8, score = rest >> 8 * i;
            rest ^= uint32_t(score) << 8 * i;
            if (!cell_height)
                atomicAdd(&memory.scores[score], 1);
            else if (score >= work.plan.threshold)
                work.arena[work.layer.strong_cells_at + cell_of(level, place.x + i, y)] = 1;
        }
    }
}

/* Every level's plane of surviving scores with their tally, and its smoothed plane.
 * Launch:   32 x 8 threads for each 120 x 30 pixels of each level.
 * Memory:   29 KiB shared. Planes are written up to their pitch.
 * Barriers: after loading, after the contrasts and smoothed rows, and before the tally is added.
 * Bound by: integer minima and maxima. Every pixel gets its full score, two to an instruction on
 *           Hopper, so the time hardly depends on the picture.
 * Measured: H100, 8 levels of 1080p, 48 us; 58 when suppression looked at one corner at a time. */
extern "C" __global__ void __launch_bounds__(32 * FV_ORB_CORNER_WARPS, 4)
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
    const bool finds = work.plan.finds, describes = work.plan.describes, spread = work.plan.spread;
    uint8_t *plane = work.arena + layer.pixels_at;
    memory.scores[thread] = 0;
    fv_wait_for_previous();

    load_tile(plane, place, memory);
    __syncthreads();
    if (finds) measure_contrasts(place, layer.level.edge, memory);
    if (describes) smooth_rows(gaussian_for(spread), memory);
    __syncthreads();
    if (place.stores && finds) suppress(work, place, memory);
    if (place.stores && describes) {
        if (spread)
            smooth_columns<true>(place, plane + work.plan.to_smooth, memory);
        else
            smooth_columns<false>(place, plane + work.plan.to_smooth, memory);
    }
    __syncthreads();
    if (memory.scores[thread]) atomicAdd(&work.tally().scores[thread], memory.scores[thread]);
}

#endif
