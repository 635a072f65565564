/* Lists of any length: a radius search, or a large k. Each query's keys are counted, collected and
 * sorted. Where there are far more than k, bisection first finds a limit that fewer lie below. */
#include "core/arith.h"
#include "core/error.h"
#include "match/searcher.h"
#include "match/sort.h"

enum {
    SURPLUS = 8,              /* sorting this many times k is cheaper than another pass */
    KEYS_IN_A_PASS = 1 << 20, /* unless one query has more */
    KEYS_FOR_THREADS = 1 << 13
};

typedef struct tally {
    /* Limits, as distance * train rows + row: fewer than k keys lie below `low`, and `count` lie
     * below `high`. */
    int64_t low, high;
    uint32_t count;
    uint32_t place; /* of its first match, among the batch's */
} tally;

typedef struct batch {
    fv_searcher *searcher;
    uint32_t first, count;
    uint32_t k;
    tally *tallies;
    fv_match *matches;
    fv_match_key *spare;
} batch;

static fv_ask ask_below(const batch *work, uint32_t query, int64_t limit)
{
    const int64_t rows = work->searcher->train.count;
    return fv_searcher_ask(work->searcher, work->first + query, fv_key(limit / rows, limit % rows));
}

static int64_t middle(const tally *of)
{
    return (of->low + of->high) / 2;
}

static fv_status count_keys(const batch *work, fv_error *err)
{
    fv_searcher *searcher = work->searcher;
    const int64_t within = (searcher->options->max_distance + 1) * searcher->train.count;
    FV_TRY(fv_searcher_reserve(searcher, work->count, 0, err));
    for (uint32_t i = 0; i < work->count; i++) searcher->asks[i] = ask_below(work, i, within);
    FV_TRY(fv_searcher_run(searcher, FV_PASS_COUNT, work->count, err));
    for (uint32_t i = 0; i < work->count; i++)
        work->tallies[i] = (tally){.high = within, .count = searcher->asks[i].found};
    return FV_OK;
}

static fv_status lower_limits(const batch *work, fv_error *err)
{
    fv_searcher *searcher = work->searcher;
    for (;;) {
        uint32_t asked = 0;
        for (uint32_t i = 0; i < work->count; i++) {
            const tally *of = &work->tallies[i];
            if (of->count / SURPLUS > work->k && middle(of) > of->low)
                searcher->asks[asked++] = ask_below(work, i, middle(of));
        }
        if (!asked) return FV_OK;
        FV_TRY(fv_searcher_run(searcher, FV_PASS_COUNT, asked, err));
        for (const fv_ask *ask = searcher->asks; ask < searcher->asks + asked; ask++) {
            tally *of = &work->tallies[ask->row - work->first];
            if (ask->found < work->k) {
                of->low = middle(of);
            } else {
                of->high = middle(of);
                of->count = ask->found;
            }
        }
    }
}

static void sort_list(const void *argument, int64_t task, int worker)
{
    (void)worker;
    const batch *work = argument;
    const fv_ask *ask = &work->searcher->asks[task];
    fv_match_key *keys = work->searcher->keys + ask->first;
    fv_sort_keys(keys, work->spare + ask->first, ask->room);
    fv_match *out = work->matches + work->tallies[ask->row - work->first].place;
    for (int64_t i = 0; i < fv_min(ask->room, work->k); i++)
        out[i] = fv_match_of_key(ask->row, keys[i]);
}

static fv_status collect(batch *work, uint32_t first, uint32_t end, size_t keys, fv_error *err)
{
    fv_searcher *searcher = work->searcher;
    FV_TRY(fv_searcher_reserve(searcher, end - first, 2 * keys, err));
    work->spare = searcher->keys + keys;
    uint32_t asked = 0;
    for (uint32_t i = first, next = 0; i < end; i++) {
        if (!work->tallies[i].count) continue;
        fv_ask *ask = &searcher->asks[asked++];
        *ask = ask_below(work, i, work->tallies[i].high);
        ask->first = next;
        ask->room = work->tallies[i].count;
        next += ask->room;
    }
    FV_TRY(fv_searcher_run(searcher, FV_PASS_COLLECT, asked, err));
    fv_threads *threads = keys >= KEYS_FOR_THREADS ? searcher->workspace->context->threads : NULL;
    fv_parallel_for(threads, asked, sort_list, work);
    return FV_OK;
}

static fv_status match_batch(batch *work, fv_matches *matches, fv_error *err)
{
    FV_TRY(count_keys(work, err));
    size_t total = 0;
    for (uint32_t i = 0; i < work->count; i++) {
        work->tallies[i].place = total;
        total += fv_min(work->tallies[i].count, work->k);
    }
    FV_TRY(fv_matches_extend(matches, total, &work->matches, err));
    FV_TRY(lower_limits(work, err));
    for (uint32_t first = 0, end; first < work->count; first = end) {
        size_t keys = work->tallies[first].count;
        for (end = first + 1;
             end < work->count && keys + work->tallies[end].count <= KEYS_IN_A_PASS; end++)
            keys += work->tallies[end].count;
        FV_TRY(collect(work, first, end, keys, err));
    }
    return FV_OK;
}

fv_status fv_match_lists(fv_workspace *workspace, const fv_match_request *request,
                         fv_matches *matches, fv_error *err)
{
    const size_t queries = request->query.count;
    fv_searcher searcher;
    FV_TRY(fv_searcher_open(&searcher, workspace, request,
                            fv_min(queries, FV_SEARCHER_MAX_BATCH) * sizeof(tally), err));
    FV_TRY(fv_searcher_aim(&searcher, false, err));
    batch work = {.searcher = &searcher,
                  .k = request->options.k ? request->options.k : FV_MAX_DESCRIPTORS,
                  .tallies = searcher.scratch};
    for (; work.first < queries; work.first += work.count) {
        work.count = fv_min(searcher.batch, queries - work.first);
        FV_TRY(match_batch(&work, matches, err));
    }
    return FV_OK;
}
