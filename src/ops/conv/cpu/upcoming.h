/* A network's filters outgrow the caches, so each comes from memory in every run. One layer may
 * spend most of its time waiting for its filter, and the one before hardly any: that one therefore
 * fetches the filters that follow while it multiplies. */
#ifndef FV_OPS_CONV_CPU_UPCOMING_H
#define FV_OPS_CONV_CPU_UPCOMING_H

#include "ops/conv/cpu/kernels.h"

/* A packed filter, and which thread reads which part of it. */
typedef struct fv_filter {
    const float *data; /* NULL unless it is a constant */
    int64_t floats, unit_floats;
    int32_t parts, readers; /* a worker below `readers` reads part `worker % parts` of the units */
    const struct fv_filter *next; /* in the plan */
} fv_filter;

/* Runs through the rest of what a worker reads of one filter, and then of the next few. */
typedef struct fv_fetcher {
    const float *at, *end;
    const fv_filter *next;
    int worker, filters_left;
    int64_t room; /* floats that it may yet get ahead by */
} fv_fetcher;

fv_fetcher fv_fetcher_from(const float *at, const float *end, const fv_filter *next, int worker);

/* Gives `gemm` as much to fetch as it has time for. */
void fv_fetcher_advance(fv_fetcher *fetcher, fv_gemm *gemm, int lanes);

#endif
