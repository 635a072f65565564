/* A pass of match/pass.h. Results equal the CPU's.
 * Launch:   FV_MATCH_THREADS a block; grid.x covers the asks, `block_asks` at a time.
 * Measured: H100, the 2 nearest of 2000 x 1,000,000 in 3.1 ms. */
#include "match/cuda/seeker.cuh"

/* Launch:   grid.y blocks take the tiles in turn. A block's threads form one team for each ask,
 *           which shares a tile's rows.
 * Barriers: one after a tile is loaded, one before it is replaced; idle threads reach both. */
template <fv_match_norm NORM>
__device__ __forceinline__ void search_everywhere(const fv_match_launch &launch)
{
    __shared__ uint4 halves[2][FV_MATCH_TILE_ROWS];
    const fv_pass &pass = launch.pass;
    const uint32_t index = blockIdx.x * launch.block_asks + threadIdx.x % launch.block_asks;
    const uint32_t member = threadIdx.x / launch.block_asks;
    const uint32_t team = FV_MATCH_THREADS / launch.block_asks;
    const bool idle = index >= pass.ask_count;
    seeker own(pass, idle ? 0 : index);
    const row_bits from = load_row(pass.asking, own.row);

    for (uint32_t first = blockIdx.y * FV_MATCH_TILE_ROWS; first < pass.searched_count;
         first += gridDim.y * FV_MATCH_TILE_ROWS) {
        const uint32_t count = min(pass.searched_count - first, (uint32_t)FV_MATCH_TILE_ROWS);
#pragma unroll
        for (uint32_t part = 0; part < FV_MATCH_ROWS_AT_ONCE; part++) {
            const uint32_t i = part * FV_MATCH_THREADS + threadIdx.x;
            const row_bits row = load_row(pass.searched, first + min(i, count - 1));
            halves[0][i] = row.low;
            halves[1][i] = row.high;
        }
        __syncthreads();
        for (uint32_t i = member; i < min(count, (uint32_t)FV_MATCH_THREADS) && !idle; i += team) {
            uint32_t distances[FV_MATCH_ROWS_AT_ONCE], least = UINT32_MAX;
#pragma unroll
            for (uint32_t part = 0; part < FV_MATCH_ROWS_AT_ONCE; part++) {
                const uint32_t at = part * FV_MATCH_THREADS + i;
                distances[part] = distance(from, {halves[0][at], halves[1][at]}, NORM);
                least = min(least, distances[part]);
            }
            if (fv_key(least, first + i) >= own.limit) continue;
#pragma unroll
            for (uint32_t part = 0; part < FV_MATCH_ROWS_AT_ONCE; part++) {
                const uint32_t at = part * FV_MATCH_THREADS + i;
                if (at < count) own.offer(distances[part], first + at);
            }
        }
        if (!idle) own.hand_in();
        __syncthreads();
    }
}

extern "C" __global__ void __launch_bounds__(FV_MATCH_THREADS)
    fv_match_bits_pass(const fv_match_launch launch)
{
    search_everywhere<FV_MATCH_HAMMING>(launch);
}

extern "C" __global__ void __launch_bounds__(FV_MATCH_THREADS)
    fv_match_fields_pass(const fv_match_launch launch)
{
    search_everywhere<FV_MATCH_HAMMING2>(launch);
}

extern "C" __global__ void __launch_bounds__(FV_MATCH_THREADS)
    fv_match_region_pass(const fv_match_launch launch)
{
    const fv_pass &pass = launch.pass;
    const uint32_t index = blockIdx.x * launch.block_asks + threadIdx.x / FV_MATCH_REGION_LANES;
    if (index >= pass.ask_count) return;
    seeker own(pass, index);
    if (!own.limit) return;
    const row_bits from = load_row(pass.asking, own.row);
    const fv_position at = own.ask->position;
    const fv_bands *bands = &pass.bands;
    for (uint32_t band = fv_first_band(bands, at); fv_reaches_band(bands, at, band); band++)
        for (uint32_t spot = fv_first_spot(bands, at, band) + threadIdx.x % FV_MATCH_REGION_LANES;
             fv_reaches_spot(bands, at, band, spot); spot += FV_MATCH_REGION_LANES) {
            if (!fv_box_holds(bands, at, spot)) continue;
            const uint32_t row = bands->spots[spot].row;
            own.offer(distance(from, load_row(pass.searched, row), pass.norm), row);
        }
    own.hand_in();
}
