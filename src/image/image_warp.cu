/* Affine warps of one frame.
 * Matches: fv_warp_row_ref exactly.
 * Launch:  32 x 8 threads a block, one for each output pixel; grid.z is the map. */
#include "device/kernel.cuh"
#include "image/sample.h"

template <int TAPS> static __device__ __forceinline__ void warp_pixel(const fv_warp_args &args)
{
    const int x = blockIdx.x * FV_WARP_BLOCK_WIDTH + threadIdx.x;
    const int y = blockIdx.y * FV_WARP_BLOCK_HEIGHT + threadIdx.y;
    if (x >= args.style.width || y >= args.style.height) return;
    const fv_affine map = args.maps[blockIdx.z];
    const int64_t pixel = ((int64_t)blockIdx.z * args.style.height + y) * args.style.width + x;
    fv_warp_pixel(&args.frame, &args.style, &map, TAPS, x, y, args.out + 3 * pixel);
}

extern "C" __global__ void __launch_bounds__(256) fv_warp_bilinear(const fv_warp_args args)
{
    warp_pixel<2>(args);
}

extern "C" __global__ void __launch_bounds__(256) fv_warp_cubic(const fv_warp_args args)
{
    warp_pixel<4>(args);
}
