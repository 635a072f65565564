/* Boils the networks' outputs down to the few numbers that we use. The CPU and the CUDA kernels run
 * this same code, so that on a GPU neither the anchors nor the heat maps have to come down. */
#ifndef FV_POSE_BLAZEPOSE_OUTPUTS_H
#define FV_POSE_BLAZEPOSE_OUTPUTS_H

#include "device/both.h"
#include "pose/blazepose/sizes.h"

#include <foveal/geometry.h>

#include <math.h>
#include <stdint.h>

/* What the detector says at one anchor, in pixels of its input. */
typedef struct fv_blaze_hit {
    float score;
    fv_point face, face_size;
    fv_point hips, top; /* the centre of a circle round the body, and its point above the head */
} fv_blaze_hit;

/* Of one tile, in the order of the anchors. Only `count` hits are written. */
typedef struct fv_blaze_hits {
    int32_t count;
    fv_blaze_hit hits[FV_BLAZE_ANCHORS];
} fv_blaze_hits;

typedef struct fv_blaze_landmark {
    fv_point at;
    float visibility;
    float peak; /* of its heat map nearby; 0 outside the crop */
} fv_blaze_landmark;

/* What the landmark network says of one crop, in the crop's pixels. */
typedef struct fv_blaze_body {
    float presence; /* the probability that there is a person */
    fv_blaze_landmark landmarks[FV_BLAZE_LANDMARKS];
} fv_blaze_body;

/* A kernel's arguments: a batch's fetches, and fv_blaze_hits or fv_blaze_body for each image. */
typedef struct fv_blaze_outputs {
    const float *fetches[FV_BLAZE_MAX_FETCHES];
    void *results;
    float least_logit; /* a hit's is above it */
} fv_blaze_outputs;

enum { FV_BLAZE_HIT_THREADS = 128, FV_BLAZE_BODY_THREADS = 64 };

FV_BOTH float fv_blaze_sigmoid(float logit)
{
    return 1 / (1 + expf(-logit));
}

/* Anchors are cell centres in row order: 28x28 with 2 each, 14x14 with 2, then 7x7 with 6. */
FV_BOTH fv_point fv_blaze_anchor(int anchor)
{
    const int fine = 28 * 28 * 2, middle = fine + 14 * 14 * 2;
    const int side = anchor < fine ? 28 : anchor < middle ? 14 : 7;
    const int cell = side == 28   ? anchor / 2
                     : side == 14 ? (anchor - fine) / 2
                                  : (anchor - middle) / 6;
    const int step = FV_BLAZE_TILE_SIDE / side;
    const int x = cell % side * step + step / 2, y = cell / side * step + step / 2;
    const fv_point centre = {(float)x, (float)y};
    return centre;
}

/* Counts the anchors in [first, end) that are hits, and writes them unless `hits` is null. */
FV_BOTH int fv_blaze_collect_hits(const fv_blaze_outputs *outputs, int64_t tile, int first, int end,
                                  fv_blaze_hit *hits)
{
    int count = 0;
    for (int anchor = first; anchor < end; anchor++) {
        const int64_t row = tile * FV_BLAZE_ANCHORS + anchor;
        const float logit = outputs->fetches[FV_BLAZE_LOGITS][row];
        if (!(logit > outputs->least_logit)) continue;
        if (hits) {
            const float *box = outputs->fetches[FV_BLAZE_BOXES] + row * FV_BLAZE_BOX_VALUES;
            const fv_point at = fv_blaze_anchor(anchor);
            const fv_blaze_hit hit = {fv_blaze_sigmoid(logit),
                                      {at.x + box[0], at.y + box[1]},
                                      {box[2], box[3]},
                                      {at.x + box[4], at.y + box[5]},
                                      {at.x + box[6], at.y + box[7]}};
            hits[count] = hit;
        }
        count++;
    }
    return count;
}

/* Moves a point to the centroid of the 7x7 cells of heat round it, if their peak is 0.5 or more.
 * As in MediaPipe, a cell's number is cut towards zero, and stands for the cell's corner. */
FV_BOTH fv_blaze_landmark fv_blaze_refine(const fv_blaze_outputs *outputs, int64_t crop, int row)
{
    const int side = FV_BLAZE_HEAT_SIDE, cell = FV_BLAZE_CROP_SIDE / FV_BLAZE_HEAT_SIDE, reach = 3;
    const float *values =
        outputs->fetches[FV_BLAZE_POINTS] + (crop * FV_BLAZE_ROWS + row) * FV_BLAZE_ROW_VALUES;
    fv_blaze_landmark mark = {{values[0], values[1]}, fv_blaze_sigmoid(values[3]), 0};
    const float column = mark.at.x / cell, line = mark.at.y / cell;
    if (!(column > -1 && column < side && line > -1 && line < side)) return mark;

    const float *heat = outputs->fetches[FV_BLAZE_HEAT] + crop * side * side * FV_BLAZE_ROWS + row;
    float total = 0, sum_x = 0, sum_y = 0;
    for (int y = (int)line - reach; y <= (int)line + reach; y++) {
        for (int x = (int)column - reach; x <= (int)column + reach; x++) {
            if (x < 0 || x >= side || y < 0 || y >= side) continue;
            const float weight = fv_blaze_sigmoid(heat[(y * side + x) * FV_BLAZE_ROWS]);
            mark.peak = fmaxf(mark.peak, weight);
            total += weight;
            sum_x += FV_PRODUCT(weight, (float)x);
            sum_y += FV_PRODUCT(weight, (float)y);
        }
    }
    if (mark.peak >= 0.5f) {
        mark.at.x = sum_x / total * cell;
        mark.at.y = sum_y / total * cell;
    }
    return mark;
}

/* Fills one landmark of a crop's result; the first also brings the presence. */
FV_BOTH void fv_blaze_read_landmark(const fv_blaze_outputs *outputs, int64_t crop, int row)
{
    fv_blaze_body *body = (fv_blaze_body *)outputs->results + crop;
    body->landmarks[row] = fv_blaze_refine(outputs, crop, row);
    if (row == 0) body->presence = outputs->fetches[FV_BLAZE_PRESENCE][crop];
}

#endif
