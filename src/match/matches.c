#include "core/error.h"
#include "core/region.h"
#include "match/match.h"

#include <stdlib.h>

fv_matches *fv_matches_create(void)
{
    return calloc(1, sizeof(fv_matches));
}

void fv_matches_free(fv_matches *matches)
{
    if (matches) free(matches->list);
    free(matches);
}

size_t fv_matches_count(const fv_matches *matches)
{
    return matches ? matches->count : 0;
}

const fv_match *fv_matches_list(const fv_matches *matches)
{
    return fv_matches_count(matches) ? matches->list : NULL;
}

fv_status fv_matches_extend(fv_matches *matches, size_t count, fv_match **added, fv_error *err)
{
    if (count > FV_MAX_MATCHES - matches->count)
        return fv_fail(err, FV_ERR_LIMIT,
                       "There are more than %d matches. Lower k or max_distance, or match fewer "
                       "queries at a time.",
                       FV_MAX_MATCHES);
    const size_t total = matches->count + count;
    if (!fv_grow(&matches->list, &matches->capacity, total ? total : 1, sizeof(fv_match)))
        return fv_fail_memory(err);
    *added = matches->list + matches->count;
    matches->count = total;
    return FV_OK;
}
