/* Keys and positions, which are the same on the CPU and the GPU. */
#ifndef FV_MATCH_RULES_H
#define FV_MATCH_RULES_H

#include "device/both.h"

#include <foveal/match.h>

#include <float.h>
#include <stdbool.h>

enum { FV_MATCH_MAX_DISTANCE = 8 * FV_ORB_DESCRIPTOR_BYTES };

/* A distance above a row's number, so that the lower key is the nearer row, then the first. */
typedef uint64_t fv_match_key;

FV_BOTH fv_match_key fv_key(uint32_t distance, uint32_t row)
{
    return (uint64_t)distance << 32 | row;
}

FV_BOTH uint32_t fv_key_distance(fv_match_key key)
{
    return (uint32_t)(key >> 32);
}

FV_BOTH uint32_t fv_key_row(fv_match_key key)
{
    return (uint32_t)key;
}

FV_BOTH fv_match fv_match_of_key(int64_t query, fv_match_key key)
{
    const fv_match match = {(int32_t)query, (int32_t)fv_key_row(key),
                            (int32_t)fv_key_distance(key)};
    return match;
}

typedef struct fv_position {
    float x, y;
} fv_position;

FV_BOTH fv_position fv_position_at(const float *positions, size_t stride, int64_t row)
{
    const float *xy = positions + row * (stride / sizeof(float));
    const fv_position position = {xy[0], xy[1]};
    return position;
}

FV_BOTH bool fv_position_is_finite(fv_position at)
{
    return at.x >= -FLT_MAX && at.x <= FLT_MAX && at.y >= -FLT_MAX && at.y <= FLT_MAX;
}

#endif
