/* From a level's gathered corners to its keypoints. */
#ifndef FV_ORB_CUDA_SELECT_CUH
#define FV_ORB_CUDA_SELECT_CUH

#include "orb/cuda/spread.cuh"

/* Puts the bands in order, which sorts their corners by y, then x. Gives their count. */
static __device__ __forceinline__ int sort_bands(const level_work &work, fv_orb_corner *sorted)
{
    const fv_orb_layer &layer = work.layer;
    fv_orb_band *bands = work.at<fv_orb_band>(layer.bands_at);
    int count = 0;
    for (int first = 0; first < layer.bands; first += blockDim.x) {
        const int i = first + threadIdx.x;
        const running_sum sum = sum_over_block(i < layer.bands ? bands[i].count : 0);
        if (i < layer.bands) bands[i].sorted_start = count + sum.before;
        count += sum.total;
    }
    __syncthreads();
    const fv_orb_corner *gathered = work.at<fv_orb_corner>(layer.gathered_at);
    const int pitch = layer.pitch;
    for_each(
        count,
        [&](int i) {
            const fv_orb_band &band =
                bands[(gathered[i].y * pitch + gathered[i].x) / FV_ORB_BAND_BYTES];
            return placed_corner{gathered[i], band.sorted_start + i - band.start};
        },
        [&](int, placed_corner one) { sorted[one.place] = one.corner; });
    __syncthreads();
    return count;
}

/* Rises with the response, which is never NaN or -0. */
static __device__ __forceinline__ uint32_t key_of(fv_orb_corner corner)
{
    const uint32_t bits = __float_as_uint(corner.response);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

static __device__ __forceinline__ int keep_strongest(fv_orb_corner *corners, int count, int wanted,
                                                     bool keeps_ties)
{
    if (count <= wanted) return count;
    const weighted<uint32_t> last = cut_keys<uint32_t>(count, wanted, [&](int i) {
        return weighted<uint32_t>{key_of(corners[i]), 1};
    });
    return keep_corners(
        corners, count, keeps_ties ? count : last.weight, [&](int, fv_orb_corner corner) {
            const uint32_t key = key_of(corner);
            return key > last.key ? verdict::KEEP : key == last.key ? verdict::TIE : verdict::DROP;
        });
}

/* Leaves each level's keypoints in order of y, then x, and their count in its tally.
 * Launch:   1024 threads for each level that is searched.
 * Memory:   18 KiB shared; the lists stay in global memory, so any number of ties fits.
 * Bound by: the latency of its barriers; with the even spread, by one block's passes over all of
 *           a level's corners.
 * Measured: H100, 1080p, 2000 features, 8 us; spread, 160 us. */
extern "C" __global__ void __launch_bounds__(FV_ORB_SELECT_THREADS)
    fv_orb_select(const fv_orb_args args)
{
    const level_work work = work_of_block(args);
    const fv_orb_level &level = work.layer.level;
    fv_orb_corner *corners = work.at<fv_orb_corner>(work.layer.kept_at);
    const bool spread = work.plan.spread;
    const int wanted = spread ? level.cap : min(level.quota, level.cap);
    fv_wait_for_previous();

    int count = sort_bands(work, corners);
    if (spread) count = spread_evenly(work, corners, count);
    count = keep_strongest(corners, count, wanted, level.cap == INT32_MAX);
    if (threadIdx.x == 0) work.tally().kept = count;
}

#endif
