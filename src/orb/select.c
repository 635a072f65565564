#include "orb/select.h"

#include <string.h>

/* Orders as the float does. */
static uint32_t rank_of(float response)
{
    uint32_t bits;
    memcpy(&bits, &response, sizeof bits);
    return bits ^ ((0u - (bits >> 31)) | 0x80000000u);
}

/* The rank of the `*place`-th strongest, found a byte at a time, so that ties cost nothing.
 * `*place` becomes its place among its equals. */
static uint32_t find_rank(const fv_orb_corner *corners, size_t count, size_t *place)
{
    uint32_t found = 0, known = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        uint32_t counts[256] = {0};
        for (size_t i = 0; i < count; i++) {
            const uint32_t rank = rank_of(corners[i].response);
            counts[rank >> shift & 255] += (rank & known) == found;
        }
        uint32_t digit = 255;
        for (; counts[digit] < *place; digit--) *place -= counts[digit];
        found |= digit << shift;
        known |= 255u << shift;
        if (counts[digit] == *place) break; /* all of these stay, whatever their lower bytes */
    }
    return found;
}

size_t fv_orb_keep_best(fv_orb_corner *corners, size_t count, size_t wanted, size_t cap)
{
    size_t place = cap < wanted ? cap : wanted;
    if (count <= place) return count;
    if (!place) return 0;
    const size_t spare = cap - place;
    const uint32_t weakest = find_rank(corners, count, &place);
    size_t equals_left = place + spare, kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t rank = rank_of(corners[i].response);
        const bool equal = (rank == weakest) & (equals_left > 0);
        equals_left -= equal;
        corners[kept] = corners[i];
        kept += (rank > weakest) | equal;
    }
    return kept;
}
