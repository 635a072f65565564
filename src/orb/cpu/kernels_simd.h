/* Compiled once for each CPU level, after that level's vector of bytes. */
#include "orb/cpu/kernels.h"

#include <string.h>

FV_INLINE fv_bytes fv_bytes_load(const void *from)
{
    fv_bytes v;
    memcpy(&v, from, sizeof v);
    return v;
}

FV_INLINE void fv_bytes_store(void *to, fv_bytes v)
{
    memcpy(to, &v, sizeof v);
}

#include "orb/cpu/corners_simd.h"
#include "orb/cpu/describe_simd.h"
#include "orb/cpu/patch_simd.h"
#include "orb/cpu/resize_simd.h"
#include "orb/cpu/smooth_simd.h"

const fv_orb_kernels FV_SIMD_NAME(fv_orb_kernels) = {.binarise_row = binarise_row,
                                                     .plan_resize = plan_resize,
                                                     .resize = resize,
                                                     .find_corners = find_corners,
                                                     .score_harris = score_harris,
                                                     .measure_angles = measure_angles,
                                                     .smooth = smooth,
                                                     .describe = describe};
