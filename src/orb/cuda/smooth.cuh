/* The 7 x 7 Gaussian that descriptors sample, on one tile. */
#ifndef FV_ORB_CUDA_SMOOTH_CUH
#define FV_ORB_CUDA_SMOOTH_CUH

#include "orb/cuda/tile.cuh"

/* By distance from the centre. ORB-SLAM3's integer sums are exact in float, so both kinds of
 * smoothing differ only in these, and in how a half is rounded. */
struct gaussian {
    float weights[4];
};

static __device__ __forceinline__ gaussian gaussian_for(bool spread)
{
    if (!spread) return {{FV_ORB_G0, FV_ORB_G1, FV_ORB_G2, FV_ORB_G3}};
    return {{FV_ORB_W0 / 256.0f, FV_ORB_W1 / 256.0f, FV_ORB_W2 / 256.0f, FV_ORB_W3 / 256.0f}};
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

template <bool SPREAD>
static __device__ __forceinline__ void smooth_columns(const tile_place &place, uint8_t *plane,
                                                      const tile_memory &memory)
{
    const gaussian filter = gaussian_for(SPREAD);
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
            word |= uint32_t(SPREAD ? __float2int_rd(sum + 0.5f) : __float2int_rn(sum)) << 8 * i;
        }
        if (first + row < rows)
            *reinterpret_cast<uint32_t *>(
                plane + ((place.top + first + row) * place.pitch + place.x)) = word;
    }
}

#endif
