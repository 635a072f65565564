/* Matching as include/foveal/match.h words it: every pair is looked at, and nothing is shared with
 * the fast ways but the order of keys. */
#include "core/arith.h"
#include "core/error.h"
#include "match/match.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool in_region(const fv_match_request *request, size_t query, size_t train)
{
    const fv_match_options *options = &request->options;
    if (options->region == FV_MATCH_ANYWHERE) return true;
    const fv_position a =
        fv_position_at(request->query.positions, request->query.position_stride, query);
    const fv_position b =
        fv_position_at(request->train.positions, request->train.position_stride, train);
    if (!isfinite(a.x) || !isfinite(a.y) || !isfinite(b.x) || !isfinite(b.y)) return false;
    const float dx = a.x - b.x, dy = a.y - b.y;
    if (options->region == FV_MATCH_WINDOW)
        return fabsf(dx) <= options->window_radius && fabsf(dy) <= options->window_radius;
    return fabsf(dy) <= options->row_tolerance && dx >= options->min_disparity &&
           dx <= options->max_disparity;
}

static bool may_pair(const fv_match_request *request, size_t query, size_t train)
{
    const fv_match_options *options = &request->options;
    return (!options->mask || options->mask[query * options->mask_stride + train]) &&
           in_region(request, query, train);
}

static uint32_t distance(const fv_match_request *request, size_t query, size_t train)
{
    uint64_t a[4], b[4];
    memcpy(a, request->query.rows + query * sizeof a, sizeof a);
    memcpy(b, request->train.rows + train * sizeof b, sizeof b);
    uint32_t sum = 0;
    for (int i = 0; i < 4; i++) {
        uint64_t differ = a[i] ^ b[i];
        if (request->options.norm == FV_MATCH_HAMMING2)
            differ = (differ | differ >> 1) & 0x5555555555555555;
        sum += __builtin_popcountll(differ);
    }
    return sum;
}

static bool is_mutual(const fv_match_request *request, fv_match match)
{
    for (size_t other = 0; other < request->query.count; other++)
        if (may_pair(request, other, match.train) &&
            fv_key(distance(request, other, match.train), other) <
                fv_key(match.distance, match.query))
            return false;
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    const fv_match_key first = *(const fv_match_key *)a, second = *(const fv_match_key *)b;
    return (first > second) - (first < second);
}

static fv_status match_query(const fv_match_request *request, size_t query, fv_match_key *keys,
                             fv_matches *matches, fv_error *err)
{
    const fv_match_options *options = &request->options;
    int64_t count = 0;
    for (size_t train = 0; train < request->train.count; train++)
        if (may_pair(request, query, train))
            keys[count++] = fv_key(distance(request, query, train), train);
    qsort(keys, count, sizeof *keys, compare_keys);

    for (int64_t i = 0; i < (options->k ? fv_min(options->k, count) : count); i++) {
        const fv_match match = fv_match_of_key(query, keys[i]);
        if (match.distance > options->max_distance) break;
        if (options->ratio > 0 && count > 1 &&
            !(match.distance < options->ratio * fv_match_of_key(query, keys[1]).distance))
            break;
        if (options->cross_check && !is_mutual(request, match)) break;
        fv_match *added;
        FV_TRY(fv_matches_extend(matches, 1, &added, err));
        *added = match;
    }
    return FV_OK;
}

fv_status fv_match_reference(fv_workspace *workspace, const fv_match_request *request,
                             fv_matches *matches, fv_error *err)
{
    void *keys;
    FV_TRY(fv_workspace_reserve(workspace, FV_SLOT_JOB_HOST,
                                request->train.count * sizeof(fv_match_key), &keys, err));
    for (size_t query = 0; query < request->query.count; query++)
        FV_TRY(match_query(request, query, keys, matches, err));
    return FV_OK;
}
