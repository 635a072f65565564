/* From a plane of scores to a list of corners. */
#ifndef FV_ORB_CUDA_GATHER_CUH
#define FV_ORB_CUDA_GATHER_CUH

#include "orb/cuda/block.cuh"

static __device__ __forceinline__ float harris_at(const uint8_t *plane, const fv_orb_layer &layer,
                                                  int x, int y)
{
    /* A corner is 3 or more from the edge, so only the outermost of these 9 x 9 can be outside. */
    const int width = layer.level.width, height = layer.level.height, pitch = layer.pitch;
    const int first_column = x < 4 ? -2 : -4, last_column = x + 4 < width ? 4 : 2;
    int slopes[3][7], blurs[3][7], xx = 0, yy = 0, xy = 0;
#pragma unroll
    for (int v = 0; v < 9; v++) {
        const int step = v == 0 && y < 4 ? -2 : v == 8 && y + 4 >= height ? 2 : v - 4;
        const uint8_t *row = plane + ((y + step) * pitch + x);
        int pixels[9];
#pragma unroll
        for (int u = 0; u < 9; u++)
            pixels[u] = row[u == 0 ? first_column : u == 8 ? last_column : u - 4];
#pragma unroll
        for (int u = 0; u < 7; u++) {
            slopes[v % 3][u] = pixels[u + 2] - pixels[u];
            blurs[v % 3][u] = pixels[u] + 2 * pixels[u + 1] + pixels[u + 2];
            if (v < 2) continue;
            const int gx = slopes[(v - 2) % 3][u] + 2 * slopes[(v - 1) % 3][u] + slopes[v % 3][u];
            const int gy = blurs[v % 3][u] - blurs[(v - 2) % 3][u];
            xx += gx * gx, yy += gy * gy, xy += gx * gy;
        }
    }
    return fv_orb_harris(xx, yy, xy);
}

/* A bit for each of the 16 scores that is `least` or more. */
static __device__ __forceinline__ uint32_t strong_enough(uint4 scores, int least)
{
    const auto four = [&](uint32_t word) {
        return (__vcmpgeu4(word, least * 0x01010101u) & 0x08040201) * 0x01010101u >> 24;
    };
    return four(scores.x) | four(scores.y) << 4 | four(scores.z) << 8 | four(scores.w) << 12;
}

/* The even spread takes a cell's weak corners only if it has no others. */
static __device__ uint64_t without_needless(const level_work &work, const uint8_t *scores,
                                            int first, uint64_t corners)
{
    const fv_orb_layer &layer = work.layer;
    for (uint64_t rest = corners; rest; rest &= rest - 1) {
        const int bit = __ffsll(rest) - 1, at = first + bit;
        if (scores[at] >= work.plan.threshold) continue;
        const int cell = cell_of(layer.level, at % layer.pitch, at / layer.pitch);
        if (work.arena[layer.strong_cells_at + cell]) corners ^= uint64_t{1} << bit;
    }
    return corners;
}

/* Lists the corners that pass the first selection, which the tally of scores decides. A band's are
 * in order; the bands lie in the order in which they came, and fv_orb_select sorts them.
 * Launch:   256 threads for each 16 KiB of each level's plane of scores, 64 bytes to a thread.
 * Barriers: those of two sums, one for the band's place, and one before the responses. */
extern "C" __global__ void __launch_bounds__(FV_ORB_GATHER_THREADS)
    fv_orb_gather(const fv_orb_args args)
{
    __shared__ int band_start;
    const level_work work = work_of_block(args);
    const fv_orb_layer &layer = work.layer;
    const bool spread = work.plan.spread, harris = work.plan.harris;
    const uint8_t *plane = work.arena + layer.pixels_at, *scores = plane + work.plan.to_scores;
    const int first = work.block * FV_ORB_BAND_BYTES + 64 * threadIdx.x, pitch = layer.pitch;
    const int end = pitch * layer.level.height, wanted = layer.level.quota << harris;
    fv_wait_for_previous();

    uint4 sixteens[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        sixteens[i] =
            first + 16 * i < end ? reinterpret_cast<const uint4 *>(scores + first)[i] : uint4{};
    const int least =
        spread ? 1 : max(cut_bins(work.tally().scores[255 - threadIdx.x], wanted).bin, 1);
    uint64_t corners = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) corners |= uint64_t{strong_enough(sixteens[i], least)} << 16 * i;
    if (spread) corners = without_needless(work, scores, first, corners);

    const running_sum sum = sum_over_block(__popcll(corners));
    if (threadIdx.x == 0) {
        band_start = sum.total ? atomicAdd(&work.tally().gathered, sum.total) : 0;
        work.at<fv_orb_band>(layer.bands_at)[work.block] = {band_start, sum.total, 0};
    }
    __syncthreads();
    fv_orb_corner *list = work.at<fv_orb_corner>(layer.gathered_at) + band_start;
    for (int i = sum.before; corners; corners &= corners - 1) {
        const int at = first + __ffsll(corners) - 1;
        list[i++] = {uint16_t(at % pitch), uint16_t(at / pitch), harris ? 0 : float(scores[at])};
    }
    if (!harris) return;
    __syncthreads();
    for (int i = threadIdx.x; i < sum.total; i += FV_ORB_GATHER_THREADS)
        list[i].response = harris_at(plane, layer, list[i].x, list[i].y);
}

#endif
