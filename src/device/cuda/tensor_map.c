#include "device/cuda/state.h"

fv_status fv_cuda_map_tiles(fv_cuda *cuda, const fv_cuda_tiling *tiling, fv_cuda_tensor_map *map,
                            fv_error *err)
{
    uint32_t steps[5];
    for (int axis = 0; axis < 5; axis++)
        steps[axis] = tiling->steps[axis] ? tiling->steps[axis] : 1;
    /* The driver numbers 0, 32, 64 and 128 bytes from 0 to 3. */
    const int swizzle = tiling->swizzle_bytes == 128 ? 3 : (int)tiling->swizzle_bytes / 32;
    const int no_interleave = 0, zero_fill = 0;
    FV_TRY(fv_cuda_enter(cuda, err));
    const fv_cu_result result = cuda->driver.cuTensorMapEncodeTiled(
        map, FV_CU_MAP_FLOAT16, tiling->rank, tiling->base, tiling->dims, tiling->strides,
        tiling->box, steps, no_interleave, swizzle, FV_CU_MAP_PROMOTE_128_BYTES, zero_fill);
    return fv_cuda_leave(cuda, result, "describe a tensor to the GPU's copy engine", err);
}
