/* A few nearest rows for each query, with the ratio test and the cross-check. */
#include "core/arith.h"
#include "core/error.h"
#include "match/searcher.h"
#include "match/sort.h"

enum { DROPPED = -1 }; /* as a distance */

static bool passes_ratio(const fv_match_options *options, const fv_match_key *keys,
                         fv_match_key limit)
{
    return options->ratio == 0 || keys[1] >= limit ||
           fv_key_distance(keys[0]) < options->ratio * fv_key_distance(keys[1]);
}

static fv_status match_batch(fv_searcher *searcher, uint32_t first, uint32_t count,
                             fv_matches *matches, fv_error *err)
{
    const fv_match_options *options = searcher->options;
    const fv_match_key within = fv_key(options->max_distance + 1, 0);
    const fv_match_key limit = options->ratio > 0 ? fv_key(FV_MATCH_MAX_DISTANCE + 1, 0) : within;
    const uint32_t k = options->k, room = options->ratio > 0 ? 2 : k;
    FV_TRY(fv_searcher_reserve(searcher, count, count * room, err));
    for (uint32_t i = 0; i < count; i++) {
        searcher->asks[i] = fv_searcher_ask(searcher, first + i, limit);
        searcher->asks[i].first = i * room;
        searcher->asks[i].room = room;
    }
    for (uint32_t i = 0; i < count * room; i++) searcher->keys[i] = limit;
    FV_TRY(fv_searcher_run(searcher, FV_PASS_NEAREST, count, err));

    size_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        fv_match_key *keys = searcher->keys + i * room;
        if (!passes_ratio(options, keys, limit)) keys[0] = limit;
        for (uint32_t j = 0; j < k; j++) kept += keys[j] < within;
    }
    fv_match *next;
    FV_TRY(fv_matches_extend(matches, kept, &next, err));
    for (uint32_t i = 0; i < count; i++) {
        const fv_match_key *keys = searcher->keys + i * room;
        for (uint32_t j = 0; j < k && keys[j] < within; j++)
            *next++ = fv_match_of_key(first + i, keys[j]);
    }
    return FV_OK;
}

static fv_match_key key_from_train(fv_match match)
{
    return fv_key(match.distance, match.query);
}

/* Of the matches that share a train row, only the nearest can be mutual. Drops the others, and
 * gives how many are left, with their places in the list in the lower halves of `places`. */
static size_t drop_rivals(fv_match *list, size_t count, fv_match_key *places)
{
    for (size_t i = 0; i < count; i++) places[i] = fv_key(list[i].train, i);
    fv_sort_upper_halves(places, places + count, count);
    size_t left = 1;
    for (size_t i = 1; i < count; i++) {
        fv_match *held = &list[fv_key_row(places[left - 1])], *rival = &list[fv_key_row(places[i])];
        if (rival->train != held->train) {
            places[left++] = places[i];
        } else if (key_from_train(*rival) < key_from_train(*held)) {
            held->distance = DROPPED;
            places[left - 1] = places[i];
        } else {
            rival->distance = DROPPED;
        }
    }
    return left;
}

/* A match is mutual if its train row finds no query nearer. */
static fv_status cross_check(fv_searcher *searcher, fv_matches *matches, fv_error *err)
{
    FV_TRY(fv_searcher_aim(searcher, true, err));
    fv_match *list = matches->list;
    fv_match_key *places = searcher->scratch;
    const size_t left = drop_rivals(list, matches->count, places);
    for (size_t first = 0; first < left; first += searcher->batch) {
        const uint32_t count = fv_min(searcher->batch, left - first);
        FV_TRY(fv_searcher_reserve(searcher, count, 0, err));
        for (uint32_t i = 0; i < count; i++) {
            const fv_match match = list[fv_key_row(places[first + i])];
            searcher->asks[i] = fv_searcher_ask(searcher, match.train, key_from_train(match));
        }
        FV_TRY(fv_searcher_run(searcher, FV_PASS_COUNT, count, err));
        for (uint32_t i = 0; i < count; i++)
            if (searcher->asks[i].found) list[fv_key_row(places[first + i])].distance = DROPPED;
    }
    size_t kept = 0;
    for (size_t i = 0; i < matches->count; i++)
        if (list[i].distance != DROPPED) list[kept++] = list[i];
    matches->count = kept;
    return FV_OK;
}

fv_status fv_match_nearest(fv_workspace *workspace, const fv_match_request *request,
                           fv_matches *matches, fv_error *err)
{
    const size_t queries = request->query.count;
    const bool mutual = request->options.cross_check;
    fv_searcher searcher;
    FV_TRY(fv_searcher_open(&searcher, workspace, request,
                            mutual ? 2 * queries * sizeof(fv_match_key) : 0, err));
    FV_TRY(fv_searcher_aim(&searcher, false, err));
    for (size_t first = 0; first < queries; first += searcher.batch)
        FV_TRY(
            match_batch(&searcher, first, fv_min(searcher.batch, queries - first), matches, err));
    return mutual && matches->count ? cross_check(&searcher, matches, err) : FV_OK;
}
