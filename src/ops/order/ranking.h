/* How elements and boxes compare. Both C and CUDA read this file. */
#ifndef FV_OPS_ORDER_RANKING_H
#define FV_OPS_ORDER_RANKING_H

#include "core/element.h"
#include "device/both.h"

#include <string.h>

/* The lines of a tensor along one axis. Those that differ only after it lie in `rows` rows of
 * `columns`. */
typedef struct fv_lanes {
    void *data;
    fv_dtype type;
    int32_t count, length, rows, columns;
    int64_t step, pitch, outer_step;
} fv_lanes;

FV_ELEMENT int64_t fv_lane_start(const fv_lanes *lanes, int32_t lane)
{
    const int32_t row = lane / lanes->columns;
    return row / lanes->rows * lanes->outer_step + row % lanes->rows * lanes->pitch +
           lane % lanes->columns;
}

typedef struct fv_ranking {
    fv_lanes lanes;
    bool smallest;
} fv_ranking;

/* Keys grow with the value. Both zeros have the same, and NaN has the greatest. */
FV_ELEMENT uint32_t fv_float_key(float value)
{
    uint32_t bits;
    value += 0.0f;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT32_MAX : bits >> 31 ? ~bits : bits | 0x80000000u;
}

/* Of a type of 4 bytes or fewer, it fits in 32 bits. */
FV_ELEMENT uint64_t fv_element_key(const void *data, fv_dtype type, int64_t at)
{
    const uint64_t top = UINT64_C(1) << 63;
    if (type == FV_FLOAT32) return fv_float_key(((const float *)data)[at]);
    if (type == FV_FLOAT16) return fv_float_key((float)fv_element_real(data, type, at));
    if (type == FV_FLOAT64) {
        const double value = ((const double *)data)[at] + 0.0;
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return isnan(value) ? UINT64_MAX : bits & top ? ~bits : bits | top;
    }
    const uint64_t bits = (uint64_t)fv_element_integer(data, type, at);
    if (type == FV_UINT32 || type == FV_UINT64) return bits;
    return bits + (type == FV_INT64 ? top : top >> 32);
}

/* The better an element is, the lower this is. */
FV_ELEMENT uint64_t fv_ranking_key(const fv_ranking *ranking, int64_t at)
{
    const uint64_t key = fv_element_key(ranking->lanes.data, ranking->lanes.type, at);
    return ranking->smallest ? key : ~key;
}

typedef struct fv_corners {
    float top, left, bottom, right;
} fv_corners;

FV_ELEMENT float fv_corners_area(fv_corners box)
{
    return FV_PRODUCT(box.bottom - box.top, box.right - box.left);
}

/* Intersection over union. */
FV_ELEMENT float fv_overlap(fv_corners a, fv_corners b)
{
    const float height = fminf(a.bottom, b.bottom) - fmaxf(a.top, b.top);
    const float width = fminf(a.right, b.right) - fmaxf(a.left, b.left);
    const float shared = FV_PRODUCT(fmaxf(height, 0.0f), fmaxf(width, 0.0f));
    return shared > 0.0f ? shared / (fv_corners_area(a) + fv_corners_area(b) - shared) : 0.0f;
}

/* A lane of the scores is one class of one image. */
typedef struct fv_suppression {
    fv_ranking scores;
    const void *boxes;
    fv_dtype box_type;
    int64_t box_pitch;
    bool centred;
    int32_t classes, most;
    float overlap; /* more than this removes a box */
    float floor;   /* a score must be above this, unless it is NaN */
    float decay;   /* an overlap x multiplies a score by exp(decay * x * x) */
} fv_suppression;

FV_ELEMENT bool fv_score_counts(const fv_suppression *rules, float score)
{
    return !isnan(score) && !(score <= rules->floor);
}

FV_ELEMENT float fv_score_of(const fv_suppression *rules, int32_t lane, int32_t index)
{
    const fv_lanes *scores = &rules->scores.lanes;
    return (float)fv_element_real(scores->data, scores->type, lane * scores->outer_step + index);
}

FV_ELEMENT fv_corners fv_corners_of(const fv_suppression *rules, int32_t lane, int32_t index)
{
    const int64_t row = (int64_t)(lane / rules->classes) * rules->scores.lanes.length + index;
    float v[4];
    for (int i = 0; i < 4; i++)
        v[i] = (float)fv_element_real(rules->boxes, rules->box_type, row * rules->box_pitch + i);
    const fv_corners round_centre = {v[1] - v[3] / 2, v[0] - v[2] / 2, v[1] + v[3] / 2,
                                     v[0] + v[2] / 2};
    const fv_corners ordered = {fminf(v[0], v[2]), fminf(v[1], v[3]), fmaxf(v[0], v[2]),
                                fmaxf(v[1], v[3])};
    return rules->centred ? round_centre : ordered;
}

#endif
