/* What follows from the instructions of bf16_x86.h, which come first. */
#ifndef FV_DEVICE_BF16_SIMD_H
#define FV_DEVICE_BF16_SIMD_H

/* Rounds `count` floats, 1 or more, as far as a vector holds them; zeros follow. */
FV_INLINE fv_vec fv_pairs_round_some(const float *from, int64_t count)
{
    if (count >= 2 * FV_LANES)
        return fv_pairs_round(fv_vec_load(from), fv_vec_load(from + FV_LANES));
    if (count <= FV_LANES) return fv_pairs_round(fv_vec_load_some(from, (int)count), fv_vec_all(0));
    return fv_pairs_round(fv_vec_load(from),
                          fv_vec_load_some(from + FV_LANES, (int)count - FV_LANES));
}

#endif
