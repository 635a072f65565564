#ifndef FV_OPS_ATTENTION_ATTENTION_CPU_H
#define FV_OPS_ATTENTION_ATTENTION_CPU_H

#include "device/simd.h"

#include <stdint.h>

/* Turns each of `count` scores into exp(scale * score + mask - the greatest of those), and gives
 * their sum. The scores are padded to whole vectors; the mask is not, and may be NULL. */
typedef float fv_weigh_scores_fn(float *scores, int64_t count, float scale, const float *mask);
FV_SIMD_DECLARE(fv_weigh_scores_fn, fv_weigh_scores);

#endif
