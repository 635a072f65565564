#include "ops/conv/cpu/upcoming.h"
#include "ops/conv/cpu/grid.h"

enum {
    MOST_FLOATS_AHEAD = 128 * 1024, /* what the second-level cache can spare */
    MOST_FILTERS = 4
};

fv_fetcher fv_fetcher_from(const float *at, const float *end, const fv_filter *next, int worker)
{
    return (fv_fetcher){at, end, next, worker, MOST_FILTERS, MOST_FLOATS_AHEAD};
}

static void move_to_next_filter(fv_fetcher *fetcher)
{
    const fv_filter *filter = fetcher->next;
    fetcher->next = filter->next;
    fetcher->filters_left--;
    if (fetcher->worker >= filter->readers) return;
    const fv_span units = fv_span_of(fv_ceil_div(filter->floats, filter->unit_floats),
                                     filter->parts, fetcher->worker % filter->parts);
    fetcher->at = filter->data + units.first * filter->unit_floats;
    fetcher->end = filter->data + fv_min(units.end * filter->unit_floats, filter->floats);
}

void fv_fetcher_advance(fv_fetcher *fetcher, fv_gemm *gemm, int lanes)
{
    while (fetcher->at == fetcher->end && fetcher->next && fetcher->filters_left)
        move_to_next_filter(fetcher);
    const int64_t used = gemm->depth * gemm->columns, cycles = gemm->rows * used / (2 * lanes);
    const int64_t has_time_for = fv_max(used, cycles * FV_BYTES_PER_CYCLE / (int64_t)sizeof(float));
    fetcher->room += used;
    gemm->next_b_floats = fv_min(fv_min(has_time_for, fetcher->room), fetcher->end - fetcher->at);
    gemm->next_b = gemm->next_b_floats ? fetcher->at : gemm->b;
    fetcher->at += gemm->next_b_floats;
    fetcher->room -= gemm->next_b_floats;
}
