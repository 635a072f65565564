/* Finds the rows that lie in a box around a position. They are cut into bands about half as high
 * as the box, and each band is sorted by x. Unlike a grid, that suits any spread of positions.
 *
 * A rounded difference never grows as what is subtracted does, so bisecting with the very test
 * that defines the box loses no row to rounding. */
#ifndef FV_MATCH_BANDS_H
#define FV_MATCH_BANDS_H

#include "match/rules.h"

typedef struct fv_spot {
    fv_position position;
    uint32_t row;
} fv_spot;

typedef struct fv_band {
    float low_y, high_y;
    uint32_t end; /* of its spots, which follow those of the band before */
} fv_band;

typedef struct fv_bands {
    fv_band *list;
    fv_spot *spots;
    uint32_t count, spot_count;
    float min_dx, max_dx, max_dy; /* the box: the asking position minus a spot's */
} fv_bands;

/* Fills `bands`, whose box is set and whose arrays have `count` places each, with the rows whose
 * positions are finite. `scratch` has 2 * `count` places. */
void fv_bands_build(fv_bands *bands, const float *positions, size_t stride, uint32_t count,
                    fv_match_key *scratch);

FV_BOTH uint32_t fv_first_band(const fv_bands *bands, fv_position at)
{
    uint32_t first = 0;
    for (uint32_t left = bands->count; left; left /= 2)
        first += at.y - bands->list[first + left / 2].high_y > bands->max_dy ? left - left / 2 : 0;
    return first;
}

FV_BOTH bool fv_reaches_band(const fv_bands *bands, fv_position at, uint32_t band)
{
    return band < bands->count && at.y - bands->list[band].low_y >= -bands->max_dy;
}

FV_BOTH uint32_t fv_first_spot(const fv_bands *bands, fv_position at, uint32_t band)
{
    uint32_t first = band ? bands->list[band - 1].end : 0;
    for (uint32_t left = bands->list[band].end - first; left; left /= 2)
        first +=
            at.x - bands->spots[first + left / 2].position.x > bands->max_dx ? left - left / 2 : 0;
    return first;
}

FV_BOTH bool fv_reaches_spot(const fv_bands *bands, fv_position at, uint32_t band, uint32_t spot)
{
    return spot < bands->list[band].end && at.x - bands->spots[spot].position.x >= bands->min_dx;
}

/* For a spot that is reached. */
FV_BOTH bool fv_box_holds(const fv_bands *bands, fv_position at, uint32_t spot)
{
    const float dy = at.y - bands->spots[spot].position.y;
    return (dy <= bands->max_dy) & (dy >= -bands->max_dy);
}

#endif
