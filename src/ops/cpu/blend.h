/* Weighted sums of whole rows, which sampling and the pooling of boxes share. */
#ifndef FV_OPS_CPU_BLEND_H
#define FV_OPS_CPU_BLEND_H

#include "device/simd.h"

#include <stdbool.h>

enum { FV_BLEND_BATCH = 32 };

/* Collects any number of rows for one output, and blends them a batch at a time. */
typedef struct fv_blend fv_blend;
typedef void fv_blend_fn(const fv_blend *blend);

struct fv_blend {
    fv_blend_fn *run;
    int64_t length;
    bool maximum; /* of the weighted rows; otherwise their sum */
    bool resumes; /* from what the output holds; otherwise from `start` */
    float start, *to;
    int count;
    const float *rows[FV_BLEND_BATCH];
    float weights[FV_BLEND_BATCH];
};

FV_SIMD_DECLARE(fv_blend_fn, fv_blend_rows);

static inline void fv_blend_begin(fv_blend *blend, float *to, float start)
{
    blend->to = to;
    blend->start = start;
    blend->resumes = false;
    blend->count = 0;
}

/* After the last row, this completes the output. */
static inline void fv_blend_flush(fv_blend *blend)
{
    blend->run(blend);
    blend->resumes = true;
    blend->count = 0;
}

static inline void fv_blend_add(fv_blend *blend, const float *row, float weight)
{
    if (blend->count == FV_BLEND_BATCH) fv_blend_flush(blend);
    blend->rows[blend->count] = row;
    blend->weights[blend->count++] = weight;
}

#endif
