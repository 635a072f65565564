/* The one thing that a device does: a pass, in which each of some rows of one set looks through
 * the other set for the keys below its limit. Every option is made of such passes. */
#ifndef FV_MATCH_PASS_H
#define FV_MATCH_PASS_H

#include "match/bands.h"

enum { FV_PASS_MAX_NEAREST = 32 };

typedef enum fv_pass_goal {
    FV_PASS_NEAREST, /* the lowest `room` keys, in order; the places start as the limit */
    FV_PASS_COUNT,   /* how many there are */
    FV_PASS_COLLECT  /* all of them, in any order */
} fv_pass_goal;

typedef struct fv_ask {
    fv_match_key limit;
    fv_position position; /* finite, or the limit is 0 */
    uint32_t row;
    uint32_t first, room; /* its places in the pass's keys */
    uint32_t found;       /* starts as 0 */
} fv_ask;

/* All memory is the device's own. On a GPU, rows are aligned to 16 bytes. */
typedef struct fv_pass {
    const uint8_t *asking, *searched;
    fv_ask *asks;
    fv_match_key *keys;
    uint32_t ask_count, searched_count;
    fv_pass_goal goal;
    fv_match_norm norm;

    const uint8_t *mask; /* or NULL */
    size_t mask_asking_step, mask_searched_step;

    bool in_region;
    fv_bands bands; /* of the searched set */
} fv_pass;

FV_BOTH bool fv_pass_allows(const fv_pass *pass, uint32_t asking, uint32_t searched)
{
    return !pass->mask ||
           pass->mask[asking * pass->mask_asking_step + searched * pass->mask_searched_step];
}

#endif
