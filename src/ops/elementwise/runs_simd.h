/* One quick function over adjacent floats, chosen outside the loop. */
#ifndef FV_OPS_ELEMENTWISE_RUNS_SIMD_H
#define FV_OPS_ELEMENTWISE_RUNS_SIMD_H

#include "ops/elementwise/functions_simd.h"

#include <string.h>

/* These take whole vectors. */
static __attribute__((noinline)) void activate_run(fv_activation function, const float *x, float *y,
                                                   int64_t count)
{
#define APPLY(KIND)                                                                            \
    case KIND:                                                                                 \
        for (int64_t i = 0; i < count; i += FV_LANES)                                          \
            fv_vec_store(y + i,                                                                \
                         fv_vec_activate((fv_activation){KIND, function.alpha, function.beta}, \
                                         fv_vec_load(x + i)));                                 \
        break;
    switch (function.kind) {
        FV_QUICK_FUNCTIONS(APPLY)
    default: memmove(y, x, (size_t)count * sizeof *y);
    }
#undef APPLY
}

static void combine_runs(fv_binary_kind kind, const float *a, const float *b, float *y,
                         int64_t count)
{
#define COMBINE(KIND)                                                                          \
    case KIND:                                                                                 \
        for (int64_t i = 0; i < count; i += FV_LANES)                                          \
            fv_vec_store(y + i, fv_vec_combine(KIND, fv_vec_load(a + i), fv_vec_load(b + i))); \
        break;
    switch (kind) {
        FV_QUICK_COMBINATIONS(COMBINE)
    default: break;
    }
#undef COMBINE
}

#endif
