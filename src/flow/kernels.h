/* The two kernels of Lucas-Kanade, for each CPU level. */
#ifndef FV_FLOW_KERNELS_H
#define FV_FLOW_KERNELS_H

#include "device/simd.h"

#include <foveal/flow.h>

#include <stdbool.h>

enum { FV_FLOW_MAX_LEVELS = 16, FV_FLOW_PATCHES = 6, FV_FLOW_SLACK = 32 };

typedef struct fv_flow_level {
    uint8_t *pixels; /* packed */
    int32_t width, height;
} fv_flow_level;

/* A patch is one flat array of rows that are `stride` apart, so every loop over it is a single run
 * of vectors. `inside` is 1 in the window, and 0 in the columns and the slack that follow. */
typedef struct fv_flow_job {
    fv_flow_options options;
    fv_flow_level previous[FV_FLOW_MAX_LEVELS], next[FV_FLOW_MAX_LEVELS];
    int32_t top, stride;
    int64_t patch_floats;
    const float *inside;
} fv_flow_job;

/* Writes row `y` of the level after `from`. `sums` has room for from->width + 8. */
typedef void fv_flow_halve_fn(const fv_flow_level *from, int32_t y, uint16_t *sums, uint8_t *row);
FV_SIMD_DECLARE(fv_flow_halve_fn, fv_flow_halve);

/* `to` comes in as the guess. `patches` has FV_FLOW_PATCHES of them, which hold only finite
 * numbers. `error` may be NULL. */
typedef bool fv_flow_follow_fn(const fv_flow_job *job, float *patches, fv_point from, fv_point *to,
                               float *error);
FV_SIMD_DECLARE(fv_flow_follow_fn, fv_flow_follow);

#endif
