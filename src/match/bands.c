#include "match/bands.h"

#include "match/sort.h"

#include <string.h>

/* A key that sorts as `value` does. */
static fv_match_key key_at(float value, uint32_t row)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fv_key(bits >> 31 ? ~bits : bits | 1u << 31, row);
}

void fv_bands_build(fv_bands *bands, const float *positions, size_t stride, uint32_t count,
                    fv_match_key *scratch)
{
    fv_match_key *keys = scratch, *spare = scratch + count;
    uint32_t placed = 0;
    for (uint32_t row = 0; row < count; row++) {
        const fv_position at = fv_position_at(positions, stride, row);
        if (fv_position_is_finite(at)) keys[placed++] = key_at(at.y, row);
    }
    fv_sort_upper_halves(keys, spare, placed);

    bands->count = 0;
    bands->spot_count = placed;
    for (uint32_t first = 0; first < placed;) {
        const float low_y = fv_position_at(positions, stride, fv_key_row(keys[first])).y;
        fv_band band = {low_y, low_y, first};
        for (; band.end < placed; band.end++) {
            const uint32_t row = fv_key_row(keys[band.end]);
            const fv_position at = fv_position_at(positions, stride, row);
            if (at.y - low_y > bands->max_dy) break;
            band.high_y = at.y;
            keys[band.end] = key_at(at.x, row);
        }
        fv_sort_upper_halves(keys + first, spare, band.end - first);
        for (; first < band.end; first++) {
            const uint32_t row = fv_key_row(keys[first]);
            bands->spots[first] = (fv_spot){fv_position_at(positions, stride, row), row};
        }
        bands->list[bands->count++] = band;
    }
}
